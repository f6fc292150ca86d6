"""Why depth cameras lose pixels, with random strengths, for training. Each cause gives True where a pixel is lost.

A network learns whatever a hole's shape gives away. So holes here depend on what they hide, as a sensor's do, and
each has a look-alike with other content: shadows beside dark flanks, range limits beside dark objects.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from depth_inpaint_ros.simulation.holes import in_shadow
from depth_inpaint_ros.simulation.noise import Rng, field, log_uniform
from depth_inpaint_ros.simulation.raycast import FACES
from depth_inpaint_ros.simulation.scenes import THINGS


@dataclass
class Sight:
    """What the causes act on."""

    metres: np.ndarray
    """0 where a real frame has no reading."""
    signal: np.ndarray
    """How much light comes back, on any rising scale."""
    surface: np.ndarray | None
    rng: Rng

    def noise(self, cell: float) -> np.ndarray:
        return field(self.rng, self.metres.shape, cell)

    def uniform(self, low: float, high: float) -> np.float32:
        return np.float32(self.rng.uniform(low, high))

    @cached_property
    def log(self) -> np.ndarray:
        return cv2.log(np.maximum(self.metres, 1e-3))

    @cached_property
    def step(self) -> np.ndarray:
        """The range of log depth among each pixel's measured neighbours. Real holes have no edge."""
        return cv2.dilate(self.log, None) - cv2.erode(np.where(self.metres > 0, self.log, np.float32(9)), None)

    def highest(self, values: np.ndarray, share: float) -> np.ndarray:
        """That share of the measured pixels."""
        sample = np.sort(values[::6, ::6][self.metres[::6, ::6] > 0])
        return values > (sample[int((1 - share) * (len(sample) - 1))] if len(sample) else np.inf)


def blobs(sight: Sight, most: float = 0.62) -> np.ndarray:
    """Holes that have nothing to do with the scene."""
    gains = {5: sight.uniform(0, 0.6), 14: sight.uniform(0.2, 1), 40: sight.uniform(0.1, 1.6)}
    bumps = sum((gain * sight.noise(cell) for cell, gain in gains.items()), np.zeros_like(sight.metres))
    return _ragged(sight.highest(bumps, sight.rng.uniform(0.02, most)), sight)


def speckle(sight: Sight) -> np.ndarray:
    """Lone pixels, small clumps, or the grid of gaps in depth that was registered to a larger image."""
    if sight.rng.random() < 0.75:
        return sight.noise(sight.rng.choice((1, 2.5))) > sight.uniform(-0.7, 2)
    lost, pitch = np.ones(sight.metres.shape, bool), int(sight.rng.choice((2, 2, 3)))
    lost[::pitch, ::pitch] = False
    return lost


def outlines(sight: Sight) -> np.ndarray:
    """A time-of-flight camera drops the pixels that straddle an edge."""
    dropped = (sight.step > sight.uniform(0.025, 0.15)) & (sight.noise(14) > sight.uniform(-4, 0.5))
    side = int(sight.rng.choice((1, 1, 2)))
    return cv2.dilate(dropped.view(np.uint8), np.ones((side, side), np.uint8)) > 0


def _distance_to(edges: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~edges).view(np.uint8), cv2.DIST_L2, 5)


def rims(sight: Sight) -> np.ndarray:
    """Uneven bands on both sides of edges."""
    distance = _distance_to(sight.step > sight.uniform(0.03, 0.08))
    unevenness = sight.uniform(0.2, 0.65) * (sight.noise(20) + sight.uniform(0, 0.4) * sight.noise(5))
    return _ragged(distance < sight.uniform(1.5, 8) * (1 + unevenness), sight)


def fringes(sight: Sight) -> np.ndarray:
    """A stereo camera's window straddles an edge. It fails in patches, which lie now on this side and now on that."""
    distance = _distance_to((sight.step > sight.uniform(0.03, 0.1)) & (sight.noise(40) > sight.uniform(-1.5, 0.7)))
    farther = np.tanh(40 * (sight.log - cv2.blur(sight.log, (21, 21))))
    lean = np.tanh(sight.uniform(-0.5, 1) + sight.noise(80)) * farther
    return _ragged(distance < sight.uniform(2, 9) * (1 + lean + 0.3 * sight.noise(14)), sight, share=0.9)


def grazing(sight: Sight) -> np.ndarray:
    """Surfaces seen nearly edge-on, such as a shelf's top or the sides of round things, return too little."""
    off_edges = (sight.metres > 0) & (sight.step < sight.uniform(0.04, 0.12))
    smooth = cv2.blur(cv2.medianBlur(sight.step * off_edges, 5), (5, 5))
    lost = sight.highest(smooth * (1 + 0.15 * sight.noise(14).clip(-3, 3)), log_uniform(sight.rng, 0.02, 0.15))
    return _ragged(lost, sight, share=0.7)


def far(sight: Sight, most: float = 0.8) -> np.ndarray:
    """The end of the range, with a speckled border."""
    border = sight.uniform(0, 0.035) * sight.noise(sight.rng.choice((1, 2.5, 2.5))) + sight.uniform(0, 0.05) * sight.noise(40)
    return sight.highest(sight.log + border, sight.rng.uniform(0.05, most))


def shadows(sight: Sight) -> np.ndarray:
    """The background that an emitter or a second camera cannot see."""
    turns = int(sight.rng.integers(4))
    metres = np.ascontiguousarray(np.rot90(sight.metres, turns))
    typical = np.float32(metres.sum() / max(np.count_nonzero(metres), 1))
    disparity = np.float32(log_uniform(sight.rng, 6, 40)) * typical / np.maximum(metres, 0.1)
    lost = in_shadow(np.where(metres > 0, disparity, -np.inf))
    return _ragged(np.ascontiguousarray(np.rot90(lost, -turns)), sight, share=0.35)


def gaps(sight: Sight) -> np.ndarray:
    """Whatever shows through a narrow gap, as between fingers. Sometimes the farther background is out of range as well."""
    square = np.ones((2 * int(sight.rng.integers(5, 22)) + 1,) * 2, np.uint8)
    log = np.where(sight.metres > 0, sight.log, np.float32(9))
    lost = cv2.morphologyEx(log, cv2.MORPH_TOPHAT, square) > sight.uniform(0.1, 0.2)
    if sight.rng.random() < 0.5:
        lost |= outlines(sight)
    return _ragged(lost | far(sight, most=0.95) if sight.rng.random() < 0.4 else lost, sight, share=0.15)


def flanks(sight: Sight) -> np.ndarray:
    """One side of whatever stands in front."""
    rng = sight.rng
    angle = np.pi / 2 * (rng.integers(4) + (rng.random() < 0.3) * rng.random())
    width = rng.uniform(3, rng.choice((12, 12, 28, 28, 36, 60)))
    move = np.array([[1, 0, round(width * np.cos(angle))], [0, 1, round(width * np.sin(angle))]], float)
    beside = cv2.warpAffine(sight.log, move, sight.log.shape[::-1], flags=cv2.INTER_NEAREST, borderValue=-9)
    return _ragged((beside - sight.log > sight.uniform(0.15, 0.4)) & (sight.noise(80) > sight.uniform(-9, 0)), sight)


def rings(sight: Sight) -> np.ndarray:
    """All sides of whatever stands well in front, as when a dark round thing turns away from the light."""
    width = round(log_uniform(sight.rng, 3, 24))
    around = cv2.dilate(sight.log, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * width + 1,) * 2))
    return _ragged((around - sight.log > sight.uniform(0.25, 0.5)) & (sight.noise(80) > sight.uniform(-9, -0.5)), sight)


def _ragged(lost: np.ndarray, sight: Sight, share: float = 0.25) -> np.ndarray:
    """That `share` of the time, with the frayed or lobed border of a stereo camera's holes."""
    if sight.rng.random() >= share:
        return lost
    side, fraying = int(sight.rng.choice((5, 5, 7, 9))), sight.uniform(0.1, 0.25)
    level = 0.35 + fraying * sight.noise(5) + sight.uniform(0, 0.1) * sight.noise(2.5)
    return cv2.blur(lost.astype(np.float32), (side, side)) > level.clip(0.03, 0.9)


def weak(sight: Sight) -> np.ndarray:
    """Too little light comes back."""
    signal = cv2.log(sight.signal + 1) + sight.uniform(0, 0.18) * sight.noise(sight.rng.choice((1, 2.5)))
    return sight.highest(-signal, sight.rng.uniform(0.03, 0.35))


def glare(sight: Sight) -> np.ndarray:
    """Too much light comes back from near things, but not from their prints or from sides that turn away."""
    prints = sight.uniform(0, 0.5) * np.tanh(3 * sight.noise(int(sight.rng.choice((5, 14, 20)))))
    sides = cv2.blur(sight.step.clip(0, 0.05), (15, 15)) * sight.uniform(0, 200)
    lost = sight.highest(cv2.log(sight.signal + 1) - sight.log + prints - sides, sight.rng.uniform(0.02, 0.25))
    return lost & (_distance_to(sight.step > 0.1) > sight.uniform(2, 14) + 1.5 * sight.noise(2.5))


def spots(sight: Sight) -> np.ndarray:
    """A few lone holes of any outline, as a print, a stain or a highlight makes."""
    rng, lost = sight.rng, np.zeros(sight.metres.shape, np.uint8)
    for _ in range(round(log_uniform(rng, 1, 12))):
        size = log_uniform(rng, 3, 60)
        centre, sides = (rng.uniform(0, 1, 2) * lost.shape).tolist(), (size, size * log_uniform(rng, 0.4, 1))
        box = (centre, sides, rng.choice((0, 90, rng.uniform(0, 180))))
        if rng.random() < 0.5:
            cv2.ellipse(lost, box, 1, -1)
        else:
            cv2.fillConvexPoly(lost, cv2.boxPoints(box).astype(np.int32), 1)
    return _ragged(lost > 0, sight)


def dark(sight: Sight) -> np.ndarray:
    """Things and faces that swallow the light, in patches or all over. A real frame has no ids to tell them by."""
    rng = sight.rng
    if sight.surface is None:
        return spots(sight)
    things = rng.random((THINGS, 1)) < rng.uniform(0.1, 0.6)
    lost = things | (rng.random((THINGS, FACES)) < rng.uniform(0, 0.15))
    lost[0] = False  # the room itself
    patches = sight.uniform(0, 0.5) * sight.noise(5) + sight.noise(40) > sight.uniform(-1.2, 0.8)
    return lost.take(sight.surface) & patches


def unlit(sight: Sight) -> np.ndarray:
    """A border beyond a straight line, or a strip along one side of the image."""
    strip = sight.rng.random() < 0.5
    angle = np.pi / 2 * (sight.rng.integers(4) + (not strip) * sight.rng.random())
    start = sight.uniform(sight.rng.choice((0.6, 0.9)), 0.99) if strip else sight.uniform(0.6, 1.05)
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) for side in sight.metres.shape)
    return np.float32(np.sin(angle)) * down[:, None] + np.float32(np.cos(angle)) * across > start
