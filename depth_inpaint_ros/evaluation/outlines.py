"""Finds fills that change a surface's outline. It needs no truth, so it works on a frame's own holes.

From each fill, lines run both ways through the hole until they meet a reading, a void or the image's border.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from depth_inpaint_ros.models.correctness import BEHIND

FREE_PIXELS = 3
"""How far a surface may grow, for each 1024 pixels of the frame's longer side. Cameras drop that much of an outline."""
VOID_RADIUS = 0.05
"""A pixel is in a void if it stays blank, and no reading lies within this share of the frame's width."""
SOLID_SIDE = 5
"""Readings are solid where they fill a square of this side. The speckle at the end of a camera's range is not."""
NARROWEST_GAP, GAP_WALLS = 3, 12
"""A gap is this many pixels wide, and walled in by solid readings in this many of the 16 directions."""
OPENING = 1.5
"""What lies this many times as far as a fill is background to it."""
BULGE = 1.03
"""A fill may stand this much nearer than the straight surface between two readings."""
DIRECTIONS = np.arange(8) * np.pi / 8


@dataclass(frozen=True)
class Outlines:
    """Two masks of the frame's size, which do not overlap."""

    grown: np.ndarray
    """Fills that stick out from a surface: far from its readings, and between no two that could hold them."""
    bridged: np.ndarray
    """Fills that close a gap between two solid parts, although it opens on a void or the background: merged fingers."""


@dataclass(frozen=True)
class _Ends:
    """Where the walk from each fill stopped."""

    steps: np.ndarray
    millimetres: np.ndarray
    """Infinite in a void, and NaN at the image's border."""
    solid: np.ndarray


def _walk(stops: np.ndarray, solid: np.ndarray, rows: np.ndarray, columns: np.ndarray, angle: float) -> _Ends:
    """Walks from each pixel to the first where `stops` is not 0."""
    ends = _Ends(np.ones(len(rows)), np.full(len(rows), np.nan), np.zeros(len(rows), bool))
    walking, step = np.arange(len(rows)), 0
    while len(walking):
        step += 1
        row = (rows[walking] + round(step * np.sin(angle))).clip(0, stops.shape[0] - 1)
        column = (columns[walking] + round(step * np.cos(angle))).clip(0, stops.shape[1] - 1)
        met = stops[row, column] != 0
        arrived, place = walking[met], (row[met], column[met])
        ends.steps[arrived], ends.millimetres[arrived], ends.solid[arrived] = step, stops[place], solid[place]
        walking = walking[~met]
    return ends


def _alike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first < BEHIND * second) & (second < BEHIND * first)


def _beside_own_surface(depth: np.ndarray, rows: np.ndarray, columns: np.ndarray, fills: np.ndarray) -> np.ndarray:
    reach = round(FREE_PIXELS * max(max(depth.shape) / 1024, 1))
    padded, beside = np.pad(depth, reach), np.zeros(len(fills), bool)
    for down, across in np.ndindex(2 * reach + 1, 2 * reach + 1):
        if np.hypot(down - reach, across - reach) <= reach:
            beside |= _alike(padded[rows + down, columns + across], fills)
    return beside


def _held(fills: np.ndarray, ahead: _Ends, back: _Ends) -> np.ndarray:
    """Whether each fill lies on or behind the straight surface between two readings. Inverse depth is linear along that."""
    inverse = (back.steps / ahead.millimetres + ahead.steps / back.millimetres) / (ahead.steps + back.steps)
    return np.isfinite(ahead.millimetres + back.millimetres) & (BULGE * fills * inverse >= 1)


def changed_outlines(depth: np.ndarray, filled: np.ndarray) -> Outlines:
    """Compares uint16 millimetres before and after filling."""
    holes = (depth == 0).view(np.uint8)
    void = (filled == 0) & (cv2.distanceTransform(holes, cv2.DIST_L2, cv2.DIST_MASK_5) > VOID_RADIUS * depth.shape[1])
    solid = np.pad(cv2.morphologyEx(1 - holes, cv2.MORPH_OPEN, np.ones((SOLID_SIDE, SOLID_SIDE), np.uint8)) > 0, 1)
    stops = np.pad(np.where(void, np.inf, depth), 1, constant_values=np.nan)

    rows, columns = np.nonzero((depth == 0) & (filled > 0))
    fills = filled[rows, columns].astype(np.float32)
    held, opens, narrow = np.zeros((3, len(fills)), bool)
    walls = np.zeros(len(fills), int)
    for angle in DIRECTIONS:
        ahead, back = (_walk(stops, solid, rows + 1, columns + 1, way) for way in (angle, angle + np.pi))
        held |= _held(fills, ahead, back)
        narrow |= ahead.steps + back.steps - 1 < NARROWEST_GAP
        for end in (ahead, back):
            walls += end.solid & _alike(end.millimetres, fills)
            opens |= end.millimetres > OPENING * fills

    grown, bridged = np.zeros((2, *depth.shape), bool)
    grown[rows, columns] = ~held & ~_beside_own_surface(depth, rows, columns, fills)
    bridged[rows, columns] = (walls >= GAP_WALLS) & opens & ~narrow
    return Outlines(grown, bridged & ~grown)
