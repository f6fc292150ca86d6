"""Outlines of flat things to put before a scene. Rooms and recordings have few that are thin, or have gaps."""

import cv2
import numpy as np

from depth_inpaint_ros.simulation.noise import Rng, log_uniform

WAY = np.linspace(-0.5, 0.5, 12)[:, None]
"""The points of a strand, as shares of its length."""


def _placed(rng: Rng, size: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A point of the image, and unit vectors along and across the strands."""
    angle = np.pi / 2 * rng.integers(4) + rng.normal() * rng.choice((0, 0.1, 1))
    along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    return np.array(size[::-1]) * rng.uniform(0.2, 0.8, 2), along, across


def _draw(image: np.ndarray, points: np.ndarray, width: float) -> None:
    cv2.polylines(image, [points.astype(np.int32)], False, 1, round(width))


def wires(rng: Rng, size: tuple[int, ...]) -> np.ndarray:
    """One, or a few side by side."""
    image, (start, along, across) = np.zeros(size, np.uint8), _placed(rng, size)
    width, length, bend = log_uniform(rng, 1, 14), log_uniform(rng, 40, 500), rng.normal() * rng.choice((0, 0.3))
    pitch = width + rng.uniform(3, 14)
    for number in range(rng.choice((1, 1, 2, 4, 6))):
        _draw(image, start + number * pitch * across + length * (WAY * along + bend * WAY**2 * across), width)
    return image > 0


def plate(rng: Rng, size: tuple[int, ...]) -> np.ndarray:
    """A solid thing, like a mug or a book. Without it, every hole in an added thing would be a gap through it."""
    image, (centre, along, across) = np.zeros(size, np.uint8), _placed(rng, size)
    half_length, half_width = (rng.uniform(35, 130) * direction for direction in (along, across))
    corners = centre + np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) @ np.stack([half_length, half_width])
    cv2.fillConvexPoly(image, corners.astype(np.int32), 1)
    _draw(image, corners[[0, 1, 2, 3, 0]], log_uniform(rng, 1, 60))
    return image > 0


def comb(rng: Rng, size: tuple[int, ...]) -> np.ndarray:
    """Teeth that are joined at one end, like fingers or legs, or at both, like a chair's back or a railing."""
    image, (centre, along, across) = np.zeros(size, np.uint8), _placed(rng, size)
    length, teeth = log_uniform(rng, 30, 260), round(log_uniform(rng, 1.6, 16))
    width, gap = (log_uniform(rng, least, 16 + 70 / teeth) for least in (2 + 12 / teeth, 5))
    pitch, spread, bend = width + gap, rng.choice((0, rng.random())), rng.normal() * rng.choice((0, 0.2))
    strands = []
    for number in np.arange(teeth) - (teeth - 1) / 2:
        sideways = number * pitch * (1 + spread * WAY) + length * bend * WAY**2
        strands.append(centre + length * WAY * along + sideways * across)
        _draw(image, strands[-1], width)
    for end in (0,) if rng.random() < 0.6 or teeth == 2 else (0, -1):
        first, last, outward = strands[0][end], strands[-1][end], np.sign(WAY[end]) * log_uniform(rng, 4, 150) * along
        corners = np.array([first, last, last + outward, first + outward])
        cv2.fillConvexPoly(image, corners.astype(np.int32), 1)
        _draw(image, corners[[0, 3, 2, 1]], width)
    return image > 0
