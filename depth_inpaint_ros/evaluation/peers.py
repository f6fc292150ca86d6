"""What people use today. Each filler maps uint16 millimetres to the same."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import cv2
import numpy as np
from scipy import ndimage

from depth_inpaint_ros.errors import InpaintError

Filler = Callable[[np.ndarray], np.ndarray]


def nearest(depth: np.ndarray) -> np.ndarray:
    return depth[tuple(ndimage.distance_transform_edt(depth == 0, return_distances=False, return_indices=True))]


def opencv(algorithm: int, depth: np.ndarray, lit: np.ndarray | bool = True) -> np.ndarray:
    return cv2.inpaint(depth, ((depth == 0) & lit).view(np.uint8), 3, algorithm)


class RealSense:
    """One of librealsense's own filters, fed through its software device."""

    def __init__(self, name: str) -> None:
        import pyrealsense2

        self.rs, self.name = pyrealsense2, name
        self.shape: tuple[int, ...] = ()

    def _start(self, height: int, width: int) -> None:
        rs = self.rs
        self.filter, self.device, self.queue = getattr(rs, self.name)(), rs.software_device(), rs.frame_queue(1, keep_frames=True)
        self.sensor, self.number = self.device.add_sensor("Depth"), 0
        stream, lens = rs.video_stream(), rs.intrinsics()
        lens.width, lens.height, lens.fx, lens.fy = width, height, width, width
        stream.type, stream.fmt, stream.bpp, stream.fps = rs.stream.depth, rs.format.z16, 2, 30
        stream.width, stream.height, stream.intrinsics = width, height, lens
        self.profile = self.sensor.add_video_stream(stream)
        self.sensor.add_read_only_option(rs.option.depth_units, 0.001)
        self.sensor.open(self.profile)
        self.sensor.start(self.queue)

    def __call__(self, depth: np.ndarray) -> np.ndarray:
        if depth.shape != self.shape:
            self._start(*depth.shape)
            self.shape = depth.shape
        self.number += 1
        frame = self.rs.software_video_frame()
        frame.pixels, frame.bpp, frame.stride = np.ascontiguousarray(depth), 2, 2 * depth.shape[1]
        frame.frame_number, frame.timestamp, frame.depth_units = self.number, self.number * 1000 / 30, 0.001
        frame.profile = self.profile.as_video_stream_profile()
        self.sensor.on_video_frame(frame)
        return np.array(self.filter.process(self.queue.wait_for_frame()).get_data())


PEERS: dict[str, Callable[[], Filler]] = {
    "nearest": lambda: nearest,
    "ns": lambda: partial(opencv, cv2.INPAINT_NS),
    "telea": lambda: partial(opencv, cv2.INPAINT_TELEA),
    "realsense": lambda: RealSense("hole_filling_filter"),
}


def has_realsense() -> bool:
    return find_spec("pyrealsense2") is not None


def chosen_peers(names: list[str] | None) -> list[str]:
    """The named peers, checked, or else all that are installed."""
    if unknown := [name for name in names or () if name not in PEERS]:
        raise InpaintError(f"unknown peer {unknown[0]!r}; choose from {', '.join(PEERS)}")
    return [name for name in PEERS if name != "realsense" or has_realsense()] if names is None else names
