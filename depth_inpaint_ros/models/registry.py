"""The table of models. It imports no network until one is built, so the names cost nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from depth_inpaint_ros.errors import InpaintError

if TYPE_CHECKING:
    from depth_inpaint_ros.models.model import Model


@dataclass(frozen=True)
class Paper:
    """How the paper feeds and trains a network, with the original works' optimisers."""

    inputs: int = 1
    """Channels: copies of the depth, and last the holes if `shows_holes`."""
    shows_holes: bool = False
    output: Literal["linear", "tanh", "sigmoid"] = "linear"
    """With `tanh`, the input runs from -1 to 1 as well."""
    losses: Literal["liu", "pix2pix", "lama"] = "liu"
    epochs: int = 7
    batch: int = 2
    learning_rate: float = 2e-4
    momentum: float = 0.9


@dataclass(frozen=True)
class Entry:
    network: str
    """`file:Class` under `networks/`."""
    paper: Paper | None = None
    mask_reach: int = 0
    """For a network that ignores what is masked: the prefills count as known this many pooled pixels into a hole.
    Partial convolutions ring at the mask's border, so that has to lie well away from any fill."""


MODELS = {
    "fast": Entry("fast:Fast"),
    "pconv": Entry("pconv:PConv", Paper(), mask_reach=32),
    "gan": Entry("gan:Generator", Paper(inputs=3, output="tanh", losses="pix2pix", momentum=0.5)),
    "unet": Entry("unet:UNet", Paper()),
    "lama": Entry("lama:LaMa", Paper(2, True, "sigmoid", "lama", epochs=5, batch=5, learning_rate=1e-3)),
}
FINE = {"fast_fine": "fast"}
"""Names for shipped weights that see each frame in twice the detail."""
SHIPPED = (*MODELS, *FINE)
"""The names that `weights` takes in place of a path."""
FEATURES, CONTEXT = 14, 5
MAX_CHOOSER_WIDTH, MAX_MASK_REACH = 256, 32
CHOICES: dict[str, Sequence[str | int]] = {
    "model": tuple(MODELS),
    "preset": ("choice", "paper"),
    "stride": range(5),
    "beside": ("square", "rays", "none"),
}


def paper_of(model: Any) -> Paper:
    papers = {name: entry.paper for name, entry in MODELS.items() if entry.paper}
    if not isinstance(model, str) or model not in papers:
        raise InpaintError(f"the paper has no model {model!r}; choose from {', '.join(papers)}")
    return papers[model]


@dataclass(frozen=True)
class Architecture:
    """All that it takes to rebuild a model around its weights."""

    model: str = "fast"
    width: float = 1.0
    """Scales the channel counts; 1 is the paper's size."""
    preset: str = "choice"
    """`choice`, or `paper` for the paper's own input and output."""
    stride: int = 0
    """The side of the squares that are pooled for the network, or 0 to follow the frame's size."""
    max_depth: float = 10.0
    """In the paper's preset, the metres that map to 1."""
    inputs: int = 0
    """How many channels the network takes, or 0 for all that its preset has."""
    chooser_width: int = 56
    judge_width: int = 32
    reach: int = 27
    """How many pixels far the chooser looks."""
    triage: bool = False
    """Whether the network judges itself well enough to settle pixels without the chooser."""
    context: int = 0
    """How many more maps the network hands the chooser. The first is `Maps.exposure`."""
    mask_reach: int = 0
    """As in `Entry`."""
    beside: str = "square"
    """Where the chooser takes a reading outright as its second guess: a `square` around the pixel, its `rays`, or `none`."""

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InpaintError(f"unknown {name} {getattr(self, name)!r}; choose from {', '.join(map(str, choices))}")
        if not (0 < self.width <= 4 and 0 < self.max_depth < 1e6):
            raise InpaintError("width must be above 0 and at most 4, and max_depth above 0")
        widths = range(1, MAX_CHOOSER_WIDTH + 1)
        if self.inputs not in range(FEATURES + 1) or any(
            n not in widths for n in (self.chooser_width, self.judge_width, self.reach)
        ):
            raise InpaintError(f"inputs must be at most {FEATURES}, and the chooser's sizes at most {MAX_CHOOSER_WIDTH}")
        if self.context not in range(CONTEXT + 1) or self.mask_reach not in range(MAX_MASK_REACH + 1):
            raise InpaintError(f"context must be at most {CONTEXT}, and mask_reach at most {MAX_MASK_REACH}")
        if not self.rated:
            paper_of(self.model)

    @property
    def rated(self) -> bool:
        """Whether the model says how likely its fills are to be right."""
        return self.preset == "choice"

    @property
    def sees_guides(self) -> bool:
        return self.rated and self.inputs in (0, FEATURES)

    @property
    def rates_outlines(self) -> bool:
        """Whether `Maps.exposure` means anything."""
        return self.context > 0

    @property
    def despeckles(self) -> bool:
        """Whether `fill="all"` takes medians. Older weights, which rate no outlines, give the depths that they always gave."""
        return self.rates_outlines

    def build(self) -> "Model":
        from depth_inpaint_ros.models.choice_model import OUTPUTS, ChoiceModel
        from depth_inpaint_ros.models.chooser import Chooser
        from depth_inpaint_ros.models.paper_model import PaperModel
        from depth_inpaint_ros.models.rays import Rays

        network = resolve_name(f"{__package__}.networks.{MODELS[self.model].network}")
        if self.preset == "paper":
            paper = paper_of(self.model)
            inputs = self.inputs or paper.inputs
            return PaperModel(network(inputs, 1, self.width), paper, inputs, self.max_depth)
        inputs = self.inputs or FEATURES
        chooser = Chooser(self.chooser_width, self.judge_width, self.context)
        rays = Rays(self.reach, self.beside)
        return ChoiceModel(network(inputs, OUTPUTS + self.context, self.width), inputs, rays, chooser, self.mask_reach)
