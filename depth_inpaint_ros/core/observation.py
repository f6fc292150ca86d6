"""What a camera delivers at one instant."""

from dataclasses import dataclass

import numpy as np

from depth_inpaint_ros.core.calibration import Calibration
from depth_inpaint_ros.errors import InpaintError

CAMERA_RATE = 30
"""Frames a second, wherever no stamps say otherwise."""


@dataclass(frozen=True)
class Observation:
    """Every source (the node, recordings, the simulator) hands the core one of these."""

    depth: np.ndarray
    """(height, width) of uint16 millimetres or float32 metres."""
    stamp: float | None = None
    """Seconds. It marks the frame as part of a stream."""
    frame_id: str = ""
    guide: np.ndarray | None = None
    """An image of the depth's own pixels: uint16 infrared, or uint8 grey, RGB or RGBA."""
    calibration: Calibration | None = None


def checked_guide(guide: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """The same values as (height, width) or (height, width, 3 or 4), in the machine's byte order. `size` is the depth's shape."""
    kinds = "uint16 infrared, or uint8 grey, RGB or RGBA"
    if not isinstance(guide, np.ndarray) or isinstance(guide, np.ma.MaskedArray):
        raise InpaintError(f"the guide must be a plain NumPy array of {kinds}, not {type(guide).__name__}")
    if guide.shape[2:] == (1,):
        guide = guide[..., 0]
    native = guide.dtype.newbyteorder("=")
    grey = guide.ndim == 2 and native in (np.uint8, np.uint16)
    colour = guide.shape[2:] in ((3,), (4,)) and native == np.uint8
    if not (grey or colour):
        raise InpaintError(f"the guide must be {kinds}, not {guide.dtype} of shape {guide.shape}")
    if guide.shape[:2] != size:
        raise InpaintError(
            f"the guide is {guide.shape[1]}x{guide.shape[0]} and the depth {size[1]}x{size[0]}; they must be aligned"
        )
    return np.ascontiguousarray(guide, native)
