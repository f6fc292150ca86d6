"""What the readings around a hole say about it, whatever a model says. The gate's rules rest on these measures.

Images are uint16 depth with 0 for none. Most are of cells of 2x2 pixels.
"""

from typing import NamedTuple

import cv2
import numpy as np

from depth_inpaint_ros.core.correctness import BEHIND
from depth_inpaint_ros.core.fills import squares
from depth_inpaint_ros.core.morphology import largest_around, least_around, nearest_around
from depth_inpaint_ros.core.slits import slits
from depth_inpaint_ros.models.inputs import nearest_pooled, pool

CELL = 2
REACHES = (1, 3, 7, 16)
"""In cells: the half-widths of the squares with which holes are spanned."""
BAY_REACH = 16
"""In cells."""
VOID = np.uint16(65535)
STRAY_SHARE = 0.001
"""Of the frame."""
SPECKLE_WINDOW, SPECKLE_SHARE, SPECKLE_REACH = 9, 0.08, 7
"""Speckle is where that share of so many cells a side are loose, and it reaches so many cells farther."""


def on_near_side(beside: np.ndarray, foremost: np.ndarray) -> np.ndarray:
    """Whether the reading beside a pixel is of the nearest surface around its hole. As a fill, it could then neither float,
    nor lie behind anything but a thing that is hidden whole."""
    return (beside > 0) & (beside < np.float32(BEHIND) * foremost)


def usual_range(cells: np.ndarray) -> tuple[int, int]:
    """The nearest and the farthest depth that more than a few stray readings have."""
    sample = cells[::3, ::3]
    readings = sample[sample > 0] if sample.any() else cells[cells > 0]
    strays = min(int(STRAY_SHARE * sample.size), len(readings) // 20)
    readings.sort(kind="stable")  # a radix sort
    return int(readings[strays]), int(readings[-1 - strays])


def spans(cells: np.ndarray, holed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The enclosing and the foremost surface, from the smallest square that has readings on all sides of each cell."""
    # One less than each depth wraps none round to the farthest, so that erosion finds the nearest reading.
    border = REACHES[-1]
    nearest, reached = cv2.copyMakeBorder(cells, *[border] * 4, cv2.BORDER_CONSTANT, value=0) - np.uint16(1), 0
    enclosing, foremost, spanned = np.zeros_like(nearest), np.zeros_like(nearest), None
    for reach in REACHES:
        nearest, reached = least_around(nearest, reach - reached), reach
        if spanned is not None:
            np.maximum(foremost, nearest * spanned, out=foremost)
        spanning = largest_around(nearest, reach)
        spanning += 1
        np.maximum(enclosing, spanning, out=enclosing)  # larger squares only find nearer surfaces
        spanned = spanning > 0
    np.maximum(foremost, least_around(nearest, reached), out=foremost)
    inner = np.s_[border:-border, border:-border]
    # A cell at a hole's shore is spanned by its own readings. It takes over what the hole's deeper cells see.
    in_holes = foremost[inner] | ((holed == 0) * VOID)
    return np.ascontiguousarray(enclosing[inner]), least_around(in_holes, 2)


def _spread(surfaces: np.ndarray, holed: np.ndarray) -> np.ndarray:
    """Spreads the largest of `surfaces` through the `holed` cells, two cells at a time."""
    for _ in range(BAY_REACH // 2):
        cv2.copyTo(largest_around(surfaces, 2), holed, surfaces)
    return surfaces


def _nearest_shore(cells: np.ndarray, holed: np.ndarray) -> np.ndarray:
    """Where a hole is too wide to follow across, anything may lie on its other side, so there it is as near as can be."""
    far_from_shore = largest_around(cells, BAY_REACH // 2 - 1) == 0
    return -_spread(-cells | far_from_shore * VOID, holed)


def _by_speckle(missing: np.ndarray, holed: np.ndarray) -> np.ndarray:
    """Its loose cells have one or three holes. So have those of a slanted outline, but they lie by solid readings."""
    unsolid = cv2.dilate(holed, np.ones((2, 2), np.uint8))
    loose = missing & cv2.erode(unsolid, np.ones((6, 6), np.uint8), anchor=(2, 2))
    crowding = cv2.boxFilter(loose, -1, (SPECKLE_WINDOW,) * 2, normalize=False)
    return largest_around((crowding > int(SPECKLE_SHARE * SPECKLE_WINDOW**2)).view(np.uint8), SPECKLE_REACH).view(bool)


class Measures(NamedTuple):
    """Images of cells."""

    enclosing: np.ndarray
    """The nearest surface that lies on all sides (a grey closing), or 0 if the hole is open."""
    foremost: np.ndarray
    """The nearest reading around the hole."""
    obstacle: np.ndarray
    """The same, but no nearer than what the hole leads to within `BAY_REACH`."""
    nearest_by: np.ndarray
    farthest_by: np.ndarray
    """The nearest and the farthest reading within a few cells."""
    rearmost: np.ndarray
    """The farthest reading that the hole leads to within `BAY_REACH`, or `VOID` if it leads to a hole too wide to fill."""
    slit: np.ndarray
    by_solid: np.ndarray
    """Whether five cells a side without a hole lie close by, and no speckle."""
    by_speckle: np.ndarray
    """Whether a patch in which holes and readings alternate lies close by, as at the end of a camera's range."""

    def at(self, rows: np.ndarray, columns: np.ndarray) -> "Measures":
        """With each image reduced to its values at those pixels."""
        cell = squares(rows, columns, CELL, self.slit.shape[1])
        return Measures(*(image.take(cell) for image in self))


def in_cells(units: np.ndarray, holes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's nearest reading, and how many holes it has."""
    return nearest_pooled(units, CELL), pool(holes.view(np.uint8), CELL, np.add)


def measure(cells: np.ndarray, missing: np.ndarray, voids: np.ndarray) -> Measures:
    holed = (missing > 0).view(np.uint8)
    enclosing, foremost = spans(cells, holed)
    rearmost = _spread(np.maximum(cells, pool(voids.view(np.uint8), CELL, np.maximum) * VOID), holed)
    nearest_by, farthest_by = nearest_around(cells, 2), largest_around(cells, 3)
    by_speckle = _by_speckle(missing, holed)
    slit = slits(cells, missing, holed, enclosing, rearmost == VOID, by_speckle)
    by_solid = largest_around(1 - largest_around(holed, 2), 4).view(bool) & ~by_speckle
    obstacle = np.maximum(foremost, _nearest_shore(cells, holed))
    return Measures(enclosing, foremost, obstacle, nearest_by, farthest_by, rearmost, slit, by_solid, by_speckle)
