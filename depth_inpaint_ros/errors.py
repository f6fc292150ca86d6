"""Faults that the user can mend, and how programs report them."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager

EXTRAS = {
    "recordings": ("av", "rosbags"),
    "train": ("lightning_fabric", "pydantic", "h5py", "huggingface_hub", "skimage"),
    "evaluate": ("scipy", "matplotlib", "jinja2"),
    "realsense": ("pyrealsense2",),
    "mapping": ("open3d",),
    "ros": ("rclpy", "sensor_msgs", "diagnostic_msgs"),
}
"""The modules that each pip extra provides."""


class InpaintError(ValueError):
    """Bad input or a bad setting. The message is one line that names the cause."""


def _missing(module: str) -> str:
    extra = next((name for name, modules in EXTRAS.items() if module in modules), None)
    install = f'`{sys.executable} -m pip install ".{f"[{extra}]" if extra else ""}"` in the depth_inpaint_ros checkout'
    if extra == "ros":
        return f"{sys.executable} cannot import {module}. Source your ROS 2 setup file or, without ROS 2, run {install}"
    venv = "" if extra else "; if it is in a venv, activate that and rebuild with `python -m colcon build`"
    return f"{sys.executable} cannot import {module}. Run {install}{venv}"


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Around a program: exits with one line, not a traceback, for faults that are not bugs."""
    try:
        yield
    except (InpaintError, OSError, sqlite3.OperationalError) as error:  # the last is a full disk, under a bag
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: {_missing((error.name or '').partition('.')[0])}")
    except ImportError as error:  # installed, but broken: most often for want of a system library
        sys.exit(f"error: {sys.executable} cannot load {error.path or error.name}: {' '.join(str(error).split())}")
