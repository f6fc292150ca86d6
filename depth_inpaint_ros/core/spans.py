"""What lies across a hole, from the smallest square that has readings on all sides of each cell."""

from typing import NamedTuple

import cv2
import numpy as np

from depth_inpaint_ros.core.grids import Blocks, Cells, doubled
from depth_inpaint_ros.core.morphology import largest_around, least_around

SMALL, LARGE = 1, 3
"""Half-widths of squares, in cells."""
WIDE, WIDEST = 4, 8
"""And in blocks."""


class Spans(NamedTuple):
    enclosing: np.ndarray
    """The nearest surface that lies on all sides (a grey closing), or 0 if the hole is open."""
    foremost: np.ndarray
    """The nearest reading around the hole: in the next square up from the one that spans it."""


def _in_blocks(blocks: Blocks) -> Spans:
    across_wide = blocks.enclosing(WIDE)
    enclosing = np.maximum(across_wide, blocks.enclosing(WIDEST))  # larger squares only find nearer surfaces
    foremost = np.maximum(blocks.nearest_around(WIDEST) * (across_wide > 0), blocks.nearest_around(2 * WIDEST))
    # A block at a shore is spanned by its own readings. It takes over from the blank blocks beside it, where open wins.
    ashore = (blocks.farthest > 0).view(np.uint8)
    ignored = ashore * np.uint16(65535)
    cv2.copyTo(-least_around(-enclosing | ignored, 1), ashore, enclosing)
    cv2.copyTo(least_around(foremost | ignored, 1), ashore, foremost)
    return Spans(enclosing, foremost)


def spans(cells: Cells, blocks: Blocks) -> Spans:
    enclosing, foremost = (doubled(image, cells.shape) for image in _in_blocks(blocks))
    in_small = largest_around(cv2.copyMakeBorder(cells.negated, *[LARGE] * 4, cv2.BORDER_CONSTANT, value=0), SMALL)
    in_large, inner = largest_around(in_small, LARGE - SMALL), np.s_[LARGE:-LARGE, LARGE:-LARGE]
    next_up = doubled(blocks.nearest_around(WIDE), cells.shape), -in_large[inner]
    for reach, negated, nearest in zip((LARGE, SMALL), (in_large, in_small), next_up, strict=True):
        spanning = -least_around(negated, reach)[inner]
        spanned = (spanning > 0).view(np.uint8)
        cv2.copyTo(spanning, spanned, enclosing)
        cv2.copyTo(nearest, spanned, foremost)
    # So is a cell at a shore. It takes over what the hole's deeper cells see. Less one, a cell without holes is 65535.
    return Spans(enclosing, least_around(foremost | (cells.holed - np.uint16(1)), 2))
