"""A checkpoint is a weights file that also holds the critic, the optimisers and the step."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.models.frame import Frame
from depth_inpaint_ros.models.weights import TRAINER_PREFIX, load_model, read_weights, save_weights, weights_path
from depth_inpaint_ros.training.objective import Objective
from depth_inpaint_ros.training.recipe import Recipe

Optimisers = list[torch.optim.Optimizer]


def record(recipe: Recipe, step: int) -> dict[str, Any]:
    """How a file was made. Only the last part of each path is kept, since weights get shared."""
    names = {"data": [path.name for path in recipe.data], "init": Path(recipe.init).name}
    return {"recipe": recipe.model_dump(mode="json", exclude={"save_every"}) | names, "step": step}


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def save_checkpoint(path: Path, recipe: Recipe, objective: Objective, optimisers: Optimisers, step: int) -> None:
    tensors = objective.frame.state_dict()
    if objective.critic:
        tensors |= objective.critic.state_dict(prefix=f"{TRAINER_PREFIX}critic.")
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{TRAINER_PREFIX}{number}.{index}.{name}": value for name, value in state.items()}
    save_weights(path, recipe.architecture, tensors, record(recipe, step))


def resume(path: Path, recipe: Recipe, objective: Objective, optimisers: Optimisers) -> int:
    """Restores everything, and returns the number of steps already taken."""
    _, tensors, training = read_weights(path)
    wanted = record(recipe, 0)["recipe"]
    if changed := [name for name, value in training["recipe"].items() if wanted[name] != value]:
        raise InpaintError(f"{path} comes from a recipe with another {changed[0]}; choose another --output, or pass it to --init")
    objective.frame.load_state_dict({name: x for name, x in tensors.items() if not name.startswith(TRAINER_PREFIX)})
    if objective.critic:
        objective.critic.load_state_dict(_under(f"{TRAINER_PREFIX}critic.", tensors))
    for number, optimiser in enumerate(optimisers):
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in _under(f"{TRAINER_PREFIX}{number}.", tensors).items():
            index, name = key.split(".")
            state.setdefault(int(index), {})[name] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return int(training["step"])


def initial_frame(recipe: Recipe) -> Frame:
    """A new model, started from `recipe.init` if there is one."""
    frame = recipe.architecture.build()
    if recipe.init:
        path = weights_path(recipe.model, recipe.init)
        source, trained = load_model(path)
        if (source.model, source.width, source.frame) != (recipe.model, recipe.width, recipe.preset):
            found = f"{source.model} of width {source.width} in the {source.frame} frame"
            raise InpaintError(f"{path} holds {found}, which does not fit the recipe's {recipe.model} of width {recipe.width}")
        frame.load_state_dict(trained.state_dict())
    return frame
