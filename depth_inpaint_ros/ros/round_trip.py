"""Plays frames through a real node in another process, and measures what comes back."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header

from depth_inpaint_ros.core.calibration import Pinhole, pinhole_calibration
from depth_inpaint_ros.core.observation import CAMERA_RATE
from depth_inpaint_ros.core.settings import Settings
from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.recordings.frames import DepthFrame
from depth_inpaint_ros.recordings.messages import image_to_depth, seconds
from depth_inpaint_ros.ros.replay import GUIDE_TOPIC, Camera

START_TIMEOUT, FRAME_TIMEOUT = 120.0, 10.0


@dataclass
class Trip:
    sent: int = 0
    seconds: float = 0.0
    latencies: list[float] = field(default_factory=list)
    """Seconds from camera to subscriber, for each frame that came back."""

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds


def _node_command(namespace: str, settings: Settings) -> list[str]:
    command = [sys.executable, "-m", "depth_inpaint_ros.ros.main", "--ros-args", "--log-level", "error"]
    for name, value in (vars(settings) | {"guide_topic": GUIDE_TOPIC}).items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return [*command, "-r", f"__ns:={namespace}"]


class Bench:
    """A camera and a subscriber around one node, in a namespace of their own. Needs `ros_context`.

    With `cloud`, the subscriber reads the cloud as well, and a frame has come back when its cloud has.
    """

    def __init__(self, settings: Settings, cloud: bool = False) -> None:
        namespace = f"/depth_inpaint_{os.getpid()}"
        self.node, self.executor = rclpy.create_node("bench", namespace=namespace), SingleThreadedExecutor()
        self.camera, self.trip = Camera(self.node), Trip()
        self.latest: dict[str, Image | PointCloud2] = {}
        self.timed = "points" if cloud else "depth"
        self._subscribe("depth", Image, "depth/inpainted")
        if cloud:
            self._subscribe("points", PointCloud2, "depth/inpainted/points")
        self.executor.add_node(self.node)
        self.process = subprocess.Popen(_node_command(namespace, settings))
        self.thread, self.closed = threading.Thread(target=self._listen), False
        self.thread.start()

    def _listen(self) -> None:
        while not self.closed:
            self.executor.spin_once(0.1)

    def _subscribe(self, name: str, kind: type, topic: str) -> None:
        def receive(message: Image | PointCloud2) -> None:
            if name == self.timed:
                self.trip.latencies.append(time.time() - seconds(message.header.stamp))
            self.latest[name] = message

        self.node.create_subscription(kind, topic, receive, 5)

    def _send(self, frame: DepthFrame, header: Header) -> None:
        if self.timed == "points" and not frame.calibration:  # a cloud takes the same time through any lens
            height, width = frame.stored.shape
            frame = replace(frame, calibration=pinhole_calibration(Pinhole.centred(width, height, width)))
        self.camera.publish(frame, header)

    def exchange(self, frame: DepthFrame, *names: str) -> list[np.ndarray]:
        """Repeats `frame` until the named outputs have come back for it."""
        header, deadline = self.camera.header(frame), time.monotonic() + START_TIMEOUT
        while not all(name in self.latest and self.latest[name].header == header for name in (*names, self.timed)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise InpaintError("the node gave no output; see any message above")
            self._send(frame, header)
            time.sleep(0.05)
        images = [self.latest[name] for name in names]
        return [
            np.frombuffer(m.data, np.uint8).reshape(m.height, m.width) if m.encoding == "mono8" else image_to_depth(m)
            for m in images
        ]

    def depth_and_validity(self, frame: DepthFrame) -> list[np.ndarray]:
        self._subscribe("validity", Image, "depth/inpainted/validity")
        return self.exchange(frame, "depth", "validity")

    def settle(self) -> None:
        """Waits until frames stop coming back."""
        count = -1
        while count != (count := len(self.trip.latencies)):
            time.sleep(0.2 + 2 * min(self.trip.latencies[-5:], default=0))

    def play(self, frames: Iterator[DepthFrame], count: int) -> Trip:
        """Sends `count` frames at 30 Hz."""
        self.trip.latencies.clear()
        time.sleep(0.3)
        self.settle()
        self.trip, start = Trip(count), time.monotonic()
        for number, frame in zip(range(count), frames, strict=False):
            time.sleep(max(start + number / CAMERA_RATE - time.monotonic(), 0))
            self._send(frame, self.camera.header(frame))
        self.trip.seconds = time.monotonic() - start + 1 / CAMERA_RATE
        deadline = time.monotonic() + FRAME_TIMEOUT  # a large frame can take longer than all were sent in
        while not self.trip.latencies and time.monotonic() < deadline:
            time.sleep(0.05)
        self.settle()
        trip, self.trip = self.trip, Trip()
        if not trip.latencies:
            raise InpaintError("no frame came back from the node")
        return trip

    def close(self) -> None:
        self.process.terminate()
        self.closed = True
        self.thread.join()
        self.node.destroy_node()
        self.process.wait()


@contextmanager
def running_node(settings: Settings, cloud: bool = False) -> Iterator[Bench]:
    bench = Bench(settings, cloud)
    try:
        yield bench
    finally:
        bench.close()
