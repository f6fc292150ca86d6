"""Tells a hole in a slanted surface from a hole at a step, which both have nearer readings on one side.

Inverse depth is linear on a plane. So at any square's centre it lies midway between the square's extremes, whatever the
slant. A surface that grows over a step, or is painted behind one, lies at an extreme, provided that the square reaches
across the hole.
"""

from itertools import pairwise

import cv2
import numpy as np

from depth_inpaint_ros.core.fills import squares
from depth_inpaint_ros.models.inputs import pool

SIDE = 4
REACHES = (2, 4, 8, 16)
"""The squares' half-widths, in units of `SIDE` pixels."""
MIDDLE = 0.3
"""The share of the range that counts as its middle."""


class Slopes:
    def __init__(self, cells: np.ndarray, cell: int) -> None:
        """From uint16 depth with 0 for none, for each `cell` pixels a side."""
        self._extremes = np.empty((len(REACHES), 2, *(-(-side * cell // SIDE) for side in cells.shape)), np.uint16)
        for which, signed in enumerate((-cells, cells)):  # negated, the nearest is the largest
            extreme = pool(signed, SIDE // cell, np.maximum)
            for out, (reached, reach) in zip(self._extremes[:, which], pairwise((0, *REACHES)), strict=True):
                extreme = cv2.dilate(extreme, np.ones((2 * (reach - reached) + 1,) * 2, np.uint8), out)
        measured = pool((cells > 0).view(np.uint8), SIDE // cell, np.minimum)
        for extremes, reach in zip(self._extremes, REACHES, strict=True):
            extremes *= cv2.morphologyEx(measured, cv2.MORPH_CLOSE, np.ones((reach + 1,) * 2, np.uint8))

    def midway(self, rows: np.ndarray, columns: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """Whether each `depth` lies in the middle of the range of some square that spans its hole."""
        extremes = self._extremes.reshape(len(REACHES), 2, -1).take(squares(rows, columns, SIDE, self._extremes.shape[3]), 2)
        front, back = (1 / (units + np.float32(1)) for units in (-extremes[:, 0], extremes[:, 1]))
        return (np.abs(front + back - 2 / depth) < MIDDLE * (front - back)).any(0)
