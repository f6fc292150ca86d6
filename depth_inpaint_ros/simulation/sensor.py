"""Turns a scene with known depth into what some camera would deliver of it: noise, holes, false readings and a guide."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from depth_inpaint_ros.core.depth import to_uint16
from depth_inpaint_ros.core.observation import Observation
from depth_inpaint_ros.simulation import causes, flat_things, guides
from depth_inpaint_ros.simulation.noise import Rng, log_uniform


class Cause(NamedTuple):
    lose: Callable[[causes.Sight], np.ndarray]
    share: float
    """Of frames in which it is the main cause."""


CAUSES = {
    "blobs": Cause(causes.blobs, 0.175),
    "rims": Cause(causes.rims, 0.11),
    "fringes": Cause(causes.fringes, 0.045),
    "grazing": Cause(causes.grazing, 0.04),
    "far": Cause(causes.far, 0.08),
    "shadows": Cause(causes.shadows, 0.105),
    "gaps": Cause(causes.gaps, 0.035),
    "flanks": Cause(causes.flanks, 0.095),
    "rings": Cause(causes.rings, 0.015),
    "weak": Cause(causes.weak, 0.11),
    "glare": Cause(causes.glare, 0.08),
    "dark": Cause(causes.dark, 0.035),
    "spots": Cause(causes.spots, 0.035),
    "speckle": Cause(causes.speckle, 0.02),
    "outlines": Cause(causes.outlines, 0.02),
}
STEREO = (causes.shadows, causes.fringes, causes.grazing)
"""A stereo or structured-light camera has these together."""
GUIDED_SHARE, INFRARED_SHARE, SPOILED_SHARE = 0.55, 0.3, 0.1
"""Of frames that have a guide; of guides that are infrared; and of guides that mislead."""
UNLIT_SIDES = (0.68, 0.18, 0.08, 0.06)
"""How often none, one, two or three sides of a frame are unlit."""
THINGS = (flat_things.wires, flat_things.comb, flat_things.plate)
USUAL_THING_SHARES = (0.07, 0.02, 0.03)
THING_SHARES = {
    "dark": (0.6, 0, 0),
    "flanks": (0.12, 0, 0),
    "rings": (0, 0, 0.6),
    "far": (0.2, 0.2, 0),
    "gaps": (0.1, 0.8, 0),
    "glare": (0, 0.05, 0.55),
}
"""How often each of the `THINGS` is added, for the causes that can swallow them, their gaps or their faces."""


@dataclass(frozen=True)
class Scene:
    metres: np.ndarray
    """float32, with 0 where a real frame has no reading."""
    colour: np.ndarray | None
    """uint8 RGB."""
    surface: np.ndarray | None = None
    """The ids of a generated room's surfaces. Real frames have none."""
    infrared: np.ndarray | None = None
    """A real camera's own."""


@dataclass(frozen=True)
class Capture:
    observation: Observation
    truth: np.ndarray
    """Metres, with 0 where they are unknown."""
    cause: str
    caused: np.ndarray
    """The holes of that main cause. Others lie among them."""

    def mirrored(self) -> "Capture":
        seen = self.observation
        guide = None if seen.guide is None else cv2.flip(seen.guide, 1)
        return Capture(Observation(cv2.flip(seen.depth, 1), guide=guide), self.truth[:, ::-1], self.cause, self.caused[:, ::-1])


def _with_thing(scene: Scene, where: np.ndarray, rng: Rng) -> tuple[Scene, np.ndarray]:
    """Puts a flat thing of that outline before the scene, and says where it is."""
    behind = scene.metres[where]
    if not behind.any():
        return scene, np.zeros_like(where)
    down, across = (np.linspace(0, rng.normal() * rng.choice((0, 0.15)), side, dtype=np.float32) for side in where.shape)
    slanted = np.exp(down[:, None] + across)
    front = behind[behind > 0].min() * rng.uniform(0.3, 0.85) / slanted[where].max()
    metres = np.where(where, np.float32(front) * slanted, scene.metres)
    colour = scene.colour
    if colour is not None:
        colour = colour.copy()
        colour[where] = (log_uniform(rng, 10, 200) * rng.uniform(0.7, 1.2, 3)).astype(np.uint8)
    return replace(scene, metres=metres, colour=colour), where


def _measured(sight: causes.Sight) -> np.ndarray:
    """Range noise or a stereo camera's steps, and on some outlines pixels that blend the two surfaces."""
    rng, metres = sight.rng, sight.metres
    if rng.random() < 0.4:
        blended = (sight.noise(14) > sight.uniform(-1.5, 1.5)) * (0.7 + 0.3 * sight.noise(1)).clip(0, 1)
        metres = metres + blended * (cv2.blur(metres, (2, 2)) - metres)
    metres = metres + sight.noise(int(rng.choice((1, 1, 5)))) * np.float32(rng.random() ** 2) * (0.002 + 0.0008 * metres**2)
    if rng.random() < 0.2:
        steps = np.float32(log_uniform(rng, 300, 900))
        metres = steps / np.rint(steps / metres)
    return metres


def _with_strays(metres: np.ndarray, sight: causes.Sight) -> np.ndarray:
    """Small clumps of false readings inside holes, from just before the lens to far beyond the room."""
    clumps = sight.noise(1) + 0.7 * sight.noise(5) + sight.noise(20) > sight.uniform(3.8, 5.2)
    false = np.float32(log_uniform(sight.rng, 0.04, 20)) * np.exp(sight.uniform(0, 0.6) * sight.noise(40))
    return np.where(clumps & (metres == 0), false, metres)


def drawn_cause(rng: Rng, factors: dict[str, float]) -> str:
    """By the causes' shares, of which some are scaled by `factors`."""
    shares = np.array([cause.share * factors.get(name, 1) for name, cause in CAUSES.items()])
    return str(rng.choice(list(CAUSES), p=shares / shares.sum()))


def capture(scene: Scene, rng: Rng, cause: str = "", guided: bool | None = None) -> Capture:
    """The `cause` of most holes, and whether there is a guide, are drawn unless given."""
    cause = cause or drawn_cause(rng, {})
    guided = rng.random() < GUIDED_SHARE if guided is None else guided
    generated, added = scene.surface is not None, None
    thing = np.cumsum(THING_SHARES.get(cause, USUAL_THING_SHARES)).searchsorted(rng.random(), "right")
    if scene.infrared is None and thing < len(THINGS):
        scene, added = _with_thing(scene, THINGS[thing](rng, scene.metres.shape), rng)
    truth = scene.metres * np.float32(log_uniform(rng, 0.5, 1.6))

    infrared = scene.colour is not None and guided and rng.random() < INFRARED_SHARE
    if scene.infrared is not None:
        signal = scene.infrared.astype(np.float32)
    elif scene.colour is not None and infrared:
        signal = guides.infrared_signal(scene.colour, truth, rng)
    else:
        brightness = 100 if scene.colour is None else cv2.cvtColor(scene.colour, cv2.COLOR_RGB2GRAY)
        signal = 100 * (brightness + np.float32(5)) / np.maximum(truth, 0.1) ** 2
    sight = causes.Sight(truth, signal, scene.surface, rng)

    caused = CAUSES[cause].lose(sight)
    if added is not None and cause == "dark":
        caused = caused | (added & (sight.noise(int(rng.choice((40, 80)))) > sight.uniform(-0.8, 0.4)))
    lost = caused | (sight.noise(1) > sight.uniform(2.2, 6))
    if generated and rng.random() < 0.45:
        lost |= causes.outlines(sight)
    if CAUSES[cause].lose in STEREO and rng.random() < 0.4:
        lost |= STEREO[rng.integers(len(STEREO))](sight)
    if rng.random() < 0.25:
        lost |= causes.spots(sight)
    if rng.random() < 0.1:
        lost |= causes.blobs(sight, most=0.15)
    if rng.random() < 0.05:
        lost |= causes.far(sight, most=0.4)
    outside = np.zeros_like(lost)
    for _ in range(rng.choice(4, p=UNLIT_SIDES)):
        outside |= causes.unlit(sight)

    guide = scene.infrared if guided else None
    if infrared:
        if cause == "shadows" and rng.random() < 0.6:  # an emitter's shadow is dark, and a second camera's is not
            signal = np.where(caused, signal * sight.uniform(0, 0.4), signal)
        if cause == "glare":
            signal = np.where(caused, np.float32(4 * guides.SATURATED), signal)
        guide = guides.infrared_image(signal * ~outside, rng)
    elif guided and scene.colour is not None:
        guide = guides.photographed(scene.colour, rng, generated)
    if guide is not None and rng.random() < SPOILED_SHARE:
        guide = guides.spoiled(guide, rng)

    seen = (_measured(sight) if generated else truth) * ~(lost | outside)
    if rng.random() < 0.25:
        seen = _with_strays(seen, sight)
    return Capture(Observation(to_uint16(seen, 1000), guide=guide), truth, cause, caused)
