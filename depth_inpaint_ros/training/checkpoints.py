"""A checkpoint is a weights file that also holds the critic, the optimisers and the step."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.models import migration
from depth_inpaint_ros.models.building import arrays_of, load_arrays
from depth_inpaint_ros.models.registry import Architecture
from depth_inpaint_ros.models.weights import Weights, read_weights, under, weights_path
from depth_inpaint_ros.training.objective import Objective
from depth_inpaint_ros.training.recipe import Recipe

Optimisers = list[torch.optim.Optimizer]
CRITIC_PREFIX = "critic."


def record(recipe: Recipe, step: int) -> dict[str, Any]:
    """How a file was made. Only the last part of each path is kept, since weights get shared."""
    names: dict[str, Any] = {key: [Path(path).name for path in getattr(recipe, key)] for key in ("data", "guide")}
    names |= {"init": Path(recipe.init).name, "teacher": Path(recipe.teacher).name}
    return {"recipe": recipe.model_dump(mode="json", exclude={"save_every"}) | names, "step": step}


def checkpoint_of(architecture: Architecture, recipe: Recipe, objective: Objective, optimisers: Optimisers, step: int) -> Weights:
    trainer = {CRITIC_PREFIX + name: array for name, array in arrays_of(objective.critic).items()} if objective.critic else {}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            trainer |= {f"{number}.{index}.{name}": value.cpu().numpy() for name, value in state.items()}
    return Weights(architecture, arrays_of(objective.model), record(recipe, step), trainer=trainer)


def read_checkpoint(path: Path, recipe: Recipe) -> Weights:
    """Refuses one that another recipe made. Defaults have changed since version 1, so there only what is set counts."""
    checkpoint, wanted = read_weights(path), record(recipe, 0)["recipe"]
    stored = checkpoint.training["recipe"]
    defaults = {name: Recipe.model_fields[name].default for name in wanted} if checkpoint.version > 1 else {}
    for name, value in (defaults | stored).items():
        if wanted[name] != value and (checkpoint.version > 1 or name in recipe.model_fields_set):
            raise InpaintError(f"{path} comes from a recipe with another {name}; choose another --output, or pass it to --init")
    return checkpoint


def restore(checkpoint: Weights, objective: Objective, optimisers: Optimisers) -> None:
    """Loads the critic and the optimisers."""
    if objective.critic:
        load_arrays(objective.critic, under(CRITIC_PREFIX, checkpoint.trainer))
    names = {parameter: name for name, parameter in objective.model.named_parameters()}
    for number, optimiser in enumerate(optimisers):
        parameters = [names.get(parameter, "") for group in optimiser.param_groups for parameter in group["params"]]
        stored = [index for index, name in enumerate(parameters) if checkpoint.version > 1 or name not in migration.ADDED]
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, array in under(f"{number}.", checkpoint.trainer).items():
            position, kind = key.split(".")
            index = stored[int(position)]
            array = migration.grown(parameters[index], array) if checkpoint.version == 1 else array
            state.setdefault(index, {})[kind] = torch.from_numpy(array)
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def initial_weights(recipe: Recipe) -> Weights:
    """Those that `recipe.init` names. Their layers stay as they are, and the recipe sets the stride and the range."""
    weights = read_weights(weights_path(recipe.model, recipe.init))
    found = weights.architecture
    if (found.model, found.width, found.preset) != (recipe.model, recipe.width, recipe.preset):
        raise InpaintError(
            f"{weights.name} holds {found.model} of width {found.width} in the {found.preset} preset, "
            f"which does not fit the recipe's {recipe.model} of width {recipe.width}"
        )
    return replace(weights, architecture=replace(found, stride=recipe.architecture.stride, max_depth=recipe.max_depth))
