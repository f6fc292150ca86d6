"""The scenes to train on: generated rooms, and the frames of recordings."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.recordings.opening import open_recording
from depth_inpaint_ros.simulation.guides import painted
from depth_inpaint_ros.simulation.noise import Rng, log_uniform
from depth_inpaint_ros.simulation.scenes import random_view
from depth_inpaint_ros.simulation.sensor import Scene
from depth_inpaint_ros.training.recipe import Recipe

VALIDATION_SHARE = 0.125
VALIDATION_SEEDS = range(10**6, 10**6 + 24)
MOST_FRAMES, MOST_SIDE = 2000, 1280
"""Longer recordings are thinned, and larger frames shrunk, which bounds the memory."""
FIRST_ROOMS = 16
"""Training starts with this many rooms and gains one with each step, so that it need not wait for them all."""
TURNED_SHARE, ZOOMED_SHARE = 0.15, 0.6
"""Of crops. Only real frames are zoomed: they are few, and a long run would learn them by heart."""


@dataclass(frozen=True)
class Still:
    """A scene as it is stored."""

    millimetres: np.ndarray
    guide: np.ndarray | None
    surface: np.ndarray | None = None

    def crop(self, rng: Rng, side: int, whole: bool) -> Scene:
        """A random square, mirrored half the time and sometimes turned. `whole` squeezes all of the frame into it."""
        size = self.millimetres.shape
        if whole:
            axes = [np.arange(side) * length // side for length in size]
        else:
            step = float(rng.integers(1, 3)) if min(size) >= 1.8 * side else 1.0
            if self.surface is None and rng.random() < ZOOMED_SHARE:
                step *= log_uniform(rng, 0.65, 1.25)
            axes = [np.arange(0, length - 0.5, step).astype(int) for length in size]
            axes = [np.pad(axis, (0, max(side - len(axis), 0)), "symmetric") for axis in axes]
            axes = [axis[rng.integers(len(axis) - side + 1) :][:side] for axis in axes]
        columns = axes[1][::-1] if rng.random() < 0.5 else axes[1]
        turns = int(rng.integers(4)) if rng.random() < TURNED_SHARE else 0

        def cut(image: np.ndarray) -> np.ndarray:
            return np.ascontiguousarray(np.rot90(image.take(axes[0], 0).take(columns, 1), turns))

        metres = cut(self.millimetres) * np.float32(1e-3)
        guide, surface = (None if image is None else cut(image) for image in (self.guide, self.surface))
        infrared = guide is not None and guide.dtype == np.uint16
        return Scene(metres, None if infrared else guide, surface, guide if infrared else None)


def room(seed: int, side: int) -> Still:
    metres, surface = random_view(seed, side, side)
    return Still(np.rint(1000 * metres).astype(np.uint16), painted(np.random.default_rng(seed), metres, surface), surface)


@dataclass(frozen=True)
class Corpus:
    seeds: range
    """Of its rooms."""
    side: int
    recordings: list[list[Still]]
    real_share: float
    rooms: dict[int, Still] = field(default_factory=dict)

    def draw(self, rng: Rng, step: int) -> Still:
        """Each recording is as likely as the others."""
        if self.recordings and (not self.seeds or rng.random() < self.real_share):
            stills = self.recordings[rng.integers(len(self.recordings))]
            return stills[rng.integers(len(stills))]
        seed = self.seeds[rng.integers(min(FIRST_ROOMS + step, len(self.seeds)))]
        if seed not in self.rooms:
            self.rooms[seed] = room(seed, self.side)
        return self.rooms[seed]


def _stored_guide(guide: np.ndarray) -> np.ndarray:
    """uint16 infrared, or uint8 RGB."""
    if guide.dtype == np.uint8:
        guide = np.dstack([guide] * 3) if guide.ndim == 2 else guide[..., :3]
    return guide.copy()


def _read(path: Path, guide: str, recipe: Recipe) -> list[Still]:
    recording = open_recording(path, recipe.topic, recipe.depth_scale, recursive=True, guide=guide)
    print(f"Reading {path}", flush=True)
    stills, every = [], 1
    for number, frame in enumerate(recording):
        if number % every:
            continue
        step = -(-max(frame.stored.shape) // MOST_SIDE)
        millimetres = frame.millimetres[::step, ::step]
        millimetres = millimetres * (millimetres <= 1000 * recipe.max_depth)
        if np.count_nonzero(millimetres) > 0.2 * millimetres.size:
            stills.append(Still(millimetres, None if frame.guide is None else _stored_guide(frame.guide[::step, ::step])))
        if len(stills) > MOST_FRAMES:
            stills, every = stills[::2], 2 * every
    if len(stills) < 2:
        raise InpaintError(f"{path} needs two frames or more with readings within {recipe.max_depth} m; is depth_scale right?")
    return stills


def load_corpora(recipe: Recipe) -> tuple[Corpus, Corpus]:
    """For training, and for validation. Each recording's last frames validate, since neighbours look alike."""
    guides = recipe.guide if len(recipe.guide) > 1 else (recipe.guide or [""]) * len(recipe.data)
    sources = list(zip(recipe.data, guides, strict=True))
    read = {source: _read(*source, recipe) for source in dict.fromkeys(sources)}
    training, validation = [], []
    for stills in (read[source] for source in sources):
        held = max(round(VALIDATION_SHARE * len(stills)), 1)
        training.append(stills[:-held])
        validation.append(stills[-held:])
    return (
        Corpus(range(recipe.rooms), recipe.crop, training, recipe.real_share),
        Corpus(VALIDATION_SEEDS[: recipe.rooms], recipe.crop, validation, 1.0),
    )
