"""Finds thin holes that cross one surface, but are long, or lead to an edge or a void.

Such a hole may be a dark wire before that surface, or a gap through it, as between fingers or slats. Images are of cells.
"""

import cv2
import numpy as np

from depth_inpaint_ros.core.fills import rows_and_columns
from depth_inpaint_ros.core.morphology import closed, largest_around, nearest_around
from depth_inpaint_ros.models.inputs import pool

EDGE, LEVEL = 1.1, 1.035
"""The ratios of the depths on the two sides of a hole above which it is at an edge, and below which it is in one surface."""
SHORTEST = 8
"""In cells. A level stretch that is shorter is speckle, or lies so near its edge that the other rules see that."""
LONG = 24
"""A thin hole this long may be a cable that returns no light at all, or a slot that is closed at both ends."""
END = 3
"""A slit goes on for so many cells towards the edge that it leads to, although its sides are no longer level there."""
WINDOW, SHARE = 15, 0.4
"""A hole is thin where at most that share of so many cells a side has holes. Denser speckle would join up into one.
The gaps between fingers or legs are denser too, and count as thin because they are straight bands."""
STRIPE_WINDOW, LONG_BAND = 7, 20
"""In squares of four cells a side. A long band is mostly a dark skirting or frame, but a dark pole or leg looks the same."""
STRIPES, BAND = (0.3, 0.6), (0.12, 0.88)
"""The least contrast and coherence in that window: about four shores that mostly run one way, or two that are straight."""


def _components(mask: np.ndarray) -> tuple[int, np.ndarray]:
    """With 16-bit labels OpenCV stays on one thread. Its others would spin on the cores that the model needs."""
    return cv2.connectedComponents(mask, ltype=cv2.CV_16U if mask.size < 3 * 2**16 else cv2.CV_32S)


def _banded(missing: np.ndarray, by_void: np.ndarray) -> np.ndarray:
    """Where holes lie in parallel stripes, or in one band that is long or opens on a void, by their structure tensor."""
    coarse = pool(missing, 2, np.add)
    across, down = (cv2.Sobel(coarse, cv2.CV_32F, *order, scale=1 / 128) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (cv2.blur(pool(x, 2, np.add), (STRIPE_WINDOW,) * 2) for x in (across * across, down * down, across * down))
    contrast, aligned = xx + yy, cv2.magnitude(xx - yy, 2 * xy)
    stripes, bands = (
        largest_around(((contrast > least) & (aligned > coherence * contrast)).view(np.uint8), 1)
        for least, coherence in (STRIPES, BAND)
    )
    count, labels = _components(bands)
    opens = np.bincount(labels[pool(by_void.view(np.uint8), 4, np.maximum).view(bool)], minlength=count) > 0
    index = np.flatnonzero(bands)
    long = _lengths(index, labels.take(index), bands.shape[1], count) > LONG_BAND
    to_their_ends = largest_around(bands & (opens | long).take(labels), 2)  # the shores of a closed end run both ways
    height, width = missing.shape
    return np.asarray(stripes | to_their_ends).repeat(4, 1)[:, :width].repeat(4, 0)[:height]


def _lengths(index: np.ndarray, label: np.ndarray, width: int, count: int) -> np.ndarray:
    """For each label, the length of a line whose cells spread as widely as its own."""
    rows, columns = (axis.astype(float) for axis in rows_and_columns(index, width))
    cells = np.maximum(np.bincount(label, minlength=count), 1)
    row, column, square = (np.bincount(label, values, count) / cells for values in (rows, columns, rows**2 + columns**2))
    return np.asarray(np.sqrt(12 * np.maximum(square - row**2 - column**2, 0)))


def slits(
    cells: np.ndarray, missing: np.ndarray, holed: np.ndarray, enclosing: np.ndarray, by_void: np.ndarray, by_speckle: np.ndarray
) -> np.ndarray:
    """True on their cells. `missing` counts each cell's holes, and `holed` is its sign. For the rest, see `geometry.Measures`."""
    crowding = cv2.boxFilter(holed, -1, (WINDOW,) * 2, normalize=False)
    thin = holed & ((crowding <= int(SHARE * WINDOW**2)) | (_banded(missing, by_void) & (enclosing > 0)))
    count, labels = _components(thin)
    index = np.flatnonzero(thin.view(bool))
    label = labels.take(index)

    nearest, farthest = nearest_around(cells, 1).take(index), largest_around(cells, 1).take(index)
    near_side = closed(cells, WINDOW // 2).take(index)
    if (unspanned := (near_side == 0) & (enclosing.take(index) > 0)).any():
        near_side[unspanned] = closed(cells, WINDOW).take(index[unspanned])
    # Across a wider hole, the far and the near side's closings differ at a step, but not on a slope.
    step = np.maximum(farthest / (nearest + np.float32(1)), enclosing.take(index) / (near_side + np.float32(1)))
    unspeckled = ~by_speckle.take(index)  # speckle joins up into long chains
    suspect = _lengths(index[unspeckled], label[unspeckled], cells.shape[1], count) > LONG
    suspect[label[(step > EDGE) | by_void.take(index)]] = True

    uneven = np.zeros(cells.shape, np.uint8)
    uneven.ravel()[index[step > LEVEL]] = 1
    level = largest_around(uneven, 2).take(index) == 0
    index = index[level & suspect[label]]
    slit = np.zeros(cells.shape, np.uint8)
    slit.ravel()[index] = 1
    count, labels = _components(slit)
    run = labels.take(index)
    slit.ravel()[index] = (_lengths(index, run, cells.shape[1], count) >= SHORTEST)[run]
    return (largest_around(slit, END) & thin).view(bool)
