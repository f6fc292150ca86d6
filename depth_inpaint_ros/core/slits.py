"""Finds thin holes that cross one surface, but are long, or lead to an edge or a void.

Such a hole may be a dark wire before that surface, or a gap through it, as between fingers or slats.
"""

import cv2
import numpy as np

from depth_inpaint_ros.core.fills import rows_and_columns, squares
from depth_inpaint_ros.core.grids import CELL, REACHES, Blocks, Cells, doubled
from depth_inpaint_ros.core.morphology import closed, components, largest_around
from depth_inpaint_ros.models.inputs import pool

EDGE, LEVEL = 1.1, 1.035
"""The ratios of the depths on the two sides of a hole above which it is at an edge, and below which it is in one surface."""
ACROSS = (3, 8)
"""In blocks: the half-widths of the squares that find a hole's near side."""
SHORTEST = 9
"""In cells. A level stretch that is shorter is speckle, or lies so near its edge that the other rules see that."""
LONG = 24
"""A thin hole this long may be a cable that returns no light at all, or a slot that is closed at both ends."""
END = 3
"""A slit goes on for so many cells towards the edge that it leads to, although its sides are no longer level there."""
WINDOW, SHARE = 7, 0.4
"""A hole is thin where at most that share of the cells in so many blocks a side has holes. Denser speckle would join up into one.
The gaps between fingers or legs are denser too, and count as thin because they are straight bands."""
STRIPE_WINDOW, LONG_BAND = 7, 20
"""In squares of 2x2 blocks. A long band is mostly a dark skirting or frame, but a dark pole or leg looks the same.
In a small frame, a quarter of its side is long."""
STRIPES, BAND = (0.3, 0.6), (0.12, 0.88)
"""The least contrast and coherence in that window: about four shores that mostly run one way, or two that are straight."""
STRAIGHT, STRAIGHT_SHARE = 0.96, 0.2
"""A band needs that coherence over this share of it. Where a surface only fades out, its shores are too ragged."""


def _banded(missing: np.ndarray, by_void: np.ndarray) -> np.ndarray:
    """The blocks whose holes lie in parallel stripes, or in one band that is long or opens on a void, by a structure tensor."""
    across, down = (cv2.Sobel(missing, cv2.CV_32F, *order, scale=1 / 64) for order in ((1, 0), (0, 1)))
    size = [-(-side // 2) for side in missing.shape[::-1]]
    halved = (cv2.resize(x, size, interpolation=cv2.INTER_AREA) for x in (across * across, down * down, across * down))
    xx, yy, xy = (cv2.blur(x, (STRIPE_WINDOW,) * 2) for x in halved)
    contrast, aligned = xx + yy, cv2.magnitude(xx - yy, 2 * xy)
    stripes, bands = (
        largest_around(((contrast > least) & (aligned > coherence * contrast)).view(np.uint8), 1)
        for least, coherence in (STRIPES, BAND)
    )
    count, labels = components(bands)
    opens = np.bincount(labels[pool(by_void.view(np.uint8), 2, np.maximum).view(bool)], minlength=count) > 0
    index = np.flatnonzero(bands)
    label = labels.take(index)
    long = _lengths(index, label, bands.shape[1], count) > min(LONG_BAND, max(bands.shape) / 4)
    dead_straight = ((contrast > BAND[0]) & (aligned > STRAIGHT * contrast)).take(index)
    straight = np.bincount(label, dead_straight - STRAIGHT_SHARE, count) > 0
    suspect = bands & (straight & (opens | long)).take(labels)
    to_their_ends = largest_around(suspect, 2)  # the shores of a closed end run both ways
    return doubled(stripes | to_their_ends, missing.shape)


def _lengths(index: np.ndarray, label: np.ndarray, width: int, count: int) -> np.ndarray:
    """For each label, the length of a line whose cells spread as widely as its own."""
    rows, columns = (axis.astype(float) for axis in rows_and_columns(index, width))
    cells = np.maximum(np.bincount(label, minlength=count), 1)
    row, column, square = (np.bincount(label, values, count) / cells for values in (rows, columns, rows**2 + columns**2))
    return np.asarray(np.sqrt(12 * np.maximum(square - row**2 - column**2, 0)))


def _thin(cells: Cells, blocks: Blocks, enclosing: np.ndarray, by_void: np.ndarray) -> np.ndarray:
    crowding = cv2.boxFilter(pool(cells.holed, 2, np.add), -1, (WINDOW,) * 2, normalize=False)
    sparse = (crowding <= int(SHARE * (2 * WINDOW) ** 2)).view(np.uint8)
    banded = doubled(_banded(blocks.missing, by_void), cells.shape) & (enclosing > 0)
    return np.asarray(cells.holed & (doubled(sparse, cells.shape) | banded))


def _receding(blocks: Blocks, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The factor by which the range of depths around those cells grows, from a reach of four blocks to one of eight."""
    nearest, farthest = (units + np.float32(1) for units in blocks.extremes_at(CELL * rows, CELL * columns))
    ranges = dict(zip(REACHES, farthest / nearest, strict=True))
    return np.asarray(ranges[8] / ranges[4])


def _steps(cells: Cells, blocks: Blocks, enclosing: np.ndarray, index: np.ndarray, block: np.ndarray) -> np.ndarray:
    """The ratio of the depths on the two sides of some cells, whose positions are given among the cells and the blocks."""
    negated, farthest = (largest_around(image, 1).take(index) for image in (cells.negated, cells.depth))
    # Across a wider hole, the far and the near side's closings differ at a step, but not on a slope.
    near_side, across_more = (closed(-blocks.negated, reach).take(block) for reach in ACROSS)
    near_side |= across_more * (near_side == 0)
    across = enclosing.take(index) / (near_side + np.float32(1))
    # But a floor recedes across a wide bar. It goes on receding beyond the bar's shores, which a low step does not.
    wide = np.flatnonzero((across > LEVEL) & (across < EDGE) & (blocks.farthest.take(block) == 0))
    across[wide] /= _receding(blocks, *rows_and_columns(index.take(wide), cells.shape[1]))
    return np.asarray(np.maximum(farthest / (-negated + np.float32(1)), across))


def _marked(index: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    mask.ravel()[index] = 1
    return mask


def slits(cells: Cells, blocks: Blocks, enclosing: np.ndarray, by_void: np.ndarray, by_speckle: np.ndarray) -> np.ndarray:
    """True on their cells. `by_void` is of blocks. For the rest, see `geometry.Measures`."""
    thin, width = _thin(cells, blocks, enclosing, by_void), cells.shape[1]
    count, labels = components(thin)
    index = np.flatnonzero(thin.view(bool))
    label, block = labels.take(index), squares(*rows_and_columns(index, width), 2, blocks.shape[1])

    step = _steps(cells, blocks, enclosing, index, block)
    unspeckled = ~by_speckle.take(index)  # speckle joins up into long chains
    suspect = _lengths(index[unspeckled], label[unspeckled], width, count) > LONG
    suspect[label[(step > EDGE) | by_void.take(block)]] = True
    level = largest_around(_marked(index[step > LEVEL], cells.shape), 2).take(index) == 0

    index = index[level & suspect.take(label)]
    count, labels = components(_marked(index, cells.shape))
    run = labels.take(index)
    index = index[(_lengths(index, run, width, count) >= SHORTEST).take(run)]
    return (largest_around(_marked(index, cells.shape), END) & thin).view(bool)
