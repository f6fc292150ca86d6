"""Depths for some of a frame's holes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Fills:
    index: np.ndarray
    """Positions in the flattened image."""
    metres: np.ndarray
    confidence: np.ndarray
    """The chance that a depth lies on a real surface, and not behind the true one."""
    risk: np.ndarray
    """The chance that it lies behind, which would show an obstacle as free space."""

    def where(self, keep: np.ndarray) -> "Fills":
        return self.take(np.flatnonzero(keep))

    def take(self, which: np.ndarray) -> "Fills":
        return Fills(self.index.take(which), self.metres.take(which), self.confidence.take(which), self.risk.take(which))

    def put(self, which: np.ndarray, metres: np.ndarray, confidence: np.ndarray, risk: np.ndarray) -> None:
        self.metres[which], self.confidence[which], self.risk[which] = metres, confidence, risk


NO_FILLS = Fills(np.empty(0, np.intp), *np.empty((3, 0), np.float32))


def rows_and_columns(index: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Of positions in a flattened image. It is several times as quick as `np.divmod`."""
    index = index.astype(np.int32)
    rows = index // np.int32(width)
    return rows, index - rows * np.int32(width)


def squares(rows: np.ndarray, columns: np.ndarray, side: int, width: int) -> np.ndarray:
    """The pixels' positions in a flattened image that has `width` squares of that `side` in each row."""
    return (rows // np.int32(side) * np.int32(width) + columns // np.int32(side)).astype(np.intp)
