"""The part of the image that the Azure Kinect's emitter lights."""

from functools import lru_cache

import numpy as np

FOV_BY_SIZE = {(576, 640): "hexagon", (288, 320): "hexagon", (512, 512): "circle", (1024, 1024): "circle"}

# The hexagon's slanted edges in a 640x576 frame. A point is inside an edge (a, b, inner, outer) if
# a * x + b * y is below the edge's offset. The offset differs between cameras: `inner` and `outer`
# bracket those of four real ones.
EDGES = ((-1, -0.565, -152, -126), (1, -0.565, 506, 522), (-1, 0.59, 186, 199), (1, 0.59, 834, 862))
PROBE_STEP = 2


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


def lit_area(fov: str, blank: np.ndarray) -> np.ndarray:
    """True inside the lit area. Each edge of the hexagon reaches as far out as this frame's readings prove."""
    if fov == "auto":
        fov = FOV_BY_SIZE.get((blank.shape[0], blank.shape[1]), "full")
    offsets = []
    if fov == "hexagon":
        for (_, _, inner, _), probe in zip(EDGES, _probes(*blank.shape), strict=True):
            readings = (~blank.take(probe)).sum(1)
            offsets.append(inner + PROBE_STEP * int(np.count_nonzero(readings > readings.max() / 2)))
    return _outline(fov, *blank.shape, tuple(offsets))
