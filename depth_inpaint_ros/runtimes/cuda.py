"""The CUDA runtime: each stage replayed as a graph, between pinned buffers, with the network in half precision."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from depth_inpaint_ros.models.building import TORCH_LOCK, build_model
from depth_inpaint_ros.models.inputs import Inputs, Layout
from depth_inpaint_ros.models.model import Model
from depth_inpaint_ros.models.stages import Choices, Maps, map_channels, stage_inputs
from depth_inpaint_ros.models.weights import Weights
from depth_inpaint_ros.runtimes.runtime import Runtime, Session, chunks, empty_choices, write_pixels

CHUNK = 2**15
WARM_UP_RUNS = 3


def with_half_network(model: Model) -> Model:
    """Folds norms into the convolutions before them, and halves the network's precision, in place."""
    for block in [module for module in model.network.modules() if isinstance(module, nn.Sequential)]:
        for i in range(len(block) - 1):
            conv, norm = block[i], block[i + 1]
            if isinstance(conv, nn.Conv2d | nn.ConvTranspose2d) and isinstance(norm, nn.BatchNorm2d):
                block[i], block[i + 1] = fuse_conv_bn_eval(conv, norm, isinstance(conv, nn.ConvTranspose2d)), nn.Identity()
    model.network.to(torch.half if model.halvable else torch.float, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return model.requires_grad_(False)


def _captured(stage: Callable[[], Tensor]) -> tuple[torch.cuda.CUDAGraph, Tensor]:
    """The graph, and the tensor that each replay writes to. PyTorch allows one capture at a time in a process."""
    with TORCH_LOCK:
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        # `cudnn.flags` would do this too, but raises if the host program has set `torch.backends.fp32_precision`.
        benchmark, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, True
        try:
            with torch.cuda.stream(stream):
                for _ in range(WARM_UP_RUNS):
                    stage()
                with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                    output = stage()
        finally:
            torch.backends.cudnn.benchmark = benchmark
        torch.cuda.current_stream().wait_stream(stream)
    graph.replay()
    torch.cuda.current_stream().synchronize()
    return graph, output


class CudaSession(Session):
    def __init__(self, model: Model, layout: Layout) -> None:
        self.host = {name: torch.empty(shape, pin_memory=True) for name, shape in layout.shapes().items()}
        self.inputs = Inputs(layout, arrays={name: tensor.numpy() for name, tensor in self.host.items()})
        self.host_pixels = torch.zeros(3, CHUNK, dtype=torch.int32, pin_memory=True)
        self.device = {name: tensor.cuda() for name, tensor in (self.host | {"pixels": self.host_pixels}).items()}
        self.model = model  # the graphs read its weights, but do not keep them alive
        self.surveyor, self.maps = _captured(self._surveyed)
        self.chooser, self.choices = _captured(lambda: model.choose(*stage_inputs("choose", self.device).values()))
        self.host_maps, self.host_choices = (torch.empty(x.shape, pin_memory=True) for x in (self.maps, self.choices))

    def _surveyed(self) -> Tensor:
        """Leaves every map on the device for the chooser, and gives those that the host reads."""
        maps = self.device["maps"] = self.model.survey(*stage_inputs("survey", self.device).values())
        return torch.stack([maps[0, channel] for channel in map_channels(maps.shape[1])])

    def survey(self) -> Maps:
        for name, tensor in self.host.items():
            self.device[name].copy_(tensor, non_blocking=True)
        self.surveyor.replay()
        return Maps(*_fetched(self.maps, self.host_maps))

    def choose(self, rows: np.ndarray, columns: np.ndarray) -> Choices:
        choices = empty_choices(len(rows))
        for chunk in chunks(len(rows), CHUNK):
            write_pixels(self.host_pixels.numpy(), rows[chunk], columns[chunk])
            self.device["pixels"].copy_(self.host_pixels, non_blocking=True)
            self.chooser.replay()
            choices[:, chunk] = _fetched(self.choices, self.host_choices)[:, : chunk.stop - chunk.start]
        return Choices(*choices)


def _fetched(tensor: Tensor, pinned: Tensor) -> np.ndarray:
    pinned.copy_(tensor, non_blocking=True)
    torch.cuda.current_stream().synchronize()
    return pinned.numpy()


def runtime(weights: Weights) -> Runtime:
    model = with_half_network(build_model(weights)).cuda()
    return Runtime(lambda layout: CudaSession(model, layout))
