"""Recent frames as evidence, with no camera poses.

Each camera's last output is remembered. Where nothing has moved, it is weighed against the model's new guess:

| The pixel's last output | Depth | Odds |
|---|---|---|
| agrees with a guess that is not too doubtful | moves a little towards it | the better of the two, until memory expires |
| is a reading in front of the guess | that reading, so that no obstacle is painted over | that reading's |
| is a reading behind it, whose surface still touches the pixel | that reading, so that outlines do not jump | that reading's |
| is anything else | the guess | the guess's, but it must be surer than usual to turn on |

Whatever results must pass the gate like any other fill.
"""

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from depth_inpaint_ros.core.fills import NO_FILLS, Fills, rows_and_columns
from depth_inpaint_ros.core.gate import Gate, likely
from depth_inpaint_ros.core.observation import CAMERA_RATE, Observation
from depth_inpaint_ros.core.readings import Readings
from depth_inpaint_ros.core.second_core import meanwhile
from depth_inpaint_ros.core.stillness import Stillness
from depth_inpaint_ros.models.correctness import surroundings

LIFETIME = 0.5
"""Seconds that evidence lasts. A longer gap between stamps starts afresh."""
KEPT_CAMERAS = 16
READING_CONFIDENCE = 0.98
AGREEMENT = 0.025
STEADYING = 0.3
"""How far a remembered depth moves towards the model's each frame."""
ENTRY, EXIT = 0.15, 5.0
"""Hysteresis, as factors on the doubt that `min_confidence` allows: for a blank pixel to become filled, and to stay so."""


class Kept(NamedTuple):
    """What is remembered of some pixels."""

    fills: Fills
    confirmed: np.ndarray
    """The time at which each was last read, or was sure enough by itself."""
    was_read: np.ndarray


def _farthest_touching(readings: Readings, index: np.ndarray) -> np.ndarray:
    """The metres of the farthest reading within two pixels of each."""
    around = surroundings(readings.units, *rows_and_columns(index, readings.units.shape[1]))
    return around.max(0) * np.float32(readings.unit)


class Memory:
    """Of one camera."""

    def __init__(self) -> None:
        self._readings: Readings | None = None
        self._stamp: float | None = None
        self._stillness: Stillness
        self._clock = 0.0
        self._kept = Kept(NO_FILLS, np.empty(0), np.empty(0, bool))
        self._slots = np.empty(0, np.int32)
        """For each pixel, 1 more than its position among the kept ones, or 0 if nothing is remembered of it."""

    def _afresh(self, new: Fills) -> Kept:
        return Kept(new, np.full(len(new.index), self._clock), np.zeros(len(new.index), bool))

    def _recall(self, index: np.ndarray, before: Readings, then: float) -> Kept:
        """The last frame's reading or kept fill at those pixels, with 0 m for a blank. `then` was its time."""
        slot, read = self._slots.take(index), before.units.take(index) * np.float32(before.unit)

        def kept(values: np.ndarray, of_a_reading: float) -> np.ndarray:
            return np.concatenate([np.full(1, of_a_reading, values.dtype), values]).take(slot)

        last, confirmed, was_read = self._kept
        fills = Fills(index, read + kept(last.metres, 0), kept(last.confidence, READING_CONFIDENCE), kept(last.risk, 0))
        return Kept(fills, kept(confirmed, then), kept(was_read, True))

    def _weigh(self, new: Fills, recalled: Kept, readings: Readings, min_confidence: float) -> Kept:
        """The module's table."""
        still = self._stillness.at(*rows_and_columns(new.index, readings.units.shape[1]))
        old, doubt, allowed = recalled.fills, 1 - new.confidence, 1 - min_confidence
        known = still & (old.metres > 0) & (self._clock - recalled.confirmed <= LIFETIME)
        same_surface, read = np.abs(old.metres - new.metres) < AGREEMENT * new.metres, known & recalled.was_read
        agrees = known & same_surface & (doubt <= EXIT * allowed)
        overrules = read & ~same_surface
        behind = np.flatnonzero(overrules & (old.metres > new.metres))
        overrules[behind] = old.metres.take(behind) < (1 + AGREEMENT) * _farthest_touching(readings, new.index.take(behind))
        turns_on = still & ~agrees & ~overrules

        pull = ~overrules - np.float32(1 - STEADYING) * agrees
        metres = old.metres + pull * (new.metres - old.metres)
        remembered = overrules | (agrees & (old.confidence > new.confidence))
        confidence, risk = np.where(remembered, old.confidence, new.confidence), np.where(remembered, old.risk, new.risk)
        if min_confidence:
            risk[turns_on & (doubt > ENTRY * allowed)] = 1
        unconfirmed = read | (remembered & ~likely(new.confidence, new.risk, min_confidence))
        confirmed = np.where(unconfirmed, recalled.confirmed, self._clock)
        return Kept(Fills(new.index, metres, confidence, risk), confirmed, read & (agrees | overrules))

    def steady(self, stamp: float | None, gate: Gate, propose: Callable[[], Fills]) -> Fills:
        """If `propose` fails, the memory stays as it was."""
        readings, before = gate.readings, self._readings
        elapsed = 1 / CAMERA_RATE if stamp is None or self._stamp is None else stamp - self._stamp
        if before is None or before.units.shape != readings.units.shape or not 0 <= elapsed <= LIFETIME:
            new = propose()
            self._stillness, self._slots = Stillness.at_first(readings), np.zeros(readings.units.size, np.int32)
            weighed = self._afresh(new)
        else:
            stillness = meanwhile(partial(self._stillness.at_next, readings))
            new = propose()
            self._stillness, then = stillness.result(), self._clock
            self._clock += max(elapsed, 1 / CAMERA_RATE)  # so that evidence also expires under repeated stamps
            if self._stillness.still.any():
                weighed = self._weigh(new, self._recall(new.index, before, then), readings, gate.min_confidence)
            else:
                weighed = self._afresh(new)
            self._slots[self._kept.fills.index] = 0
        admitted = gate.admits(weighed.fills)
        self._readings, self._stamp, self._kept = readings, stamp, weighed
        self._slots[new.index] = np.arange(1, len(new.index) + 1, dtype=np.int32) * (admitted | weighed.was_read)
        return weighed.fills.where(admitted)


class RecentFrames:
    """A memory for each of the last few cameras, told apart by frame id."""

    def __init__(self) -> None:
        self._lock, self._memory_of = threading.Lock(), lru_cache(KEPT_CAMERAS)(lambda frame_id: Memory())

    def steady(self, observation: Observation, gate: Gate, propose: Callable[[], Fills]) -> Fills:
        """The fills that the gate admits, once the proposed ones are weighed against the camera's last output."""
        with self._lock:
            return self._memory_of(observation.frame_id).steady(observation.stamp, gate, propose)
