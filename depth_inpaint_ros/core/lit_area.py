"""The part of the image that the camera's emitter lights."""

from functools import lru_cache

import cv2
import numpy as np

FOV_BY_SIZE = {(576, 640): "hexagon", (288, 320): "hexagon", (512, 512): "circle", (1024, 1024): "circle"}

# The hexagon's slanted edges in a 640x576 frame. A point is inside an edge (a, b, inner, outer) if
# a * x + b * y is below the edge's offset. The offset differs between cameras: `inner` and `outer`
# bracket those of four real ones, and of their mirror images.
EDGES = ((-1, -0.565, -152, -118), (1, -0.565, 488, 522), (-1, 0.59, 186, 222), (1, 0.59, 826, 862))
PROBE_STEP = 2
MOST_BEYOND = 0.03
"""With readings on more than this share of the pixels beyond a Kinect's outline, the frame is not as that Kinect gave it."""
LEAST_HULL = 0.3
"""Readings that span less of the frame than this show a lone object, not the emitter's reach."""


def _grid(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    return (np.arange(width) + 0.5) * 640 / width, (np.arange(height)[:, None] + 0.5) * 576 / height


@lru_cache(4)
def _probes(height: int, width: int) -> list[np.ndarray]:
    """For each edge, (offsets, points) flat positions along each line where it could lie."""
    y = _grid(height, width)[1][:, 0]
    probes = []
    for a, b, inner, outer in EDGES:
        rows = np.flatnonzero(y < 200 if b < 0 else y > 400)[::4]
        x = (np.arange(inner + PROBE_STEP, outer + 1, PROBE_STEP)[:, None] - b * y[rows]) / a
        probes.append(rows * width + (x * width / 640).astype(int).clip(0, width - 1))
    return probes


@lru_cache(8)
def _outline(fov: str, height: int, width: int, offsets: tuple[int, ...]) -> np.ndarray:
    x, y = _grid(height, width)
    lit = np.ones((height, width), bool)
    if fov == "circle":
        lit = np.hypot(x / 320 - 1, y / 288 - 1) < 1
    for (a, b, *_), offset in zip(EDGES, offsets, strict=False):
        lit &= a * x < offset - b * y
    lit.flags.writeable = False
    return lit


@lru_cache(4)
def _beyond(fov: str, height: int, width: int) -> np.ndarray:
    """The flat positions of a sample of the pixels that no Kinect lights."""
    widest = _outline(fov, height, width, tuple(outer for *_, outer in EDGES) if fov == "hexagon" else ())
    return np.flatnonzero(cv2.dilate(widest.view(np.uint8), np.ones((13, 13), np.uint8)) == 0)[::37]


def _named(fov: str, blank: np.ndarray) -> np.ndarray:
    """Each edge of the hexagon reaches as far out as this frame's readings prove."""
    offsets = []
    if fov == "hexagon":
        for (_, _, inner, _), probe in zip(EDGES, _probes(*blank.shape), strict=True):
            readings = (~blank.take(probe)).sum(1)
            offsets.append(inner + PROBE_STEP * int(np.count_nonzero(readings > readings.max() / 2)))
    return _outline(fov, *blank.shape, tuple(offsets))


def _hull(blank: np.ndarray) -> np.ndarray | None:
    """The convex hull of the readings, if it leaves out all four corners, as an unlit border does."""
    height, width = blank.shape
    side = max(min(height, width) // 100, 2)
    ends = (np.s_[:side], np.s_[-side:])
    if not all(blank[rows, columns].all() for rows in ends for columns in ends):
        return None
    first, from_end = blank.argmin(1), cv2.flip(blank.view(np.uint8), 1).view(bool).argmin(1)
    rows = np.flatnonzero(~blank[np.arange(height), first])
    if not len(rows):
        return None
    points = np.column_stack([np.concatenate([first[rows], width - 1 - from_end[rows]]), np.tile(rows, 2)])
    hull = cv2.convexHull(points.astype(np.int32))
    if cv2.contourArea(hull) < LEAST_HULL * blank.size:
        return None
    return cv2.fillConvexPoly(np.zeros(blank.shape, np.uint8), hull, 1).view(bool)


def lit_area(fov: str, blank: np.ndarray) -> np.ndarray:
    """True inside the lit area.

    `auto` takes a Kinect's outline if the frame has its size and stays within it. Any other frame, be it rectified,
    turned, cropped or aligned to colour, shows its own border, or has none.
    """
    if fov != "auto":
        return _named(fov, blank)
    kinect = FOV_BY_SIZE.get((blank.shape[0], blank.shape[1]))
    if kinect and blank.take(_beyond(kinect, *blank.shape)).mean() >= 1 - MOST_BEYOND:
        return _named(kinect, blank)
    hull = _hull(blank)
    return _named("full", blank) if hull is None else hull
