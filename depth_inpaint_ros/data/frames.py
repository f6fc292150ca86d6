"""What every reader yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Calibration:
    """The fields of a ROS `camera_info`."""

    width: int
    height: int
    distortion_model: str
    d: list[float]
    k: list[float]
    r: list[float]
    p: list[float]


@dataclass(frozen=True)
class DepthFrame:
    stored: np.ndarray
    """The values as the recording holds them."""
    name: str
    scale: float | None = None
    """Stored units per metre, unless they are the usual: millimetres for integers, metres for floats."""
    stamp: float | None = None
    """Seconds."""
    frame_id: str = ""
    calibration: Calibration | None = None

    @property
    def depth(self) -> np.ndarray:
        """uint16 millimetres or float32 metres."""
        usual = 1000 if self.stored.dtype.kind == "u" else 1
        if self.scale in (None, usual) and self.stored.dtype in (np.uint16, np.float32):
            return self.stored
        return (self.stored / (self.scale or usual)).astype(np.float32)

    @property
    def millimetres(self) -> np.ndarray:
        return to_uint16(self.depth, 1000)

    def with_fills(self, depth: np.ndarray, filled: np.ndarray) -> np.ndarray:
        """The stored values, with the `filled` pixels taken from `depth`, in metres, and put in the same units."""
        fills = to_uint16(depth, self.scale or 1000) if self.stored.dtype.kind == "u" else depth * (self.scale or 1)
        return np.where(filled, fills, self.stored).astype(self.stored.dtype)


def to_uint16(depth: np.ndarray, scale: float) -> np.ndarray:
    """Floats times `scale`, rounded, and blank where that does not fit. Integers stay as they are."""
    if depth.dtype == np.uint16:
        return depth
    value = np.rint(depth * scale)
    return np.where((value > 0) & (value <= 65535), value, 0).astype(np.uint16)


@dataclass(frozen=True)
class Recording:
    """Frames are read one at a time, anew on each pass."""

    read: Callable[[], Iterator[DepthFrame]]
    length: int | None
    is_stream: bool
    """Whether the frames are known to follow each other in time."""

    def __iter__(self) -> Iterator[DepthFrame]:
        return self.read()
