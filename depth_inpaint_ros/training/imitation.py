"""Learning from a teacher's answers. They are less noisy than right and wrong, and also exist in a real frame's own holes."""

import torch
import torch.nn.functional as F
from torch import Tensor

from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.models.building import build_model
from depth_inpaint_ros.models.choice_model import ChoiceModel
from depth_inpaint_ros.models.chooser import Guesses
from depth_inpaint_ros.models.inputs import MEASURED
from depth_inpaint_ros.models.weights import read_weights, weights_path
from depth_inpaint_ros.training.batches import Batch

DRAWS = 8
"""For each scored pixel, so many are drawn in search of a real frame's own holes."""
REACH = 3
"""In pooled pixels. Deeper in a hole, little is ever filled."""
ODDS_WEIGHT, DEPTH_WEIGHT = 3.0, 15.0


def load_teacher(name: str) -> ChoiceModel:
    teacher = build_model(read_weights(weights_path("fast", name)))
    if not isinstance(teacher, ChoiceModel):
        raise InpaintError(f"{name} is of the paper's preset, which gives no odds to imitate; choose another teacher")
    return teacher


def _in_own_holes(batch: Batch) -> Tensor:
    """(3, count) pixels near readings, whose truth is unknown."""
    images, _, height, width = batch.truth.shape
    count, stride = DRAWS * batch.pixels.shape[1], int(batch.inputs["stride"])
    image, row, column = pixels = torch.stack([torch.randint(n, (count,)) for n in (images, height, width)]).to(batch.pixels)
    near = F.max_pool2d(batch.inputs["pooled"][:, MEASURED], 2 * REACH + 1, 1, REACH) > 0
    return pixels[:, (batch.truth[image, 0, row, column] == 0) & near[image, row // stride, column // stride]]


def odds_apart(logits: Tensor, others: Tensor) -> Tensor:
    """Odds beyond about a thousand to one count as the same."""
    return F.smooth_l1_loss(logits.clamp(-7, 7), others.clamp(-7, 7), reduction="none", beta=0.5)


def _difference(own: Guesses, taught: Guesses) -> Tensor:
    """For each pixel."""
    odds = [torch.cat([guesses.certainty, guesses.right, guesses.behind]) for guesses in (own, taught)]
    depths = [torch.cat([guesses.estimate, guesses.metres]).clamp_min(1e-6).log() for guesses in (own, taught)]
    return ODDS_WEIGHT * odds_apart(*odds).mean(0) + DEPTH_WEIGHT * (depths[0] - depths[1]).abs().clamp_max(0.5).mean(0)


def imitation_loss(model: ChoiceModel, teacher: ChoiceModel, batch: Batch, maps: Tensor, guesses: Guesses) -> Tensor:
    """`maps` and `guesses` are the model's for the batch."""
    unscored = _in_own_holes(batch)
    with torch.no_grad():
        taught = teacher.guess(*batch.for_choice(teacher.survey(*batch.for_survey()), torch.cat([batch.pixels, unscored], 1)))
    more = model.guess(*batch.for_choice(maps, unscored))
    return _difference(Guesses(*(torch.cat(pair, 1) for pair in zip(guesses, more, strict=True))), taught).mean().nan_to_num()
