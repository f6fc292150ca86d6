"""Tells a hole in a slanted surface from a hole at a step, which both have nearer readings on one side.

Inverse depth is linear on a plane. So at any square's centre it lies midway between the square's extremes, whatever the
slant. A surface that grows over a step, or is painted behind one, lies at an extreme, provided that the square reaches
across the hole.
"""

from itertools import pairwise

import cv2
import numpy as np

from depth_inpaint_ros.core.fills import squares
from depth_inpaint_ros.core.morphology import closed, largest_around
from depth_inpaint_ros.models.inputs import pool

SIDE = 4
REACHES = (2, 4, 8, 16)
"""The squares' half-widths, in units of `SIDE` pixels."""
MIDDLE = 0.3
"""The share of the range that counts as its middle."""


class Slopes:
    def __init__(self, cells: np.ndarray, cell: int) -> None:
        """From uint16 depth with 0 for none, for each `cell` pixels a side."""
        extremes = cv2.merge([pool(signed, SIDE // cell, np.maximum) for signed in (-cells, cells)])  # negated, near is large
        measured = pool((cells > 0).view(np.uint8), SIDE // cell, np.minimum)
        self._squares = []
        for reached, reach in pairwise((0, *REACHES)):
            extremes = largest_around(extremes, reach - reached)
            self._squares.append((extremes.reshape(-1, 2), closed(measured, reach // 2)))
        self._width = measured.shape[1]

    def midway(self, rows: np.ndarray, columns: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """Whether each `depth` lies in the middle of the range of some square that spans its hole."""
        square = squares(rows, columns, SIDE, self._width)
        negated, farthest = np.stack([extremes.take(square, 0).T * spans.take(square) for extremes, spans in self._squares], 1)
        front, back = (1 / (units + np.float32(1)) for units in (-negated, farthest))
        return (np.abs(front + back - 2 / depth) < MIDDLE * (front - back)).any(0)
