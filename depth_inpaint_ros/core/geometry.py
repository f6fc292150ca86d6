"""What the readings around a hole say about it, whatever a model says. The gate's rules rest on these measures."""

from typing import NamedTuple

import cv2
import numpy as np

from depth_inpaint_ros.core.fills import squares
from depth_inpaint_ros.core.grids import BLOCK, CELL, Blocks, Cells, doubled
from depth_inpaint_ros.core.morphology import CROSS, components, largest_around
from depth_inpaint_ros.core.slits import slits
from depth_inpaint_ros.core.spans import spans
from depth_inpaint_ros.models.correctness import BEHIND
from depth_inpaint_ros.models.inputs import pool

BAY_REACH, LEAST_HOLES = 11, 3
"""A hole is followed for so many steps, up, down or sideways, through blocks that have so many holes."""
WIDEST_FOLLOWED = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
"""In blocks. Those steps cross any hole that this does not fit into, whichever way it runs."""
VOID = np.uint16(65535)
STRAY_SHARE = 0.001
"""Of the frame."""
SPECKLE_WINDOW, SPECKLE_LOOSE, SPECKLE_REACH = 5, 6, 3
"""Speckle is where so many blocks a side have more than so many loose cells, and it reaches so many blocks farther."""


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


def _nearest_anywhere(blocks: Blocks, leads_on: np.ndarray) -> np.ndarray:
    """Negated: the nearest reading on any shore of each block's hole."""
    count, labels = components(leads_on)
    index, nearest = np.flatnonzero(leads_on.view(bool)), np.zeros(count, np.uint16)
    np.maximum.at(nearest, labels.take(index), largest_around(blocks.negated, 1).take(index))
    return nearest.take(labels)


def _shores(blocks: Blocks, voids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest and the farthest reading that each block's holes lead to."""
    leads_on = (blocks.missing >= LEAST_HOLES).view(np.uint8)
    # Where a hole is too wide to follow across, any of its shores may lie on the other side.
    far_from_shore = cv2.dilate((blocks.farthest > 0).view(np.uint8), WIDEST_FOLLOWED) == 0
    extremes = cv2.merge([blocks.negated | far_from_shore * _nearest_anywhere(blocks, leads_on), blocks.farthest | voids * VOID])
    for into in [leads_on] * (BAY_REACH - 1) + [blocks.missing]:
        cv2.copyTo(cv2.dilate(extremes, CROSS), into, extremes)
    negated, farthest = cv2.split(extremes)
    return -negated, farthest


def _by_speckle(cells: Cells) -> np.ndarray:
    """In blocks. Speckle's loose cells have one or three holes. So have those of a slanted outline, but by solid readings."""
    unsolid = cv2.dilate(cells.holed, np.ones((2, 2), np.uint8))
    loose = cells.missing & cv2.erode(unsolid, np.ones((6, 6), np.uint8), anchor=(2, 2))
    crowding = cv2.boxFilter(pool(loose, 2, np.add), -1, (SPECKLE_WINDOW,) * 2, normalize=False)
    return largest_around((crowding > SPECKLE_LOOSE).view(np.uint8), SPECKLE_REACH)


class Measures(NamedTuple):
    """Images of cells. Depths are uint16, with 0 for none."""

    enclosing: np.ndarray
    foremost: np.ndarray
    """As in `Spans`."""
    obstacle: np.ndarray
    """The foremost reading, but no nearer than what the hole leads to within `BAY_REACH`."""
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


def measure(cells: Cells, blocks: Blocks, voids: np.ndarray) -> Measures:
    """`voids` are pixels."""
    enclosing, foremost = spans(cells, blocks)
    nearest_shore, farthest_shore = _shores(blocks, pool(voids.view(np.uint8), BLOCK, np.maximum))
    obstacle, rearmost = np.maximum(foremost, doubled(nearest_shore, cells.shape)), doubled(farthest_shore, cells.shape)
    nearest_by, farthest_by = -largest_around(cells.negated, 2), largest_around(cells.depth, 3)
    by_speckle = doubled(_by_speckle(cells), cells.shape).view(bool)
    slit = slits(cells, blocks, enclosing, farthest_shore == VOID, by_speckle)
    by_solid = largest_around(1 - largest_around(cells.holed, 2), 4).view(bool) & ~by_speckle
    return Measures(enclosing, foremost, obstacle, nearest_by, farthest_by, rearmost, slit, by_solid, by_speckle)
