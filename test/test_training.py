import json
import os
import socket
from dataclasses import replace
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest
import torch
import yaml
from recordings import write_mkv
from scenes import holed_wall, metres, room, speckled, wait_until, wall

from depth_inpaint_ros import Inpainter, InpaintError
from depth_inpaint_ros.core.lit_area import lit_area
from depth_inpaint_ros.models.registry import MODELS
from depth_inpaint_ros.models.weights import read_weights, save_weights, weights_path
from depth_inpaint_ros.simulation.holes import CATEGORIES, paper_holes
from depth_inpaint_ros.simulation.sensor import Scene, capture
from depth_inpaint_ros.training.batches import CAUSE_NAMES, batch_of
from depth_inpaint_ros.training.checkpoints import read_checkpoint, record
from depth_inpaint_ros.training.corpus import load_corpora
from depth_inpaint_ros.training.discriminators import PatchDiscriminator
from depth_inpaint_ros.training.imitation import _in_own_holes
from depth_inpaint_ros.training.loss_networks import DilatedResNet18, LossNetwork, Vgg16
from depth_inpaint_ros.training.recipe import Recipe, load_recipe
from depth_inpaint_ros.training.trainer import Trainer
from depth_inpaint_ros.training.validation import comparison

CLI = ("-m", "depth_inpaint_ros.cli.main")
TINY = {"model": "fast", "width": 0.125, "rooms": 4, "steps": 4, "batch": 4, "crop": 64, "pixels": 256}
CHOICE_TERMS = {"symmetry", "estimate", "certainty", "exposure", "likeliest", "nearest", "confidence", "whole_holes"}
PAPER_TERMS = {"valid", "hole", "perceptual", "style", "variation"}


def write_recipe(folder, **changes):
    (folder / "r.yaml").write_text(yaml.safe_dump(TINY | changes))
    return folder / "r.yaml"


@pytest.fixture(autouse=True)
def untrained_loss_networks(monkeypatch):
    """They have the real ones' shape, and need no download."""
    monkeypatch.setattr(LossNetwork, "pretrained", lambda network: network.requires_grad_(False).eval())


def terms_of(trainer, step=0):
    return {name: term for turn in trainer.objective.turns(trainer.batch(step)) for name, term in turn.items()}


def fixed_loss(trainer, names):
    torch.manual_seed(1)
    return sum(term.item() for step in range(3) for name, term in terms_of(trainer, step).items() if name in names)


@pytest.mark.parametrize(
    ("model", "preset"), [("fast", "choice"), ("pconv", "choice"), ("unet", "paper"), ("gan", "paper"), ("lama", "paper")]
)
def test_a_short_run_lowers_the_loss_and_its_weights_load(tmp_path, model, preset):
    trainer = Trainer(Recipe(**TINY | {"model": model, "preset": preset, "steps": 12, "batch": 2}), tmp_path, "cpu")
    before = fixed_loss(trainer, ("likeliest", "confidence", "valid", "hole"))
    path = trainer.run()
    trainer.training_mode()
    assert fixed_loss(trainer, ("likeliest", "confidence", "valid", "hole")) < before
    inpainter = Inpainter(weights=path, fill="all")
    assert inpainter.architecture.model == model and inpainter(holed_wall()).depth.all()
    assert json.loads((tmp_path / "log.jsonl").read_text())["validation"]["mae_mm"] > 0
    assert cv2.imread(str(tmp_path / "sample_0000012.png")) is not None


@pytest.mark.parametrize(
    ("changes", "terms"),
    [
        ({"model": "pconv", "preset": "paper"}, PAPER_TERMS),
        ({"model": "gan", "preset": "paper"}, PAPER_TERMS | {"adversarial", "l1", "critic"}),
        (
            {"model": "lama", "preset": "paper"},
            {"valid", "hole", "adversarial", "feature_matching", "perceptual", "critic", "critic_r1"},
        ),
        (
            {"model": "gan", "adversarial": 0.1, "crop": 128, "teacher": "fast"},
            CHOICE_TERMS | {"imitation", "adversarial", "critic"},
        ),
    ],
)
def test_each_term_trains_the_generator_or_else_the_critic(tmp_path, changes, terms):
    trainer = Trainer(Recipe(**TINY | changes), tmp_path, "cpu")
    objective = trainer.objective
    losses = terms_of(trainer)
    assert set(losses) == terms
    for name, loss in losses.items():
        objective.zero_grad()
        loss.backward(retain_graph=True)
        moved = {key.partition(".")[0] for key, p in objective.named_parameters() if p.grad is not None and p.grad.any()}
        assert moved == {"critic" if name.startswith("critic") else "model"}, name


def test_a_model_learns_from_another_teacher_and_nothing_from_itself(tmp_path):
    losses = {}
    for teacher in ("fast", "gan"):
        recipe = Recipe(**TINY | {"width": 1, "init": "fast", "teacher": teacher, "freeze_norms": True})
        trainer = Trainer(recipe, tmp_path, "cpu")
        trainer.training_mode()
        losses[teacher] = fixed_loss(trainer, ["imitation"])
    assert losses["fast"] < 0.01 and losses["gan"] > 1


def test_a_teacher_is_also_asked_in_a_frames_own_holes_near_its_readings():
    truth = np.full((128, 128), 2, np.float32)
    truth[:, 64:] = 0
    rng = np.random.default_rng(0)
    _, _, columns = _in_own_holes(batch_of([capture(Scene(truth, None), rng, "spots")], 2, 256, rng))
    assert len(columns) > 5 and columns.min() >= 64 and columns.max() < 72


def test_a_recipe_makes_a_cause_of_holes_more_common(tmp_path):
    def share(**changes):
        trainer = Trainer(Recipe(**TINY | changes), tmp_path, "cpu")
        return np.mean([(trainer.batch(step).causes == CAUSE_NAMES.index("weak")).any() for step in range(20)])

    assert share() < 0.5 < share(causes={"weak": 100})


def test_a_wild_surface_leaves_the_gradients_finite(tmp_path):
    trainer = Trainer(Recipe(**TINY), tmp_path, "cpu")
    with torch.no_grad():
        trainer.model.chooser.controls.bias[0] = -1e5  # a correction that rounds the depth to 0
    sum(terms_of(trainer).values()).backward()
    assert all(weight.grad.isfinite().all() for weight in trainer.model.parameters() if weight.grad is not None)


def test_the_paper_preset_and_its_discriminator():
    recipe = load_recipe("gan", "paper")
    assert (recipe.width, recipe.crop, recipe.batch, recipe.learning_rate, recipe.init) == (1, 512, 2, 2e-4, "")
    critic = PatchDiscriminator(6, 1)
    assert sum(p.numel() for p in critic.parameters()) / 1e6 == pytest.approx(2.77, abs=0.005)
    assert critic.hidden[0][0].weight.std().item() == pytest.approx(0.02, rel=0.1) and recipe.real_share == 1


def test_the_papers_loss_weights(tmp_path):
    """On an image whose left half is a hole and is drawn 0.1 too far, and whose right half is drawn 0.2 too far."""
    objective = Trainer(Recipe(**TINY | {"model": "unet", "preset": "paper"}), tmp_path, "cpu").objective
    objective.features = torch.nn.Sequential(torch.nn.Unflatten(0, (1, 1)))  # one layer of features: the image itself
    truth, holes = torch.full((1, 1, 8, 8), 0.5), (torch.arange(8) < 4).float().expand(1, 1, 8, 8)
    terms = objective._liu_terms(truth + 0.2 - 0.1 * holes, truth, 1 - holes, holes)
    style = (0.6**2 + 0.7**2) / 2 - 0.25 + (0.6**2 + 0.5**2) / 2 - 0.25
    expected = {
        "valid": 0.1,
        "hole": 6 * 0.05,
        "perceptual": 0.05 * (0.15 + 0.05),
        "style": 120 * style,
        "variation": 0.1 * 0.1 / 7,
    }
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(expected, rel=1e-4)


def test_the_critic_is_updated_before_the_generator_meets_it(tmp_path):
    losses = []
    for rate in (1e-9, 1e-2):
        trainer = Trainer(Recipe(**TINY | {"model": "gan", "preset": "paper", "learning_rate": rate}), tmp_path, "cpu")
        losses.append(trainer.step(0, trainer.batch(0)))
    assert losses[0]["critic"] == losses[1]["critic"] and losses[0]["l1"] == losses[1]["l1"]
    assert losses[0]["adversarial"] != pytest.approx(losses[1]["adversarial"], rel=1e-3)


@pytest.mark.skipif(not os.environ.get("DEPTH_INPAINT_TEST_DOWNLOADS"), reason="downloads 600 MB")
@pytest.mark.parametrize("network", [Vgg16, DilatedResNet18])
def test_the_real_loss_networks_load_and_pass_gradients(network, monkeypatch):
    monkeypatch.undo()
    first, second, image = network().pretrained(), network().pretrained(), torch.rand(1, 1, 64, 64, requires_grad=True)
    torch.testing.assert_close(first(image), second(image))
    first(image)[-1].square().sum().backward()
    assert image.grad.any()


@pytest.mark.parametrize("category", range(6))
def test_the_papers_holes_cover_their_category(category):
    lit, (low, high) = lit_area("circle", np.ones((512, 512), bool)), CATEGORIES[category]
    assert low - 0.01 <= paper_holes(lit, np.random.default_rng(category), category)[lit].mean() <= high + 0.01


@pytest.mark.parametrize("model", MODELS)
def test_shipped_recipes_describe_the_shipped_weights(model):
    weights, recipe = read_weights(weights_path(model, "")), load_recipe(model)
    architecture, training = weights.architecture, weights.training
    assert recipe.architecture == architecture
    assert (recipe.steps, recipe.adversarial) == (training["step"], training["recipe"]["adversarial"])
    assert (recipe.adversarial > 0) == (model == "gan")


def test_a_checkpoint_from_before_a_setting_existed_had_its_default(tmp_path):
    recipe = Recipe(**TINY)
    stored = record(recipe, 1)
    del stored["recipe"]["causes"]
    save_weights(tmp_path / "old", replace(read_weights(weights_path("fast", "")), training=stored))
    assert read_checkpoint(tmp_path / "old", recipe).training["step"] == 1
    with pytest.raises(InpaintError, match="another causes"):
        read_checkpoint(tmp_path / "old", Recipe(**TINY, causes={"blobs": 2}))


def test_a_killed_run_resumes_to_the_same_weights(cli, spawn, tmp_path):
    recipe = write_recipe(tmp_path, model="gan", adversarial=0.1, steps=16, save_every=4, crop=128, batch=2)
    command = (*CLI, "train", recipe, "--device", "cpu", "--output")
    killed = spawn(*command, "broken")
    wait_until((tmp_path / "broken/checkpoint.safetensors").exists)
    killed.kill()
    killed.wait()
    assert not (tmp_path / "broken/weights.safetensors").exists()
    for name in ("broken", "whole"):
        assert cli("train", recipe, "--device", "cpu", "--output", name) is None
    broken, whole = (read_weights(tmp_path / name / "weights.safetensors").tensors for name in ("broken", "whole"))
    torch.testing.assert_close(broken, whole)
    assert "another seed" in cli("train", recipe, "--output", "whole", "--seed", 5)


TWO_PROCESSES = """
import sys, torch
from pathlib import Path
from depth_inpaint_ros.training.recipe import load_recipe
from depth_inpaint_ros.training.trainer import Trainer
trainer = Trainer(load_recipe(sys.argv[1]), Path("two"), "cpu")
trainer.run()
torch.save([trainer.batch(0).truth, trainer.model.network.head.weight], f"{trainer.fabric.global_rank}.pt")
"""


def test_two_processes_share_their_gradients(spawn, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "two.py").write_text(TWO_PROCESSES)
    torchrun = ("-m", "torch.distributed.run", "--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", port)
    process = spawn(*torchrun, "two.py", write_recipe(tmp_path), env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
    output = process.communicate()[0]
    assert process.returncode == 0, output
    (first_batch, first_weights), (second_batch, second_weights) = (torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1))
    assert not torch.equal(first_batch, second_batch)
    assert first_weights.any() and torch.equal(first_weights, second_weights)


def test_fine_tuning_on_own_recordings_and_nyu(cli, tmp_path, capsys):
    os.mkdir("mine")
    for seed in range(3):
        cv2.imwrite(f"mine/{seed}.png", speckled(room(seed)))
    with h5py.File("nyu.mat", "w", userblock_size=512) as file:
        file["depths"] = np.stack([metres(room(seed)).T for seed in range(3)])
    recipe = write_recipe(tmp_path, width=1, rooms=0, steps=2, learning_rate=1e-5)
    assert cli("train", recipe, "--data", "mine", "--data", "nyu.mat", "--init", weights_path("fast", "")) is None
    assert "step 1 of 2" in (output := capsys.readouterr().out) and "Held out, before" in output
    start, tuned = (
        read_weights(path).tensors["network.head.weight"]
        for path in (weights_path("fast", ""), Path("runs/r/weights.safetensors"))
    )
    assert 0 < np.abs(start - tuned).max() < 1e-3


def test_long_recordings_are_thinned_and_keep_their_guides(tmp_path, monkeypatch):
    monkeypatch.setattr("depth_inpaint_ros.training.corpus.MOST_FRAMES", 10)
    write_mkv(tmp_path / "a.mkv", [wall(900 + 9 * number, (32, 32)) for number in range(30)])
    (training,), (held_out,) = (corpus.recordings for corpus in load_corpora(Recipe(**TINY, data=[tmp_path / "a.mkv"])))
    assert [still.guide[0, 0] for still in training + held_out] == list(range(100, 130, 4)) and len(held_out) == 1


def test_a_fine_tune_that_made_things_worse_says_so():
    before = {"mae_mm": 50.0, "filled_pct": 60.0, "wrong_pct": 1.0, "behind_pct": 0.5}
    assert "worse" not in comparison(before, before | {"mae_mm": 45.0})
    assert "worse" not in comparison(before, before | {"filled_pct": 50.0, "wrong_pct": 0.5})
    for name, value in (("mae_mm", 55.0), ("filled_pct", 50.0), ("wrong_pct", 2.0)):
        assert f"worse ({name})" in comparison(before, before | {name: value})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model: fast\nstepz: 3", "stepz: no such setting"),
        ("model: fats", "choose from fast"),
        ("model: fast\nsteps: many", "steps"),
        ("model: fast\nsteps: 1\nsteps: 2", "set twice"),
        ("model: fast\ncrop: 100", "multiple of 64"),
        ("model: [", "not valid YAML"),
        ("", "name: value"),
        ("model: fast\ndata: [empty]", "holds no depth images"),
        ("model: fast\npreset: paper", "no model 'fast'"),
        ("model: fast\ncauses: {blob: 2}", "no cause 'blob'; choose from blobs"),
        ("model: fast\ncauses: {blobs: -1}", "greater than 0"),
        ("model: fast\nteacher: nobody", "no weights file at nobody"),
        ("model: gan\npreset: paper\nteacher: fast", "takes no teacher"),
    ],
)
def test_mistakes_are_named_before_training(cli, text, cause):
    os.mkdir("empty")
    Path("r.yaml").write_text(text)
    assert cause in cli("train", "r.yaml")
    assert not Path("runs").exists()


def test_a_recipe_as_windows_saves_it(tmp_path):
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "r.yaml").write_bytes("model: gan\r\nlearning_rate: 2e-4\r\n".encode(encoding))
        assert load_recipe(str(tmp_path / "r.yaml")).learning_rate == 2e-4
