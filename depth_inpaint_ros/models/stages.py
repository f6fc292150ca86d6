"""What a model's two stages take and give, as tensors inside it and as NumPy arrays outside."""

from typing import Any, NamedTuple, TypeVar

from depth_inpaint_ros.models.correctness import tolerance

Array = TypeVar("Array")
INPUTS = {"survey": ("stride", "pooled", "pooled_guide"), "choose": ("pixels", "stride", "maps", "readings", "guide")}
"""In the order of each stage's arguments. The last is there only with a guide."""


def stage_inputs(stage: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {name: arrays[name] for name in INPUTS[stage] if name in arrays}


def graph_name(stage: str, guided: bool) -> str:
    return f"guided_{stage}" if guided else stage


class Maps(NamedTuple):
    """The network's own answer, for each pooled pixel."""

    estimate: Any
    """Metres."""
    certainty: Any
    """The logit that the estimate is right."""
    exposure: Any
    """The logit that the reading beside the near side of an outline lies behind the truth. Noise, unless there is a `context`."""


def map_channels(count: int) -> list[int]:
    """Where the `Maps` lie among a survey's channels. A model that has fewer repeats some, which then count as noise."""
    return [channel % count for channel in range(len(Maps._fields))]


class Choices(NamedTuple):
    """Two depths for each pixel, in metres, with the chances that they are right."""

    likeliest: Any
    likeliest_right: Any
    safest: Any
    safest_right: Any
    safest_behind: Any
    """The chance that the safest depth shows an obstacle as free space."""


MEDIAN_SIDE = 5
"""`fill="all"` gives the median of the likeliest depths in such a square."""


def confidence_in_median(confidence: Any, own: Any, median: Any) -> Any:
    """A median on another surface than a pixel's `own` depth can only be right if that is wrong. For arrays or tensors."""
    moved = abs(median - own) > tolerance(own)
    return confidence - moved * (2 * confidence - 1).clip(min=0)
