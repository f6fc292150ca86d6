import sys

import numpy as np
import onnxruntime
import pytest
import torch
from scenes import holed_wall, metres, room, speckled
from torch.utils._python_dispatch import TorchDispatchMode

from depth_inpaint_ros import Inpainter, InpaintError
from depth_inpaint_ros.core import inpainter, proposals
from depth_inpaint_ros.models.building import build_model
from depth_inpaint_ros.models.inputs import Layout
from depth_inpaint_ros.models.registry import MODELS
from depth_inpaint_ros.models.stages import stage_inputs
from depth_inpaint_ros.models.weights import read_weights, weights_path
from depth_inpaint_ros.runtimes import cpu, cuda, eager, engine, self_check
from depth_inpaint_ros.runtimes.runtime import Runtime

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def shipped_weights(model="fast"):
    return read_weights(weights_path(model, ""))


def halved(weights):
    """The CUDA runtime's model, run on the CPU."""
    model = cuda.with_half_network(build_model(weights))
    return Runtime(lambda layout: eager.EagerSession(model, layout))


def outputs(runtime, depth, stride, guide=None):
    session = runtime.session(Layout(*depth.shape, stride, guide is not None))
    session.inputs.write(depth, 1e-3, guide)
    return [session.survey().estimate.copy(), *session.choose(*np.nonzero(depth == 0))]


@pytest.mark.parametrize("runtime", [cpu.runtime, pytest.param(cuda.runtime, marks=needs_gpu)], ids=["cpu", "cuda"])
@pytest.mark.parametrize("model", MODELS)
def test_each_runtime_agrees_with_pytorch(model, runtime):
    """For the CPU, this checks the graphs in the shipped files. The safest depth flips between two surfaces at a threshold."""
    tuned, reference = runtime(shipped_weights(model)), eager.runtime(shipped_weights(model))
    tolerance, colour = 1e-3 if runtime is cpu.runtime else 0.02, np.dstack([room(2, 150, 70).astype(np.uint8)] * 3)
    for case in ((speckled(room(1, 310, 170), 0.3), 3), (speckled(room(2, 150, 70), 0.7), 2, colour)):
        for ours, theirs in zip(outputs(tuned, *case), outputs(reference, *case), strict=True):
            assert (np.abs(ours - theirs) < tolerance * np.maximum(theirs, 1)).mean() > 0.99


@pytest.mark.parametrize("model", MODELS)
def test_half_precision_passes_the_self_check_and_has_headroom(model):
    half, rng = halved(shipped_weights(model)), np.random.default_rng(0)
    self_check.check(half, eager.runtime(shipped_weights(model)), 4)
    extremes = rng.choice(np.array([0, 1, 65534], np.uint16), (64, 64))
    assert all(np.isfinite(output).all() for output in outputs(half, extremes, 1, extremes.T.copy()))


class CaptureRules(TorchDispatchMode):
    """What a CUDA graph cannot hold: a wait for the device, a shape that depends on values, or a tensor made on the host."""

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        name = function.overloadpacket.__name__
        assert name not in ("_local_scalar_dense", "item", "nonzero", "masked_select", "lift_fresh"), name
        result = function(*arguments, **keywords or {})
        assert not isinstance(result, torch.Tensor) or result.is_meta or not result.ndim, name
        return result


@pytest.mark.parametrize("model", MODELS)
def test_the_stages_can_be_captured(model):
    built = cuda.with_half_network(build_model(shipped_weights(model))).to("meta")
    tensors = {name: torch.empty(shape, device="meta") for name, shape in Layout(64, 64, 2, True).shapes().items()}
    tensors["pixels"] = torch.empty(3, 9, dtype=torch.int32, device="meta")
    with CaptureRules():
        tensors["maps"] = built.survey(*stage_inputs("survey", tensors).values())
        assert built.choose(*stage_inputs("choose", tensors).values()).shape == (5, 9)
        with pytest.raises(AssertionError):
            torch.tensor([1.0])


@pytest.fixture
def gpu(monkeypatch):
    """Stands in for the CUDA runtime. Set `fault` to a function of the session's choices."""

    class Session(eager.EagerSession):
        fault = staticmethod(lambda choices: choices)

        def choose(self, rows, columns):
            return Session.fault(super().choose(rows, columns))

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(cuda, "runtime", lambda weights: Runtime(lambda layout: Session(build_model(weights), layout)))
    return Session


def no_kernels(choices):
    raise RuntimeError("CUDA error: no kernel image is available\nwith pages of detail")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(no_kernels, "no kernel image is available"), (lambda choices: choices._replace(safest=1.1 * choices.safest), "disagrees")],
)
def test_a_gpu_that_fails_its_check_is_left_for_the_cpu(gpu, fault, cause, caplog):
    gpu.fault = fault
    inpainter = Inpainter()
    assert inpainter.device == "cpu" and cause in inpainter.fallback and cause in caplog.text
    assert inpainter(holed_wall()).depth.all()
    with pytest.raises(InpaintError, match=rf"^cannot use the GPU: [^\n]*{cause}[^\n]*choose auto or cpu$"):
        Inpainter(device="cuda")


def test_a_gpu_that_fails_while_running_costs_no_frame_and_is_left_if_it_stays_so(gpu):
    inpainter, sound = Inpainter(fill="all"), gpu.fault
    devices = []
    for fault in (no_kernels, no_kernels, sound, no_kernels, no_kernels, no_kernels):
        gpu.fault = fault
        assert inpainter(holed_wall()).depth.all()
        devices.append(inpainter.device)
    assert devices == ["cuda"] * 5 + ["cpu"] and "no kernel" in inpainter.fallback


def test_a_gpu_without_pytorch_gets_the_line_to_run(monkeypatch, tmp_path):
    monkeypatch.setattr(engine, "NVIDIA_FILES", (tmp_path,))
    monkeypatch.setitem(sys.modules, "torch", None)
    inpainter = Inpainter()
    assert inpainter.device == "cpu" and "pip install 'torch" in inpainter.fallback


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_is_an_error():
    with pytest.raises(InpaintError, match="choose auto or cpu"):
        Inpainter(device="cuda")


@pytest.mark.parametrize(("fill", "guide"), [("confident", "off"), ("all", "infrared"), ("all", "colour")])
def test_the_onnx_export_matches_the_library(cli, fast, fill, guide, monkeypatch):
    """The export asks the chooser about every pixel, so here the library does too."""
    monkeypatch.setattr(inpainter, "triaged", lambda session, gate, rates_outlines: proposals.safest(session, gate.holes))
    assert cli("export", "m.onnx", "--size", "161x120", "--fill", fill, "--guide", guide) is None
    truth = room(0, 161, 120)
    depth = metres(speckled(truth, 0.2))
    image = {"off": None, "infrared": truth, "colour": np.dstack([truth // 30, truth // 50, truth // 70]).astype(np.uint8)}[guide]
    inputs = {"depth": depth[None, None]}
    if image is not None:
        inputs["guide"] = np.atleast_3d(image).transpose(2, 0, 1)[None].astype(np.float32)
    filled, confidence = (x[0, 0] for x in onnxruntime.InferenceSession("m.onnx").run(None, inputs))
    expected = fast.with_settings(fill=fill)(depth, guide=image)
    theirs = (depth == 0) & (expected.depth > 0)
    assert np.array_equal(filled[depth > 0], depth[depth > 0]) and theirs.any()
    assert (np.abs(filled / expected.depth - 1) < 1e-3)[theirs].mean() > 0.99
    assert (np.abs(255 * confidence - expected.confidence) < 1.6)[theirs].mean() > 0.98
