"""Tells a hole in a slanted surface from a hole at a step, which both have nearer readings on one side.

Inverse depth is linear on a plane. So at any square's centre it lies midway between the square's extremes, whatever the
slant. A surface that grows over a step, or is painted behind one, lies at an extreme, provided that the square reaches
across the hole.
"""

import numpy as np

from depth_inpaint_ros.core.fills import squares
from depth_inpaint_ros.core.grids import BLOCK, REACHES, Blocks, Cells
from depth_inpaint_ros.core.morphology import closed
from depth_inpaint_ros.models.inputs import pool

MIDDLE = 0.3
"""The share of the range that counts as its middle."""


class Slopes:
    def __init__(self, cells: Cells, blocks: Blocks) -> None:
        measured = pool((cells.depth > 0).view(np.uint8), 2, np.minimum)
        self._blocks, self._spans = blocks, np.stack([closed(measured, reach // 2).ravel() for reach in REACHES]).view(bool)

    def midway(self, rows: np.ndarray, columns: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """Whether each `depth` lies in the middle of the range of some square that spans its hole."""
        front, back = (1 / (units + np.float32(1)) for units in self._blocks.extremes_at(rows, columns))
        spans = self._spans.take(squares(rows, columns, BLOCK, self._blocks.shape[1]), 1)
        return (spans & (np.abs(front + back - 2 / depth) < MIDDLE * (front - back))).any(0)
