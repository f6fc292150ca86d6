"""Batches of captures, as the model's inputs and a sample of pixels to score."""

from dataclasses import dataclass, fields, replace
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from depth_inpaint_ros.core.geometry import on_near_side
from depth_inpaint_ros.core.grids import CELL, Blocks, Cells
from depth_inpaint_ros.core.morphology import nearest_beside
from depth_inpaint_ros.core.spans import spans
from depth_inpaint_ros.models.correctness import surroundings
from depth_inpaint_ros.models.inputs import Inputs, Layout
from depth_inpaint_ros.models.stages import stage_inputs
from depth_inpaint_ros.simulation.noise import Rng
from depth_inpaint_ros.simulation.sensor import CAUSES, Capture

CAUSE_NAMES = (*CAUSES, "other", "measured")
MEASURED_SHARE = 0.02
"""Of the scored pixels. They keep the network's estimate, and so the delta image, true to the readings."""


@dataclass(frozen=True)
class Batch:
    inputs: dict[str, Tensor]
    truth: Tensor
    """(images, 1, rows, columns) metres, with 0 where they are unknown; no loss looks there."""
    pixels: Tensor
    """(3, count) int32: image, row and column."""
    around: Tensor
    """(25, count): the truth around each."""
    causes: Tensor
    """(count,) positions in `CAUSE_NAMES`."""
    outline: Tensor
    """(count,): on the near side of an outline, the metres of the reading beside the pixel; elsewhere 0."""

    def to(self, device: torch.device) -> "Batch":
        moved: dict[str, Any] = {field.name: getattr(self, field.name).to(device) for field in fields(self)[1:]}
        return replace(self, inputs={name: tensor.to(device) for name, tensor in self.inputs.items()}, **moved)

    def for_survey(self) -> list[Tensor]:
        return list(stage_inputs("survey", self.inputs).values())

    def for_choice(self, maps: Tensor, pixels: Tensor | None = None) -> list[Tensor]:
        pixels = self.pixels if pixels is None else pixels
        return list(stage_inputs("choose", self.inputs | {"pixels": pixels, "maps": maps}).values())


def _sample(capture: Capture, count: int, rng: Rng) -> np.ndarray:
    """Flat positions: mostly holes of the main cause, and mostly within reach of a reading."""
    measured, known = capture.observation.depth > 0, capture.truth > 0
    holes = np.flatnonzero(known & ~measured)
    if len(holes) > 4 * count:
        holes = holes[rng.integers(len(holes), size=4 * count)]
    close, within_reach = (cv2.dilate(measured.view(np.uint8), np.ones((side, side), np.uint8)) for side in (11, 33))
    appeal = (0.08 + 0.42 * within_reach.take(holes) + 0.5 * close.take(holes)) * (0.4 + 0.6 * capture.caused.take(holes))
    holes = holes[np.argsort(rng.exponential(size=len(holes)) / appeal)[:count]]
    anywhere = rng.integers(measured.size, size=max(round(MEASURED_SHARE * count), 1))
    return np.sort(np.concatenate([holes, anywhere[known.take(anywhere)]]))


def _near_side_readings(millimetres: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    cells = Cells(millimetres, millimetres == 0)
    beside, foremost = nearest_beside(millimetres)[rows, columns], spans(cells, Blocks(cells)).foremost
    return beside * on_near_side(beside, foremost[rows // CELL, columns // CELL]) * np.float32(1e-3)


def batch_of(captures: list[Capture], stride: int, pixels: int, rng: Rng, paired: bool = False) -> Batch:
    """Up to `pixels` are scored in each capture. If `paired`, the batch's second half is the mirror image of its first."""
    height, width = captures[0].truth.shape
    samples = [_sample(capture, pixels, rng) for capture in captures]
    if paired:
        captures = captures + [capture.mirrored() for capture in captures]
        samples += [index + width - 1 - 2 * (index % width) for index in samples]
    guided = any(capture.observation.guide is not None for capture in captures)
    inputs = Inputs(Layout(height, width, stride, guided), len(captures))
    places, around, causes, outline = [], [], [], []
    for image, (capture, index) in enumerate(zip(captures, samples, strict=True)):
        seen = capture.observation
        inputs.write(seen.depth, 1e-3, seen.guide, image)
        rows, columns = np.divmod(index, width)
        places.append(np.stack([np.full_like(rows, image), rows, columns]))
        around.append(surroundings(capture.truth, rows, columns))
        cause = np.where(capture.caused.take(index), CAUSE_NAMES.index(capture.cause), CAUSE_NAMES.index("other"))
        causes.append(np.where(seen.depth.take(index) > 0, CAUSE_NAMES.index("measured"), cause))
        outline.append(_near_side_readings(seen.depth, rows, columns))
    return Batch(
        {name: torch.from_numpy(array) for name, array in inputs.arrays.items()},
        torch.from_numpy(np.stack([capture.truth for capture in captures]))[:, None],
        torch.from_numpy(np.hstack(places)).int(),
        torch.from_numpy(np.hstack(around)),
        torch.from_numpy(np.hstack(causes)),
        torch.from_numpy(np.hstack(outline)),
    )
