"""A frame at two coarser scales, on which the gate measures: cells of 2x2 pixels, and for long reaches blocks of 2x2 cells.

Depth is uint16 with 0 for none. Negated, the nearest reading is the largest and none stays 0, so dilation finds either extreme.
"""

from itertools import pairwise

import cv2
import numpy as np

from depth_inpaint_ros.core.fills import squares
from depth_inpaint_ros.core.morphology import largest_around, least_around
from depth_inpaint_ros.models.inputs import nearest_pooled, pool

CELL, BLOCK = 2, 4
"""Their sides in pixels."""
REACHES = (2, 4, 8, 16)
"""In blocks: the half-widths of the squares whose extremes are kept."""
BORDER = 8
"""Blank blocks around the image, so that a square can hang out of it."""
_INNER = np.s_[BORDER:-BORDER, BORDER:-BORDER]


def doubled(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Repeats each value twice each way, up to that `shape`."""
    wider = cv2.merge([image, image]).reshape(len(image), -1)
    return wider[:, : shape[1]].repeat(2, 0)[: shape[0]]


class Cells:
    def __init__(self, units: np.ndarray, holes: np.ndarray) -> None:
        self.depth = nearest_pooled(units, CELL)
        self.negated = -self.depth
        self.missing = pool(holes.view(np.uint8), CELL, np.add)
        """How many holes each has."""
        self.holed = (self.missing > 0).view(np.uint8)
        self.shape = self.depth.shape


class Blocks:
    def __init__(self, cells: Cells) -> None:
        self.negated, self.farthest = (pool(image, 2, np.maximum) for image in (cells.negated, cells.depth))
        self.missing = pool(cells.missing, 2, np.add)
        self.shape = self.missing.shape
        self._extremes = np.empty((2, len(REACHES), *(side + 2 * BORDER for side in self.shape)), np.uint16)
        for image, squares_of in zip((self.negated, self.farthest), self._extremes, strict=True):
            largest = cv2.copyMakeBorder(image, *[BORDER] * 4, cv2.BORDER_CONSTANT, value=0)
            for out, (reached, reach) in zip(squares_of, pairwise((0, *REACHES)), strict=True):
                largest = largest_around(largest, reach - reached, out)

    def nearest_around(self, reach: int) -> np.ndarray:
        return -self._extremes[0, REACHES.index(reach)][_INNER]

    def enclosing(self, reach: int) -> np.ndarray:
        """The farthest of the nearest readings of the squares over each block, or 0 if one is blank: a grey closing."""
        return -least_around(self._extremes[0, REACHES.index(reach)], reach)[_INNER]

    def extremes_at(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(`REACHES`, pixels) each: the nearest and the farthest reading around those pixels."""
        width = self._extremes.shape[-1]
        block = squares(rows, columns, BLOCK, width) + BORDER * (width + 1)
        negated, farthest = self._extremes.reshape(2, len(REACHES), -1).take(block, 2)
        return -negated, farthest
