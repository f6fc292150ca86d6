"""Recent frames as evidence, with no camera poses.

The last output is remembered. A hole takes its remembered depth only where nothing has moved, and
the network sees no nearer surface there.
"""

from collections.abc import Callable

import numpy as np

from depth_inpaint_ros.core.result import NO_FILLS, Fills
from depth_inpaint_ros.core.stillness import CELL, still_cells, thinned

LIFETIME = 0.5
"""Seconds that evidence lasts. A longer gap between stamps starts afresh."""
FRAME_TIME = 1 / 30
"""The least that a frame ages the evidence, so that it also expires without stamps."""
READING_CONFIDENCE = 0.98
STEADYING = 0.3
"""How far a remembered depth moves towards the network's each frame."""
ENTRY, EXIT = 0.25, 3.0
"""Hysteresis, as factors on the doubt that `min_confidence` allows: for a blank pixel to become filled, and to stay so."""


class Memory:
    def __init__(self) -> None:
        self._stream: object = None
        self._stamp: float | None = None
        self._clock = 0.0
        self._readings = self._output = np.empty((0, 0), np.float32)
        self._fills, self._born, self._was_read = NO_FILLS, np.empty(0), np.empty(0, bool)

    def _advance(self, metres: np.ndarray, stamp: float | None, frame_id: str) -> np.ndarray | None:
        """Takes in a frame, and returns its still cells, or None if it does not follow the last one."""
        stream = (metres.shape, frame_id)
        elapsed = FRAME_TIME if stamp is None or self._stamp is None else stamp - self._stamp
        before, follows = self._readings, stream == self._stream and 0 <= elapsed <= LIFETIME
        self._stream, self._stamp, self._readings = stream, stamp, thinned(metres)
        self._clock += max(elapsed, FRAME_TIME) if follows else 0
        return still_cells(before, self._readings) if follows else None

    def _recall(self, index: np.ndarray, last_frame: float) -> tuple[Fills, np.ndarray, np.ndarray]:
        """The last output at `index`, when its evidence dates from, and whether that was a reading."""
        confidence, born = np.full(len(index), READING_CONFIDENCE, np.float32), np.full(len(index), last_frame)
        was_read = np.ones(len(index), bool)
        if len(self._fills.index):
            there = np.searchsorted(self._fills.index, index).clip(max=len(self._fills.index) - 1)
            here = np.flatnonzero(self._fills.index[there] == index)
            there = there[here]
            confidence[here], born[here], was_read[here] = self._fills.confidence[there], self._born[there], self._was_read[there]
        return Fills(index, self._output.take(index), confidence), born, was_read

    def fill(
        self,
        metres: np.ndarray,
        holes: np.ndarray,
        wanted: np.ndarray,
        guess: Callable[[np.ndarray], Fills],
        least: float,
        stamp: float | None,
        frame_id: str,
    ) -> Fills:
        """Fills `wanted` pixels whose `guess` has at least the confidence `least`, and any `holes` that memory can vouch for."""
        last_frame, cells = self._clock, self._advance(metres, stamp, frame_id)
        if cells is None:
            self._output, self._fills = np.zeros_like(metres), NO_FILLS
        index = np.flatnonzero(wanted | (holes & (self._output > 0)))
        new, (old, born, was_read) = guess(index), self._recall(index, last_frame)
        row, column = np.divmod(index.astype(np.int32), metres.shape[1])
        still = np.zeros(len(index), bool) if cells is None else cells[row // CELL, column // CELL]

        doubt, allowed = 1 - new.confidence, 1 - least
        newcomer = still & (old.metres == 0) & (least > 0)
        accepted = wanted.take(index) & (new.confidence >= least) & ~(newcomer & (doubt > ENTRY * allowed))
        alive = still & (old.metres > 0) & (self._clock - born <= LIFETIME) & (old.confidence >= least)
        agrees = alive & (np.abs(old.metres - new.metres) < np.maximum(0.02, 0.015 * new.metres))
        trusted = alive & was_read & (old.metres < 1.05 * new.metres)  # a reading beats a guess, unless that is an obstacle
        held = np.where(accepted, trusted & ~agrees, trusted | (agrees & (doubt <= EXIT * allowed)))

        depth = np.where(
            agrees & accepted, old.metres + STEADYING * (new.metres - old.metres), np.where(held, old.metres, new.metres)
        )
        kept = accepted | held
        self._fills = Fills(index, depth, np.where(held, old.confidence, new.confidence)).where(kept)
        self._born, self._was_read = np.where(held, born, self._clock)[kept], (was_read & held)[kept]
        self._output = metres.copy()
        self._output.reshape(-1)[self._fills.index] = self._fills.metres
        return self._fills
