import hashlib
import json
import sys
import zlib
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scenes import holed_wall, room, speckled

from depth_inpaint_ros import Inpainter, InpaintError, Validity
from depth_inpaint_ros.core.gate import Gate
from depth_inpaint_ros.files import shipped
from depth_inpaint_ros.models.building import arrays_of, build_model
from depth_inpaint_ros.models.export import stage_graphs
from depth_inpaint_ros.models.rays import NONE_BESIDE, Rays
from depth_inpaint_ros.models.registry import Architecture
from depth_inpaint_ros.models.weights import FORMAT_VERSION, METADATA_KEY, Weights, read_weights, save_weights, weights_path
from depth_inpaint_ros.training.recipe import Recipe
from depth_inpaint_ros.training.trainer import Trainer

FIRST_JUDGE = {"chooser.judge.0.weight": np.s_[:, :47], "chooser.judge.2.weight": np.s_[:3], "chooser.judge.2.bias": np.s_[:3]}


def write_version_1(path, model, frame, recipe=None):
    """Random weights in the first format. With a `recipe`, a checkpoint at step 2 whose momenta equal the weights."""
    built = Architecture(model, 0.125, frame, inputs=5 if frame == "choice" else 1, chooser_width=40, judge_width=16).build()
    tensors = {name: x[FIRST_JUDGE.get(name, ...)].copy() for name, x in arrays_of(built).items() if "guide_" not in name}
    if recipe:
        names = [name for part in ("chooser", "network") for name, _ in built.named_parameters() if name.startswith(part)]
        matrices = [name for name in names if name in tensors and tensors[name].ndim > 1]
        tensors |= {f"trainer.0.{index}.momentum": tensors[name] for index, name in enumerate(matrices)}
    header = {
        "version": 1,
        "architecture": {"model": model, "width": 0.125, "frame": frame, "stride": 2, "max_depth": 10.0},
        "training": {"recipe": recipe, "step": 2},
        "sha256": hashlib.sha256(b"".join(tensors[name].tobytes() for name in sorted(tensors))).hexdigest(),
    }
    save_file(tensors, path, {METADATA_KEY: json.dumps(header)})
    return tensors


@pytest.mark.parametrize("path", sorted(shipped("weights").glob("*.safetensors")), ids=lambda path: path.stem)
def test_shipped_weights_are_small_and_carry_their_graphs(path):
    weights = read_weights(path)
    assert path.stat().st_size < 15e6 and weights.architecture.model == path.stem and len(weights.graphs) == 4


@pytest.mark.parametrize(("model", "frame"), [("fast", "choice"), ("gan", "paper")])
def test_version_1_weights_open_whole(tmp_path, model, frame):
    stored = write_version_1(tmp_path / "w", model, frame)
    assert read_weights(tmp_path / "w").architecture.beside == "none"
    opened = arrays_of(build_model(read_weights(tmp_path / "w")))
    assert all(np.array_equal(opened[name][FIRST_JUDGE.get(name, ...)], array) for name, array in stored.items())
    inpainter = Inpainter.eager(weights=tmp_path / "w", fill="all", device="cpu")
    depth = speckled(room())
    assert inpainter(depth).depth.all()
    assert np.abs(inpainter(depth).depth - inpainter(depth, guide=depth * 0 + 9).depth.astype(int)).max() <= 1


def test_a_guide_does_not_ease_the_gate_for_weights_that_cannot_see_it(tmp_path, monkeypatch):
    write_version_1(tmp_path / "w", "fast", "choice")
    guided, truth = [], room(0, 320, 240)
    monkeypatch.setattr(Gate, "admits", lambda gate, _: guided.append(gate.guided) or [])
    for weights in (tmp_path / "w", "fast"):
        Inpainter.eager(weights=weights, device="cpu")(speckled(truth, 0.02), guide=truth)
    assert guided == [False, True]


def test_version_2_weights_open_whole_and_need_no_pytorch(tmp_path, monkeypatch):
    architecture = Architecture("fast", 0.125, triage=True, beside="rays")
    model = architecture.build().eval()
    described = {name: value for name, value in asdict(architecture).items() if name not in ("context", "mask_reach", "beside")}
    tensors = {name: array.copy() for name, array in arrays_of(model).items()}
    graphs = {f"graph.{name}": np.frombuffer(zlib.compress(graph), np.uint8) for name, graph in stage_graphs(model).items()}
    stored = tensors | graphs
    content = json.dumps(described, sort_keys=True).encode() + b"".join(stored[name].tobytes() for name in sorted(stored))
    header = {"version": 2, "architecture": described, "training": {}, "sha256": hashlib.sha256(content).hexdigest()}
    save_file(stored, tmp_path / "w", {METADATA_KEY: json.dumps(header)})

    assert read_weights(tmp_path / "w").architecture == architecture
    opened = arrays_of(build_model(read_weights(tmp_path / "w")))
    assert opened.keys() == tensors.keys() and all(np.array_equal(opened[name], tensors[name]) for name in tensors)
    monkeypatch.setitem(sys.modules, "torch", None)
    inpainter = Inpainter(weights=tmp_path / "w", device="cpu", min_confidence=0)
    assert (inpainter(holed_wall()).depth >= holed_wall()).all()
    assert abs(int(inpainter.with_settings(fill="all")(holed_wall(2000)).depth[52, 72]) - 2000) < 40


@pytest.mark.parametrize(("rule", "metres"), [("square", 1), ("rays", 2), ("none", NONE_BESIDE)])
def test_each_format_keeps_its_own_second_guess(rule, metres):
    readings = torch.zeros(1, 1, 61, 61)
    readings[0, 0, 31, 32], readings[0, 0, 32, 32] = 1, 2  # a knight's move away, and two steps along a ray
    assert Rays(27, rule).cast(readings, torch.tensor([30 * 61 + 30], dtype=torch.int32)).beside == metres


def test_a_version_1_checkpoint_resumes_with_its_optimiser(tmp_path):
    recipe = {"model": "fast", "width": 0.125, "rooms": 2, "steps": 3, "batch": 2, "crop": 64}
    write_version_1(tmp_path / "checkpoint.safetensors", "fast", "choice", recipe | {"stride": 2})
    trainer = Trainer(Recipe(**recipe), tmp_path, "cpu")
    momenta = trainer.optimisers[0].state
    assert len(momenta) > 20 and all(torch.equal(weight, state["momentum"]) for weight, state in momenta.items())
    assert Inpainter(weights=trainer.run(), fill="all")(holed_wall()).depth.all()


def test_version_1_weights_say_that_they_need_pytorch(tmp_path, monkeypatch):
    write_version_1(tmp_path / "w", "fast", "choice")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InpaintError, match=r"format version 1.*PyTorch.*pip install"):
        Inpainter(weights=tmp_path / "w")


def test_weights_without_odds_claim_none_and_fill_only_what_the_readings_vouch_for(tmp_path):
    architecture = Architecture("unet", 0.125, "paper", stride=1, triage=False)
    tensors = arrays_of(architecture.build())
    tensors["network.head.conv.weight"][:], tensors["network.head.conv.bias"][:] = 0, 0.6  # it draws 6 m everywhere
    save_weights(tmp_path / "w", Weights(architecture, tensors))
    inpainter = Inpainter.eager(weights=tmp_path / "w", device="cpu")
    assert inpainter.architecture == architecture
    assert not any(inpainter(holed_wall(distance)).depth[52, 72] for distance in (2000, 5500, 6500))
    result = inpainter(holed_wall(6000))
    assert (result.validity[52, 72], result.confidence[52, 72]) == (Validity.FILLED, 1)
    assert not inpainter.with_settings(min_confidence=1)(holed_wall(6000)).depth[52, 72]


def test_damaged_weights_are_refused(tmp_path):
    good, path = weights_path("fast", ""), tmp_path / "w"
    data = good.read_bytes()
    flipped = data[:-4000] + bytes([data[-4000] ^ 1]) + data[-3999:]
    for damaged, cause in ((b"", "damaged"), (data[:-9], "damaged"), (flipped, "checksum")):
        path.write_bytes(damaged)
        with pytest.raises(InpaintError, match=cause):
            read_weights(path)
    header = json.loads(safe_open(good, "np").metadata()[METADATA_KEY])
    wider = {"architecture": header["architecture"] | {"width": 4}}
    for changes, cause in ((None, "names no architecture"), ({"version": FORMAT_VERSION + 1}, "newer"), (wider, "checksum")):
        save_file(load_file(good), path, changes and {METADATA_KEY: json.dumps(header | changes)})
        with pytest.raises(InpaintError, match=cause):
            read_weights(path)


def test_a_header_that_claims_a_huge_model_is_refused_before_that_is_built(monkeypatch):
    devices, build = [], Architecture.build
    monkeypatch.setattr(Architecture, "build", lambda self: devices.append(torch.empty(0).device.type) or build(self))
    with pytest.raises(InpaintError, match="do not fit"):
        build_model(replace(read_weights(weights_path("gan", "")), architecture=Architecture("gan", 4)))
    assert devices == ["meta"]
