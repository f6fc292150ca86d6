"""The CPU runtime: the graphs in a weights file, compiled by OpenVINO for each layout. It needs no PyTorch."""

import ctypes
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np

from depth_inpaint_ros.errors import InpaintError, install_line
from depth_inpaint_ros.models.inputs import Inputs, Layout
from depth_inpaint_ros.models.stages import INPUTS, Choices, Maps, graph_name, map_channels, stage_inputs
from depth_inpaint_ros.models.weights import Weights
from depth_inpaint_ros.runtimes.runtime import Runtime, Session, chunks, empty_choices, write_pixels

# Importing OpenVINO reports to its maker if this package can be imported. None forbids that.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402
from openvino.passes import ConstantFolding, Manager  # noqa: E402

OPTIONS = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False, "SNIPPETS_MODE": "DISABLE"}
"""Snippets generate code for chains of small steps. That takes a quarter of the start and 30 MB, to save 2% of a frame's time."""
MOST_STREAMS = 4
"""Each holds its own compiled chooser, of about 20 MB."""
CHUNK = 560
"""Pixels for each call of the chooser: few enough for one core's cache. With a power of two, rows would evict each other."""


def _graphs(weights: Weights) -> dict[str, bytes]:
    if weights.graphs:
        return weights.graphs
    if not find_spec("torch"):
        kind = "is in format version 1" if weights.version == 1 else "is a checkpoint"
        raise InpaintError(f"{weights.name} {kind}, which opens only where PyTorch is installed; run `{install_line('gpu')}`")
    from depth_inpaint_ros.models.building import build_model
    from depth_inpaint_ros.models.export import stage_graphs

    return stage_graphs(build_model(weights))


def _bind(graph: ov.Model, weights: Weights, stage: str) -> ov.Model:
    """Turns the inputs that stand for weights into constants."""
    for parameter in graph.get_parameters():
        if (name := parameter.friendly_name) in INPUTS[stage]:
            continue
        if name not in weights.tensors or list(weights.tensors[name].shape) != list(parameter.shape):
            raise InpaintError(f"the tensors in {weights.name} do not fit the {weights.architecture.model} model that it names")
        parameter.output(0).replace(ops.constant(weights.tensors[name]).output(0))
        graph.remove_parameter(parameter)
    return graph


def _folded(graph: ov.Model) -> ov.Model:
    """Half of an export's steps only work out constants. Without them, shaping and compiling take a third less time."""
    passes = Manager()
    passes.register_pass(ConstantFolding())
    passes.run_passes(graph)
    return graph


def _enlarging_matrix(size: int, larger: int) -> np.ndarray:
    """(larger, size) weights of linear interpolation."""
    positions = ((np.arange(larger) + 0.5) * size / larger - 0.5).clip(0, size - 1)
    return np.maximum(1 - np.abs(positions[:, None] - np.arange(size)), 0).astype(np.float32)


def _speed_up_enlarging(graph: ov.Model) -> None:
    """Swaps each bilinear enlargement for two matrix products, which OpenVINO runs many times as fast."""
    for node in graph.get_ops():
        if node.get_type_name() == "Interpolate" and node.get_attributes()["mode"] == "linear_onnx":
            down, across = map(_enlarging_matrix, list(node.input(0).get_shape())[2:], list(node.output(0).shape)[2:])
            wider = ops.matmul(node.input_value(0), ops.constant(np.ascontiguousarray(across.T)), False, False)
            node.output(0).replace(ops.matmul(ops.constant(down), wider, False, False).output(0))


def _shaped(graph: ov.Model, arrays: dict[str, np.ndarray]) -> ov.Model:
    graph.reshape({port.any_name: list(arrays[port.any_name].shape) for port in graph.inputs})
    return graph


def _request(compiled: ov.CompiledModel, arrays: dict[str, np.ndarray]) -> ov.InferRequest:
    """It reads `arrays` in place."""
    request = compiled.create_infer_request()
    for port in compiled.inputs:
        request.set_tensor(port, ov.Tensor(arrays[port.any_name], shared_memory=True))
    return request


class CpuSession(Session):
    def __init__(self, core: ov.Core, layout: Layout, survey: ov.Model, choose: ov.Model) -> None:
        self.inputs = Inputs(layout)
        survey = _shaped(survey, self.inputs.arrays)
        _speed_up_enlarging(survey)
        self.maps = np.zeros(survey.output().shape, np.float32)

        # Each core takes whole chunks, since the chooser's steps are too small to share out. One more waits in line.
        cores = min(len(os.sched_getaffinity(0)), MOST_STREAMS)
        self.pixels = [np.zeros((3, CHUNK), np.int32) for _ in range(2 * cores if cores > 1 else 1)]
        arrays = [stage_inputs("choose", self.inputs.arrays | {"maps": self.maps, "pixels": pixels}) for pixels in self.pixels]
        streams = {"NUM_STREAMS": cores, "INFERENCE_NUM_THREADS": cores}
        with ThreadPoolExecutor(1) as other_core:
            chooser = other_core.submit(core.compile_model, _shaped(choose, arrays[0]), "CPU", OPTIONS | streams)
            self.surveyor = _request(core.compile_model(survey, "CPU", OPTIONS), self.inputs.arrays)
        self.surveyor.set_output_tensor(ov.Tensor(self.maps, shared_memory=True))
        self.choosers = [_request(chooser.result(), own) for own in arrays]
        self.answers = [request.get_output_tensor().data for request in self.choosers]

    def survey(self) -> Maps:
        self.surveyor.infer(share_outputs=True)
        return Maps(*(self.maps[0, channel] for channel in map_channels(self.maps.shape[1])))

    def choose(self, rows: np.ndarray, columns: np.ndarray) -> Choices:
        choices, parts, slots = empty_choices(len(rows)), chunks(len(rows), CHUNK), len(self.choosers)
        for number in range(len(parts) + slots):
            slot = number % slots
            if number >= slots:
                done = parts[number - slots]
                self.choosers[slot].wait()
                choices[:, done] = self.answers[slot][:, : done.stop - done.start]
            if number < len(parts):
                write_pixels(self.pixels[slot], rows[parts[number]], columns[parts[number]])
                if slots > 1:
                    self.choosers[slot].start_async()
                else:
                    self.choosers[slot].infer(share_outputs=True)
        return Choices(*choices)


def runtime(weights: Weights) -> Runtime:
    core, graphs = ov.Core(), _graphs(weights)

    def stage(name: str, guided: bool) -> ov.Model:
        return _folded(_bind(core.read_model(graphs[graph_name(name, guided)]), weights, name))

    def session(layout: Layout) -> Session:
        compiled = CpuSession(core, layout, stage("survey", layout.guided), stage("choose", layout.guided))
        ctypes.CDLL(None).malloc_trim(0)  # compiling frees about 30 MB that glibc would keep
        return compiled

    return Runtime(session)
