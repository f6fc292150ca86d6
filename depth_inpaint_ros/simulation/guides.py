"""Colour and infrared images to train with, and the ways in which a guide goes bad."""

import cv2
import numpy as np

from depth_inpaint_ros.simulation.noise import Rng, field, log_uniform
from depth_inpaint_ros.simulation.raycast import FACES
from depth_inpaint_ros.simulation.scenes import THINGS

SATURATED = 65535
FOCAL = 450
"""A typical focal length in pixels, for telling a surface's angle from its slope."""


def _slopes(metres: np.ndarray) -> list[np.ndarray]:
    """The tangents of each surface's angles to the image plane."""
    log = cv2.log(metres)
    return [cv2.Sobel(log, cv2.CV_32F, *order, scale=FOCAL / 8).clip(-4.5, 4.5) for order in ((1, 0), (0, 1))]


def painted(rng: Rng, metres: np.ndarray, surface: np.ndarray) -> np.ndarray:
    """uint8 RGB of a generated room: a colour for each thing, with textures, prints and shading that follow no outline."""
    lightness = rng.normal(size=(THINGS, 1, 1)) * rng.uniform(0.2, 0.7)
    hue = rng.normal(size=(THINGS, 1, 3)) * rng.exponential(0.15, (THINGS, 1, 1))
    faces = rng.normal(size=(THINGS, FACES, 1)) * rng.exponential(0.15, (THINGS, 1, 1))
    log = (lightness + hue + faces).astype(np.float32).reshape(-1, 3).take(surface, 0)
    thing = surface // FACES
    for cell in (2.5, 5, 14):
        strength = (rng.exponential(0.25, THINGS) * (rng.random(THINGS) < 0.25)).astype(np.float32)
        pattern = strength.take(thing) * np.tanh(field(rng, metres.shape, cell) * float(rng.choice((1, 8))))
        log += pattern[..., None] * (1 + 0.3 * rng.standard_normal(3, np.float32))
    for _ in range(rng.integers(4, 25)):
        row, column = (int(rng.integers(side)) for side in metres.shape)
        sides, angle = [log_uniform(rng, 2, 120) for _ in range(2)], rng.normal() * rng.choice((3, 40))
        corners = cv2.boxPoints(((column, row), sides, angle)).astype(np.int32)
        patch = cv2.fillConvexPoly(np.zeros(metres.shape, np.uint8), corners, 1) & (surface == surface[row, column])
        log.reshape(-1, 3)[np.flatnonzero(patch)] += 0.5 * rng.normal() + 0.2 * rng.normal(size=3)

    across, down = _slopes(metres)
    light = 0.2 * rng.standard_normal(3, np.float32)
    shade = (light[0] * across + light[1] * down + light[2]) / np.sqrt(1 + across**2 + down**2)
    shade += 0.15 * field(rng, metres.shape, 80)
    return cv2.convertScaleAbs(np.exp(log + shade[..., None]), alpha=100)


def shifted(image: np.ndarray, rng: Rng, pixels: float) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi)
    move = np.array([[1, 0, round(pixels * np.cos(angle))], [0, 1, round(pixels * np.sin(angle))]], float)
    return cv2.warpAffine(image, move, image.shape[1::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def _with_noise(image: np.ndarray, rng: Rng, sigma: float) -> np.ndarray:
    noise = cv2.merge([field(rng, image.shape, 1) for _ in range(3)])
    return cv2.addWeighted(image, 1, noise, sigma, 0, dtype=cv2.CV_8U)


def photographed(colour: np.ndarray, rng: Rng, generated: bool) -> np.ndarray:
    """Another exposure and palette. A generated image is also blurred, noisy and a few pixels off, as real ones are."""
    if generated:
        colour = cv2.GaussianBlur(colour, (0, 0), rng.uniform(0.3, 1.3))
        colour = _with_noise(shifted(colour, rng, int(rng.choice((0, 0, 1, 2, 4)))), rng, rng.uniform(0, 3))
    mixing = np.full((3, 3), 1 / 3) if rng.random() < 0.05 else np.eye(3)[rng.permutation(3)]
    return cv2.transform(colour, mixing * log_uniform(rng, 0.6, 1.3))


def infrared_signal(colour: np.ndarray, metres: np.ndarray, rng: Rng) -> np.ndarray:
    """The light that a time-of-flight camera gets back: it falls with distance and angle, and glares on surfaces that face it."""
    metres = np.where(metres > 0, metres, np.float32(rng.uniform(3, 10)))
    albedo = cv2.pow((colour[..., rng.integers(3)] + np.float32(12)) / 128, rng.uniform(0.4, 2))
    across, down = _slopes(cv2.blur(metres, (3, 3)))
    facing = 1 / np.sqrt(1 + across**2 + down**2)
    glare = 1 + np.float32(rng.choice((0, 3, 10))) * cv2.pow(facing, 32) * (field(rng, metres.shape, 80) > 0.5)
    emitter = np.float32(log_uniform(rng, 700, 20000)) * np.exp(0.2 * field(rng, metres.shape, 80))
    return emitter * albedo * facing * glare / metres**2


def infrared_image(signal: np.ndarray, rng: Rng) -> np.ndarray:
    """uint16, with the lens's blur, stray light, shot noise and saturation."""
    sharp = cv2.GaussianBlur(signal, (3, 3), rng.uniform(0.3, 0.8))
    light = sharp + np.float32(rng.uniform(0, 0.04)) * cv2.blur(signal, (15, 15))
    noise = field(rng, signal.shape, 1) * np.sqrt(0.2 * light + 4) * np.float32(log_uniform(rng, 0.5, 3))
    return (light + noise).clip(0, SATURATED).astype(np.uint16)


def spoiled(guide: np.ndarray, rng: Rng) -> np.ndarray:
    """A guide that is badly aligned or stale, is of something else, or drowns in noise."""
    fault = rng.random()
    if fault < 0.6:
        return shifted(guide, rng, rng.uniform(6, 12) if fault < 0.45 else rng.uniform(12, 40))
    if fault < 0.8:
        return np.ascontiguousarray(guide[::-1, ::-1])
    if guide.dtype == np.uint8:
        return _with_noise(guide, rng, log_uniform(rng, 15, 150))
    noise = field(rng, guide.shape, 1) * np.float32(np.median(guide[::8, ::8]) * log_uniform(rng, 0.3, 10))
    return (guide + noise).clip(0, SATURATED).astype(np.uint16)
