"""The training loop. Each step is seeded by its number, so a resumed run equals an unbroken one."""

import json
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from lightning_fabric import Fabric
from torch.utils.data import DataLoader

from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.files import save_png
from depth_inpaint_ros.models.building import arrays_of, build_model
from depth_inpaint_ros.models.choice_model import ChoiceModel
from depth_inpaint_ros.models.export import stage_graphs
from depth_inpaint_ros.models.paper_model import PaperModel
from depth_inpaint_ros.models.weights import Weights, save_weights
from depth_inpaint_ros.training import checkpoints
from depth_inpaint_ros.training.batches import Batch
from depth_inpaint_ros.training.choice_objective import ChoiceObjective
from depth_inpaint_ros.training.corpus import load_corpora
from depth_inpaint_ros.training.objective import Objective
from depth_inpaint_ros.training.paper_objective import PaperObjective
from depth_inpaint_ros.training.recipe import Recipe
from depth_inpaint_ros.training.validation import comparison, described, sample_picture, validate

VALIDATION_BATCHES, CALIBRATION_BATCHES = 16, 120
GPU_LOADERS = 8
"""Processes that make batches for a GPU. On the CPU they would only take cores from the model."""
PROGRESS_PERIOD = 30.0
"""Seconds."""


def _fabric(device: str) -> Fabric:
    """One process, or as many as `torchrun` started."""
    if device == "cuda" and not torch.cuda.is_available():
        raise InpaintError("device 'cuda' needs a GPU that PyTorch can use, and there is none; choose auto or cpu")
    accelerator = "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"
    local, world = (int(os.environ.get(name, 1)) for name in ("LOCAL_WORLD_SIZE", "WORLD_SIZE"))
    fabric = Fabric(accelerator=accelerator, devices=local, num_nodes=world // local, strategy="ddp" if world > 1 else "auto")
    fabric.launch()
    return fabric


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Tiny gradients are very slow on a CPU. The mode would also change the caller's own arithmetic, so it ends with the run."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class Trainer:
    def __init__(self, recipe: Recipe, output: Path, device: str = "auto") -> None:
        self.recipe, self.output, self.fabric = recipe, output, _fabric(device)
        self.checkpoint_path, self.weights_path = output / "checkpoint.safetensors", output / "weights.safetensors"
        checkpoint = checkpoints.read_checkpoint(self.checkpoint_path, recipe) if self.checkpoint_path.exists() else None
        if not checkpoint and self.weights_path.exists():
            raise InpaintError(f"{output} already holds weights; choose another --output")
        self.initial = checkpoints.initial_weights(recipe) if recipe.init else None
        self.first_step = int(checkpoint.training["step"]) if checkpoint else 0

        torch.manual_seed(recipe.seed)
        start = checkpoint or self.initial
        self.architecture = start.architecture if start else recipe.architecture
        self.model = build_model(start).requires_grad_() if start else self.architecture.build()
        self.objective = self._objective().to(self.fabric.device)
        self.objective.to(memory_format=torch.channels_last)
        self.optimisers = self.objective.optimisers()
        self.rates = [[group["lr"] for group in optimiser.param_groups] for optimiser in self.optimisers]
        if checkpoint:
            checkpoints.restore(checkpoint, self.objective, self.optimisers)
        self.corpus, self.held_out = load_corpora(recipe)

    def _objective(self) -> Objective:
        if isinstance(self.model, PaperModel):
            return PaperObjective(self.model, self.recipe)
        assert isinstance(self.model, ChoiceModel)
        return ChoiceObjective(self.model, self.recipe, self.architecture.stride)

    def batch(self, step: int) -> Batch:
        return self.objective.batch(self.corpus, np.random.default_rng((self.recipe.seed, step, self.fabric.global_rank)), step)

    def _batches(self) -> Iterable[Batch]:
        loaders = min(GPU_LOADERS, os.cpu_count() or 1) if self.fabric.device.type == "cuda" else 0
        steps = range(self.first_step, self.recipe.steps)
        return DataLoader(steps, batch_size=None, collate_fn=self.batch, num_workers=loaders)  # type: ignore[arg-type]

    def held_out_batches(self, count: int) -> list[Batch]:
        """The same on every call."""
        rng, steps = np.random.default_rng(0), self.recipe.steps
        return [self.objective.batch(self.held_out, rng, steps).to(self.fabric.device) for _ in range(min(count, steps))]

    def training_mode(self) -> None:
        for module in self.model.modules():
            module.training = not (self.recipe.freeze_norms and isinstance(module, torch.nn.BatchNorm2d))

    def _average_gradients(self) -> None:
        """Over the processes. A parameter that one process's batch did not reach counts there as zero."""
        parameters = [parameter for parameter in self.objective.parameters() if parameter.requires_grad]
        reached = self.fabric.all_reduce(torch.tensor([float(p.grad is not None) for p in parameters]), reduce_op="sum")
        parameters = [parameter for parameter, count in zip(parameters, reached, strict=True) if count]
        flat = torch.cat([(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in parameters])
        means = torch.as_tensor(self.fabric.all_reduce(flat)).split([parameter.numel() for parameter in parameters])
        for parameter, mean in zip(parameters, means, strict=True):
            parameter.grad = mean.view(parameter.shape)

    def step(self, number: int, batch: Batch) -> dict[str, float]:
        torch.manual_seed((self.recipe.seed * 10**8 + number) * self.fabric.world_size + self.fabric.global_rank + 1)
        factor = self.objective.rate_factor(number / self.recipe.steps)
        for optimiser, rates in zip(self.optimisers, self.rates, strict=True):
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * factor
        losses: dict[str, float] = {}
        for terms in self.objective.turns(batch.to(self.fabric.device)):
            self.objective.zero_grad()
            torch.stack(list(terms.values())).sum().backward()
            if self.fabric.world_size > 1:
                self._average_gradients()
            self.objective.clip_gradients()
            for optimiser in self.optimisers:
                optimiser.step()
            losses |= {name: term.item() for name, term in terms.items()}
        return losses

    def report(self, done: int, losses: dict[str, float]) -> None:
        """Validates, logs and saves."""
        if not all(weight.isfinite().all() for weight in self.model.parameters()):
            raise InpaintError(f"training diverged before step {done}; lower learning_rate (the last checkpoint is intact)")
        batches = self.held_out_batches(VALIDATION_BATCHES)
        scores = validate(self.model.eval(), batches)
        checkpoint = checkpoints.checkpoint_of(self.architecture, self.recipe, self.objective, self.optimisers, done)
        save_weights(self.checkpoint_path, checkpoint)
        save_png(self.output / f"sample_{done:07d}.png", sample_picture(self.model, batches[0]))
        with open(self.output / "log.jsonl", "a") as log:
            print(json.dumps({"step": done, "losses": losses, "validation": scores}), file=log)
        print(f"step {done}: loss {sum(losses.values()):.3f}, {described(scores)}", flush=True)
        self.training_mode()

    def finish(self) -> None:
        """Calibrates, and saves the weights with their graphs."""
        self.model.eval()
        self.objective.calibrate(self.held_out_batches(CALIBRATION_BATCHES))
        if self.initial:
            batches = self.held_out_batches(4 * VALIDATION_BATCHES)
            before = validate(build_model(self.initial).to(self.fabric.device), batches)
            print(comparison(before, validate(self.model, batches)), flush=True)
        training = checkpoints.record(self.recipe, self.recipe.steps)
        save_weights(
            self.weights_path, Weights(self.architecture, arrays_of(self.model), training, stage_graphs(self.model.cpu()))
        )

    @_without_denormals()
    def run(self) -> Path:
        """Trains to the end, and returns the weights file."""
        steps, speaks = self.recipe.steps, self.fabric.is_global_zero
        totals: Counter[str] = Counter()
        reported, started, shown = self.first_step, time.monotonic(), -PROGRESS_PERIOD
        self.training_mode()
        for done, batch in enumerate(self._batches(), self.first_step + 1):
            totals.update(self.step(done - 1, batch))
            elapsed = time.monotonic() - started
            if speaks and elapsed > shown + PROGRESS_PERIOD:  # plain lines, which also show in a log
                left = elapsed / (done - self.first_step) * (steps - done)
                print(f"step {done} of {steps}" + (f", {left / 60:.0f} min left" if shown >= 0 else ""), flush=True)
                shown = elapsed
            if speaks and (done % self.recipe.save_every == 0 or done == steps):
                self.report(done, {name: total / (done - reported) for name, total in totals.items()})
                totals, reported = Counter(), done
        if speaks:
            self.finish()
        self.fabric.barrier()
        return self.weights_path
