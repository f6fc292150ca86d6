"""The ROS executables. Their imports come late, so that a missing module gets one clear line."""

import ctypes
import gc
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name

from depth_inpaint_ros.errors import InpaintError, one_line_errors
from depth_inpaint_ros.ros.transport import profile_environment

TRIM_THRESHOLD, TOP_PAD, MMAP_THRESHOLD = -1, -2, -3
"""Options of glibc's `mallopt`."""


@contextmanager
def ros_context(arguments: list[str] | None = None) -> Iterator[None]:
    """rclpy with our transport profile. It leaves signals to Python, so the context outlives every thread that uses it."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    os.environ.update(profile_environment(os.environ))
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.try_shutdown()


def _keep_freed_memory() -> None:
    """Otherwise a large frame's buffers go back to the system, and the next frame faults them in again."""
    for option, megabytes in ((TRIM_THRESHOLD, 1024), (TOP_PAD, 64), (MMAP_THRESHOLD, 32)):
        ctypes.CDLL(None).mallopt(option, megabytes * 2**20)


def _spin(node_class: str) -> None:
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stops.append(number))
    with one_line_errors(), ros_context():
        from rclpy.exceptions import ParameterException
        from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor

        try:
            node = resolve_name(f"{__package__}.{node_class}")()
        except ParameterException as error:  # from one of rclpy's own, such as use_sim_time
            raise InpaintError(str(error)) from None
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        _keep_freed_memory()
        gc.freeze()  # a full collection over the libraries' objects would stall for several frames
        try:
            with suppress(ExternalShutdownException):
                while not stops:
                    executor.spin_once()  # every node has a timer, which wakes this
        finally:
            for number in (signal.SIGINT, signal.SIGTERM):  # `ros2 launch` repeats a terminal's Ctrl-C
                signal.signal(number, signal.SIG_IGN)
            node.destroy_node()


def inpaint_node() -> None:
    _spin("node:InpaintNode")


def replay_camera() -> None:
    _spin("replay:ReplayNode")


if __name__ == "__main__":
    inpaint_node()
