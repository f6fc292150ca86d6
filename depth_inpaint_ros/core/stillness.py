"""Where nothing has moved between two frames, judged from their readings alone."""

import cv2
import numpy as np

CELL = 8
"""The side, in pixels, of the squares that are judged. Each is judged with its eight neighbours."""
MOST_CHANGED, MOST_LOST, LEAST_SAME = 0.02, 0.3, 0.05
"""Shares of those pixels: readings that jumped, that went blank, and that stayed."""
MOST_DRIFT = 0.002
"""The mean relative change of the readings that stayed. Noise averages out; slow motion does not."""
LEAST_STILL = 0.6
"""With less of the picture still than this, the camera is moving and nothing counts as still."""


def thinned(metres: np.ndarray) -> np.ndarray:
    """Every second row and column, which is all that `still_cells` needs."""
    return np.ascontiguousarray(metres[::2, ::2])


def _local_mean(values: np.ndarray) -> np.ndarray:
    side = CELL // 2
    rows, columns = (-(-n // side) for n in values.shape)
    padded = cv2.copyMakeBorder(
        values, 0, rows * side - values.shape[0], 0, columns * side - values.shape[1], cv2.BORDER_REPLICATE
    )
    return cv2.blur(cv2.resize(padded, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32), (3, 3))


def _share(mask: np.ndarray) -> np.ndarray:
    return _local_mean(mask * np.uint8(255)) / 255


def still_cells(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """One boolean for each cell, from two `thinned` frames. Cells with few readings follow the camera."""
    both, change = (now > 0) & (before > 0), (now - before) / (now + 0.5)
    same = both & (np.abs(change) < 0.015)
    support, lost = _share(same), cv2.dilate(_share((before > 0) & ~both), None)  # so a new dark object's corners count too
    judged = support >= LEAST_SAME
    steady = ~judged | (np.abs(_local_mean(change * same)) <= MOST_DRIFT * support)
    quiet = steady & (_share(both & ~same) <= MOST_CHANGED)
    seen = _share(both) >= LEAST_SAME
    return quiet & (lost <= MOST_LOST) & (np.count_nonzero(quiet & seen) > LEAST_STILL * np.count_nonzero(seen))
