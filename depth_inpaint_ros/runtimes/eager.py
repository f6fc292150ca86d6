"""Plain PyTorch in float32: the reference that the other runtimes are checked and timed against."""

import numpy as np
import torch

from depth_inpaint_ros.models.building import build_model
from depth_inpaint_ros.models.inputs import Inputs, Layout
from depth_inpaint_ros.models.model import Model
from depth_inpaint_ros.models.stages import Choices, Maps, map_channels, stage_inputs
from depth_inpaint_ros.models.weights import Weights
from depth_inpaint_ros.runtimes.runtime import Runtime, Session, chunks, empty_choices

CHUNK = 2**14


class EagerSession(Session):
    def __init__(self, model: Model, layout: Layout) -> None:
        self.model, self.inputs, self.device = model, Inputs(layout), next(model.parameters()).device

    def survey(self) -> Maps:
        self.tensors = {name: torch.from_numpy(array).to(self.device) for name, array in self.inputs.arrays.items()}
        maps = self.tensors["maps"] = self.model.survey(*stage_inputs("survey", self.tensors).values())
        return Maps(*maps[0, map_channels(maps.shape[1])].cpu().numpy())

    def choose(self, rows: np.ndarray, columns: np.ndarray) -> Choices:
        pixels, choices = torch.from_numpy(np.stack([0 * rows, rows, columns])).int().to(self.device), empty_choices(len(rows))
        for chunk in chunks(len(rows), CHUNK):
            inputs = stage_inputs("choose", self.tensors | {"pixels": pixels[:, chunk]})
            choices[:, chunk] = self.model.choose(*inputs.values()).cpu().numpy()
        return Choices(*choices)


def runtime(weights: Weights, device: str = "cpu") -> Runtime:
    model = build_model(weights).to(device)
    return Runtime(lambda layout: EagerSession(model, layout))
