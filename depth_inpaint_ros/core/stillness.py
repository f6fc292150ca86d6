"""Where nothing has moved between two frames, judged from their readings alone."""

from typing import NamedTuple

import cv2
import numpy as np

from depth_inpaint_ros.core.fills import squares
from depth_inpaint_ros.core.readings import Readings

SAMPLING, SQUARE = 2, 8
"""Every second row and column is compared, and squares of eight pixels a side are judged, each with its neighbours."""
JUMP = 0.015
"""A reading has jumped if it changed by this share of its depth, or by a few millimetres up close."""
MOST_JUMPED, LEAST_SAME = 0.02, 0.05
"""Shares of the pixels: readings that jumped, and that stayed."""
MOST_DRIFT = 0.002
"""The mean relative change of the readings that stayed, or more if they are few. Noise averages out; slow motion does not."""
MOST_DARKENED, ADAPTING = 0.15, 0.2
"""How far the measured share may fall below its recent mean, and how far that mean moves each frame. Flicker averages out
too. A dark thing that comes or moves does not, even over a flat floor, where no depth changes."""
LEAST_STILL = 0.6
"""With less of the picture still than this, the camera is moving and nothing counts as still."""


def _sampled(readings: Readings) -> np.ndarray:
    return readings.units[::SAMPLING, ::SAMPLING] * np.float32(readings.unit)


def _local_mean(image: np.ndarray, scale: float) -> np.ndarray:
    """For each square."""
    side = SQUARE // SAMPLING
    padded = cv2.copyMakeBorder(image, 0, -image.shape[0] % side, 0, -image.shape[1] % side, cv2.BORDER_REPLICATE)
    for _ in range(2):  # OpenCV has a quick path for halving
        padded = cv2.resize(padded, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.boxFilter(padded, cv2.CV_32F, (3, 3)) * np.float32(scale)


def _share(mask: np.ndarray) -> np.ndarray:
    return _local_mean(mask.view(np.uint8) * np.uint8(255), 1 / 255)


class Stillness(NamedTuple):
    """Of a stream, at one of its frames."""

    sampled: np.ndarray
    usually_measured: np.ndarray
    still: np.ndarray
    """One boolean for each square: whether it is as in the frame before. Squares with few readings follow the camera."""

    @classmethod
    def at_first(cls, readings: Readings) -> "Stillness":
        sampled = _sampled(readings)
        measured = _share(sampled > 0)
        return cls(sampled, measured, np.zeros(measured.shape, bool))

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.still.take(squares(rows, columns, SQUARE, self.still.shape[1]))

    def at_next(self, readings: Readings) -> "Stillness":
        before, now = self.sampled, _sampled(readings)
        measured = now > 0
        both, change = measured & (before > 0), (now - before) / (now + 0.5)
        same = both & (np.abs(change) < JUMP)
        seen, support = _share(both), _share(same)
        drifts = (support >= LEAST_SAME) & (np.abs(_local_mean(change * same, 1)) > MOST_DRIFT * np.sqrt(support))
        quiet, judged = ~drifts & (seen - support <= MOST_JUMPED), seen >= LEAST_SAME
        camera_is_still = np.count_nonzero(quiet & judged) > LEAST_STILL * np.count_nonzero(judged)

        darkening = self.usually_measured - _share(measured)
        still = quiet & (cv2.dilate(darkening, None) <= MOST_DARKENED) & camera_is_still
        return Stillness(now, self.usually_measured - ADAPTING * darkening, still)
