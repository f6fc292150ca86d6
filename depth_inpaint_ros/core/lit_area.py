"""The part of the image that the Azure Kinect's emitter lights, and the holes too wide to trust."""

from functools import lru_cache

import numpy as np

FOV_BY_SIZE = {(576, 640): "hexagon", (288, 320): "hexagon", (512, 512): "circle", (1024, 1024): "circle"}
COLOUR_SIZES = {(720, 1280), (1080, 1920), (1440, 2560), (1536, 2048), (2160, 3840), (3072, 4096)}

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


def _sweep(bits: np.ndarray, side: int, pitch: int, operation: np.ufunc) -> np.ndarray:
    """Combines each flat position with the next `side` - 1, `pitch` apart, in about log2(side) passes."""
    span = 1
    while span < side:
        step = min(span, side - span)
        bits = operation(bits[: -step * pitch], bits[step * pitch :])
        span += step
    return bits


def _squares(padded: np.ndarray, side: int, operation: np.ufunc) -> np.ndarray:
    """`operation` over the square below and right of each position. The last `side` rows have none."""
    rows, pitch = len(padded) - side, padded.shape[1]
    return _sweep(_sweep(padded.ravel(), side, pitch, operation), side, 1, operation)[: rows * pitch].reshape(rows, pitch)


def wide_holes(blank: np.ndarray, share: float, fov: str) -> np.ndarray:
    """A morphological opening: True under any all-blank square whose side is `share` of the width.

    A square may hang half out of the image. In the Kinect's colour-aligned frames, whose unlit border
    has no fixed shape and may be thin, it may hang out any amount.
    """
    height, width = blank.shape
    side = max(round(share * width), 1)
    before, after = (side - 1,) * 2 if fov == "auto" and blank.shape in COLOUR_SIZES else (side // 2, (side - 1) // 2)
    padded = np.ones((before + height + after + 1, before + width + after), bool)
    padded[before : before + height, before : before + width] = blank
    corners = _squares(padded, side, np.logical_and)[:, : padded.shape[1] - side + 1]
    padded, start = np.zeros_like(padded), side - 1 - before
    padded[start : start + corners.shape[0], start : start + corners.shape[1]] = corners
    return _squares(padded, side, np.logical_or)[:height, :width]
