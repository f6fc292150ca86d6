"""The library's entry point."""

from collections.abc import Callable
from copy import copy
from dataclasses import fields, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from depth_inpaint_ros.core import proposals
from depth_inpaint_ros.core.depth import checked, holes_of
from depth_inpaint_ros.core.despeckling import despeckled
from depth_inpaint_ros.core.fills import NO_FILLS, Fills
from depth_inpaint_ros.core.gate import Gate
from depth_inpaint_ros.core.guide_evidence import Fit, fit_of
from depth_inpaint_ros.core.hole_map import HoleMap
from depth_inpaint_ros.core.lit_area import lit_area
from depth_inpaint_ros.core.observation import Observation, checked_guide
from depth_inpaint_ros.core.readings import Readings
from depth_inpaint_ros.core.result import Result
from depth_inpaint_ros.core.settings import Settings
from depth_inpaint_ros.core.temporal import RecentFrames
from depth_inpaint_ros.core.triage import triaged
from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.models.inputs import Layout, stride_for
from depth_inpaint_ros.models.registry import FINE, Architecture
from depth_inpaint_ros.models.weights import read_weights, weights_path
from depth_inpaint_ros.runtimes.engine import Engine
from depth_inpaint_ros.runtimes.runtime import Session

Answer = TypeVar("Answer")


def _changed(settings: Settings, changes: dict[str, Any]) -> Settings:
    names = [setting.name for setting in fields(Settings)]
    if unknown := [name for name in changes if name not in names]:
        raise InpaintError(f"unknown setting {unknown[0]!r}; choose from {', '.join(names)}")
    return replace(settings, **changes)


def layout_for(architecture: Architecture, settings: Settings, height: int, width: int, guided: bool) -> Layout:
    """`fill="all"` is for accuracy, not speed, so there the network sees more detail."""
    fine = settings.fill == "all" or settings.weights in FINE
    return Layout(height, width, architecture.stride or stride_for(height, width, fine), guided)


def _rehearse(session: Session) -> None:
    session.survey()
    session.choose(*np.zeros((2, 1), np.int32))


def _no_delta(depth: np.ndarray, holes: np.ndarray) -> np.ndarray:
    return np.zeros(depth.shape, np.uint16)


class Inpainter:
    """Fills the holes in depth images. Takes the fields of `Settings` as keywords.

    >>> result = Inpainter(model="fast")(depth, guide=infrared)
    >>> result.depth, result.validity, result.confidence, result.delta
    """

    _EAGER = False

    def __init__(self, model: str = Settings.model, **settings: Any) -> None:
        self.settings = _changed(Settings(model), settings)
        weights = read_weights(weights_path(model, self.settings.weights))
        self.architecture = weights.architecture
        self._engine, self._recent = Engine(weights, self.settings.device, self._EAGER), RecentFrames()
        self._expects_guides = False

    @staticmethod
    def eager(**settings: Any) -> "Inpainter":
        """The same model in plain float32 PyTorch."""
        return _EagerInpainter(**settings)

    @property
    def device(self) -> str:
        return self._engine.device

    @property
    def fallback(self) -> str:
        """Why a GPU that is there goes unused, if it does."""
        return self._engine.fallback

    @property
    def compile_seconds(self) -> float:
        """The time spent so far on compiling for new sizes."""
        return self._engine.compile_seconds

    def with_settings(self, **changes: Any) -> "Inpainter":
        """Another inpainter, with no memory of past frames. It shares the loaded model if that stays the same."""
        settings = _changed(self.settings, changes)
        if any(getattr(settings, name) != getattr(self.settings, name) for name in ("model", "weights", "device")):
            return type(self)(**vars(settings))
        other = copy(self)
        other.settings, other._recent = settings, RecentFrames()
        return other

    def warm_up(self, height: int, width: int, guided: bool = False) -> None:
        """Compiles for a size now, so that its first frame is not late.

        With `guided`, frames that lack a guide will run the same compiled code, on a black one. So none waits for more.
        """
        self._expects_guides = guided
        self._engine.run(self._layout(height, width, guided), _rehearse)

    def __call__(
        self, depth: np.ndarray, stamp: float | None = None, frame_id: str = "", guide: np.ndarray | None = None
    ) -> Result:
        """Fills a (height, width) array of uint16 millimetres or float32 metres.

        A `stamp` in seconds marks it as part of a stream, which turns `temporal="auto"` on. A `guide` has the depth's
        own pixels: uint16 infrared, or uint8 grey, RGB or RGBA.
        """
        return self.fill(Observation(depth, stamp, frame_id, guide))

    def fill(self, observation: Observation) -> Result:
        depth, settings = checked(observation.depth), self.settings
        guide = None if observation.guide is None else checked_guide(observation.guide, depth.shape)
        readings = Readings.of(depth)
        holes = HoleMap(readings, settings)
        for_model, for_gate = self._guides(readings, guide)
        gate = Gate(holes, self.architecture.rated, for_gate)
        propose = partial(self._propose, for_model, gate)
        if settings.temporal == "on" or (settings.temporal == "auto" and observation.stamp is not None):
            fills = self._recent.steady(observation, gate, propose)
        else:
            fills = propose()
            fills = fills.where(gate.admits(fills))
        return Result(depth, readings.holes, holes.lit, fills, self._delta, settings.cloud_step)

    def unfilled(self, depth: np.ndarray) -> Result:
        """The result of filling nothing. It needs no working model."""
        depth = checked(depth)
        holes = holes_of(depth)
        return Result(depth, holes, lit_area(self.settings.fov, holes), NO_FILLS, _no_delta, self.settings.cloud_step)

    def _guides(self, readings: Readings, guide: np.ndarray | None) -> tuple[np.ndarray | None, np.ndarray | None]:
        """What the model and the gate get of a guide. Black counts as none, and runs the code that is already compiled."""
        if guide is None or self.settings.fill == "all" or not self.architecture.sees_guides:
            return guide, None
        fit = fit_of(readings.units, guide)
        return np.zeros_like(guide) if fit is Fit.WRONG else guide, guide if fit is Fit.PROVEN else None

    def _layout(self, height: int, width: int, guided: bool) -> Layout:
        return layout_for(self.architecture, self.settings, height, width, guided)

    def _run(self, readings: Readings, guide: np.ndarray | None, work: Callable[[Session], Answer]) -> Answer:
        def on_this_frame(session: Session) -> Answer:
            session.inputs.write(readings.units, readings.unit, guide)
            return work(session)

        height, width = readings.units.shape
        return self._engine.run(self._layout(height, width, guide is not None or self._expects_guides), on_this_frame)

    def _propose(self, guide: np.ndarray | None, gate: Gate) -> Fills:
        readings = gate.readings
        if not gate.holes.has_work:
            return NO_FILLS
        if self.settings.fill == "confident" and self.architecture.triage:
            return self._run(readings, guide, partial(triaged, gate=gate, rates_outlines=self.architecture.rates_outlines))
        if self.settings.fill == "confident":
            return self._run(readings, guide, partial(proposals.safest, holes=gate.holes))
        fills = self._run(readings, guide, partial(proposals.likeliest, holes=gate.holes))
        return despeckled(fills, readings) if self.architecture.despeckles else fills

    def _delta(self, depth: np.ndarray, holes: np.ndarray) -> np.ndarray:
        """Surveys the frame again, so that frames whose delta nobody reads pay nothing for it."""
        readings = Readings.of(np.where(holes, depth.dtype.type(0), depth))
        estimate = self._run(readings, None, lambda session: proposals.enlarged(session.survey().estimate, session))
        gap = np.abs(estimate - readings.units * np.float32(readings.unit))
        return np.rint(1000 * gap).clip(0, 65535).astype(np.uint16) * ~readings.blank


class _EagerInpainter(Inpainter):
    _EAGER = True
