"""A training recipe: what a YAML file may say, and the paper's preset."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.files import shipped
from depth_inpaint_ros.models.inputs import ALIGNMENT
from depth_inpaint_ros.models.registry import CONTEXT, MODELS, Architecture, paper_of
from depth_inpaint_ros.simulation.sensor import CAUSES


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: str
    width: float = 1.0
    stride: int = 0
    """The side of the squares that are pooled for the network, or 0 to train for all."""
    preset: Literal["choice", "paper"] = "choice"
    max_depth: float = Field(10.0, gt=0, le=32)
    """Readings beyond this many metres count as strays. The paper's preset maps it to 1."""
    init: str = ""
    """Weights to start from: a file, or a shipped model's name."""
    teacher: str = ""
    """Weights whose answers are imitated, named in the same way. They may be another model's."""

    rooms: int = Field(1200, ge=0)
    data: list[Path] = []
    """Recordings, each drawn from equally often."""
    topic: str = ""
    guide: list[str] = []
    """None for each recording's own; else one folder, topic or `off` for all, or one for each."""
    depth_scale: float | None = None
    real_share: float = Field(0.5, gt=0, le=1)
    """The share of each batch that comes from `data`, if there is any."""

    causes: dict[str, PositiveFloat] = {}
    """Factors on how often some causes of holes are drawn."""

    steps: int = Field(4000, ge=1)
    batch: int = Field(6, ge=2)
    crop: int = Field(384, ge=2 * ALIGNMENT, le=2048, multiple_of=2 * ALIGNMENT)
    pixels: int = Field(2048, ge=16)
    """Hidden pixels scored in each crop."""
    learning_rate: float = Field(0.002, gt=0)
    network_rate: float = Field(1.0, ge=0)
    """The network's learning rate, as a share of the chooser's."""
    freeze_norms: bool = False
    """Keeps the batch norms' statistics, which small batches would only disturb in a trained network."""
    adversarial: float = Field(0.0, ge=0)
    """The weight of a PatchGAN's loss."""
    seed: int = Field(0, ge=0)
    save_every: int = Field(500, ge=1)

    @property
    def architecture(self) -> Architecture:
        plain = Architecture(self.model, self.width, self.preset, 1 if self.preset == "paper" else self.stride, self.max_depth)
        entry = MODELS[self.model]
        return replace(plain, triage=True, context=CONTEXT, mask_reach=entry.mask_reach) if plain.rated else plain


def _paper_preset(model: object) -> dict[str, Any]:
    """The paper's epochs of 44,984 images, with the original works' learning rates."""
    paper = paper_of(model)
    schedule = {"batch": paper.batch, "steps": paper.epochs * 44984 // paper.batch, "learning_rate": paper.learning_rate}
    return {"preset": "paper", "width": 1.0, "crop": 512, "real_share": 1.0} | schedule


class _UniqueKeys(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"{repeated[0]!r} is set twice")
        return super().construct_mapping(node, deep)


def load_recipe(name: str, preset: str | None = None, **overrides: Any) -> Recipe:
    """Reads a YAML file, or a shipped model's recipe. Overrides that are None are ignored."""
    recipes = {path.stem.removeprefix("train_"): path for path in sorted(shipped("config").glob("train_*.yaml"))}
    path = recipes.get(name, Path(name))
    if not path.is_file():
        raise InpaintError(f"no recipe at {path}; give a YAML file or one of {', '.join(recipes)}")
    try:
        values = yaml.load(path.read_bytes(), _UniqueKeys)
    except yaml.YAMLError as error:
        raise InpaintError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise InpaintError(f"{path} must hold `name: value` lines")
    if preset == "paper" and values.get("preset") != "paper":
        values |= _paper_preset(values.get("model")) | {"init": "", "teacher": "", "causes": {}, "freeze_norms": False}
    elif values.get("preset") == "paper":
        values = _paper_preset(values.get("model")) | values
    values |= {key: value for key, value in (overrides | {"preset": preset}).items() if value is not None}
    try:
        recipe = Recipe.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        unknown = fault["type"] == "extra_forbidden"
        reason = f"no such setting; choose from {', '.join(Recipe.model_fields)}" if unknown else fault["msg"]
        raise InpaintError(f"{path}: {fault['loc'][0]}: {reason}") from None
    _ = recipe.architecture  # raises for an unknown model, width or stride
    if len(recipe.guide) not in (0, 1, len(recipe.data)):
        raise InpaintError(f"{path}: give one guide for all the data, or one for each of its {len(recipe.data)} recordings")
    if unknown_causes := [cause for cause in recipe.causes if cause not in CAUSES]:
        raise InpaintError(f"{path}: no cause {unknown_causes[0]!r}; choose from {', '.join(CAUSES)}")
    if (recipe.teacher or recipe.causes) and recipe.preset == "paper":
        raise InpaintError(f"{path}: the paper's preset takes no teacher and no causes")
    if not recipe.rooms and not recipe.data:
        raise InpaintError(f"{path}: nothing to train on; set rooms above 0 or give data")
    return recipe.model_copy(update={"data": [folder.expanduser() for folder in recipe.data]})
