"""Scores and a sample picture on frames that training never sees."""

import numpy as np
import torch

from depth_inpaint_ros.core.gate import likely
from depth_inpaint_ros.core.settings import Settings
from depth_inpaint_ros.models.correctness import CENTRE, faults
from depth_inpaint_ros.models.inputs import MARGIN
from depth_inpaint_ros.models.model import Model
from depth_inpaint_ros.models.stages import Choices
from depth_inpaint_ros.pictures.panels import colour_depth, depth_range, side_by_side
from depth_inpaint_ros.training.batches import CAUSE_NAMES, Batch

Scores = dict[str, float]
TOLERATED = {"mae_mm": 1.02, "wrong_pct": 1.25, "behind_pct": 1.25}
"""A score that grows by no more than this factor is within the noise."""


@torch.no_grad()
def validate(model: Model, batches: list[Batch]) -> Scores:
    """The error when filling all, and the shares filled, wrong and behind by the default odds, before any geometric rule."""
    rows = []
    for batch in batches:
        choices = Choices(*model.choose(*batch.for_choice(model.survey(*batch.for_survey()))))
        floating, behind = faults(choices.safest, batch.around)
        filled = likely(choices.safest_right, choices.safest_behind, Settings.min_confidence)
        error = (choices.likeliest - batch.around[CENTRE]).abs()
        rows.append(torch.stack([error, filled, floating | behind, behind])[:, batch.causes != CAUSE_NAMES.index("measured")])
    error, filled, wrong, behind = torch.cat(rows, 1)
    kept = max(float(filled.sum()), 1)
    return {
        "mae_mm": 1000 * float(error.mean()),
        "filled_pct": 100 * float(filled.mean()),
        "wrong_pct": 100 * float(wrong @ filled) / kept,
        "behind_pct": 100 * float(behind @ filled) / kept,
    }


def described(scores: Scores) -> str:
    return ", ".join(f"{name} {value:.2f}" for name, value in scores.items())


def comparison(before: Scores, after: Scores) -> str:
    """The closing lines of a fine-tune."""
    worse = [name for name, factor in TOLERATED.items() if after[name] > factor * before[name] + 0.05]
    safer = after["wrong_pct"] * TOLERATED["wrong_pct"] < before["wrong_pct"]
    if after["filled_pct"] < before["filled_pct"] - 2 and not safer:
        worse.append("filled_pct")
    lines = [f"Held out, before: {described(before)}", f"Held out, after:  {described(after)}"]
    if worse:
        lines.append(f"Training made things worse ({', '.join(worse)}). Keep the weights that you started from.")
    return "\n".join(lines)


@torch.no_grad()
def sample_picture(model: Model, batch: Batch) -> np.ndarray:
    seen = batch.inputs["readings"][:4, 0, MARGIN:-MARGIN, MARGIN:-MARGIN]
    holes, filled, maps = seen == 0, seen.clone(), model.survey(*batch.for_survey())
    chunks = holes.nonzero().T.int().split(2**14, 1)
    filled[holes] = torch.cat([Choices(*model.choose(*batch.for_choice(maps, pixels))).likeliest for pixels in chunks])
    rows = []
    for images in zip(*(x.cpu().numpy() for x in (seen, filled, batch.truth[:4, 0])), strict=True):
        limits = depth_range(images[2])
        panels = {name: colour_depth(x, limits) for name, x in zip(("input", "filled", "truth"), images, strict=True)}
        rows.append(side_by_side(panels))
    return np.vstack(rows)
