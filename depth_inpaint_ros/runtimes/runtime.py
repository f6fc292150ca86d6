"""The interface of every runtime. A session holds the buffers and compiled code for one layout of the inputs."""

import time
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from depth_inpaint_ros.models.inputs import Inputs, Layout
from depth_inpaint_ros.models.stages import Choices, Maps

KEPT_SIZES = 3


class Session:
    inputs: Inputs

    def survey(self) -> Maps:
        """Runs the network on `inputs`. The result is valid until the next survey."""
        raise NotImplementedError

    def choose(self, rows: np.ndarray, columns: np.ndarray) -> Choices:
        """Decides some pixels of the frame that was last surveyed."""
        raise NotImplementedError


class Runtime:
    """Keeps the sessions of the last few frame sizes, so that memory stays bounded."""

    def __init__(self, make_session: Callable[[Layout], Session]) -> None:
        self._make_session = make_session
        self._of_size: Callable[[int, int], dict[Layout, Session]] = lru_cache(KEPT_SIZES)(lambda height, width: {})
        self.compile_seconds = 0.0

    def session(self, layout: Layout) -> Session:
        sessions = self._of_size(layout.height, layout.width)
        if layout not in sessions:
            start = time.monotonic()
            sessions[layout] = self._make_session(layout)
            self.compile_seconds += time.monotonic() - start
        return sessions[layout]


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def empty_choices(count: int) -> np.ndarray:
    return np.empty((len(Choices._fields), count), np.float32)


def write_pixels(buffer: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    """Into the start of a (3, chunk) buffer. Whatever pixels follow them there are decided too, and ignored."""
    buffer[1, : len(rows)], buffer[2, : len(rows)] = rows, columns
