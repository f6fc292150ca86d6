"""The full-size part of the model: a small per-pixel network, run on hole pixels only.

Each pixel weighs the readings that its rays meet against the network's surfaces, and makes two guesses: the
likeliest depth, and the nearest plausible one. A judge rates both. Tensors are (channels, pixels), and
depths are logarithms of their ratio to the network's estimate.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_inpaint_ros.models.arithmetic import softmax_mean, softsign
from depth_inpaint_ros.models.rays import NONE_BESIDE, RAYS, Contrasts, Hits
from depth_inpaint_ros.models.stages import Maps

SURFACES = 4
"""The network's: two prefills and two of its own."""
CANDIDATES = RAYS + SURFACES + 1
"""The last is the network's estimate."""
HINTS, GUIDE_HINTS = 6, 4
DOUBTS, SUPPORTS, GUIDE_SUPPORTS = 7, 12, 4
"""How many of each the judge is given."""

COARSE_GAIN, EDGE_GAIN, SLOPE_GAIN, FINE_GAIN = 6, 12, 60, 80
"""A relative difference of 1 / gain drives its feature halfway to its limit."""
SAME_SURFACE = 0.04
"""The relative difference at which a reading stops supporting a guess."""
CORRECTION_UNIT, MAX_SLOPE = 0.01, 0.01
UNMET, SURFACE_REMOTENESS = 4.0, 1.5
"""Votes are handicapped by remoteness: 0 for an adjacent reading, and these for a ray that met none and for the network."""


class Guesses(NamedTuple):
    estimate: Tensor
    certainty: Tensor
    exposure: Tensor
    """(1, pixels) each: the network's own `Maps`."""
    metres: Tensor
    """(2, pixels): the likeliest depth, then the nearest plausible one."""
    right: Tensor
    """(2, pixels) logits that each is right."""
    behind: Tensor
    """(2, pixels) logits that each lies behind the truth."""


class Dense(nn.Linear):
    """A linear layer with the channels first, so that elementwise work runs along long rows."""

    def forward(self, x: Tensor) -> Tensor:
        return self.weight @ x if self.bias is None else self.weight @ x + self.bias[:, None]


class Chooser(nn.Module):
    def __init__(self, width: int, judge_width: int, context: int) -> None:
        super().__init__()
        self.context = context
        features = 2 * (RAYS + SURFACES) + 2 * RAYS + HINTS + context
        self.trunk = nn.Sequential(Dense(features, width), nn.ReLU(), Dense(width, width), nn.ReLU())
        self.votes = Dense(width, CANDIDATES)
        self.controls = Dense(width, 3)
        self.judge = nn.Sequential(Dense(width + DOUBTS + SUPPORTS, judge_width), nn.ReLU(), Dense(judge_width, 4))
        # The guide's layers have no bias, so a guide without contrast changes nothing.
        self.guide_trunk = Dense(2 * RAYS + 1 + GUIDE_HINTS, width, bias=False)
        self.guide_trust = Dense(width, 2)
        self.guide_judge = Dense(GUIDE_SUPPORTS, judge_width, bias=False)
        for layer in (self.votes, self.controls, self.guide_trunk, self.guide_trust, self.guide_judge):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    def forward(
        self, hits: Hits, network: Maps, surfaces: Tensor, hints: Tensor, guide: tuple[Contrasts, Tensor] | None
    ) -> Guesses:
        """`surfaces` are (4, pixels). `guide` has the contrasts and its own hints."""
        anchor, hints = network.estimate.detach(), torch.cat([network.certainty / 3, hints])
        rays = ((hits.metres + (1 - hits.met) * anchor) / anchor).log()  # 0 where a ray met nothing
        remoteness = UNMET - hits.met * (4 * UNMET / (hits.distance + 3))
        offsets = torch.cat([rays, surfaces.detach()])
        sizes = [2 * softsign(COARSE_GAIN * offsets), softsign(FINE_GAIN * offsets)]
        first = self.trunk[0](torch.cat([*sizes, remoteness - 2, 2 * softsign(SLOPE_GAIN * hits.slope), hints]))
        if guide:
            contrasts, guide_hints = guide
            first = first + self.guide_trunk(torch.cat([3 * torch.cat(contrasts), guide_hints]))
        hidden = self.trunk[1:](first)

        handicaps = remoteness
        if guide:
            trust = F.softplus(self.guide_trust(hidden))
            unlike = 4 * trust[:1] * contrasts.end + 2 * trust[1:] * contrasts.halfway
            handicaps = remoteness + unlike - unlike.mean(0, True)
        votes = 3 * self.votes(hidden) - F.pad(handicaps, (0, 0, 0, SURFACES + 1), value=SURFACE_REMOTENESS)

        correction, slant, caution = self.controls(hidden).split(1)
        rays = rays + 0.3 * slant * hits.distance * hits.slope.clamp(-MAX_SLOPE, MAX_SLOPE)
        candidates = torch.cat([rays, surfaces, network.estimate / anchor - 1])
        likeliest, likeliest_doubts = _blend(votes, candidates, rays)
        farther = softsign(EDGE_GAIN * (candidates - likeliest).detach())
        nearest, nearest_doubts = _blend(votes - 3 * F.softplus(caution + 2) * farther, candidates, rays)
        # A reading beside the pixel cannot float, only lie behind.
        nearest = torch.where(hits.beside < NONE_BESIDE, (hits.beside / anchor).log(), nearest)
        guesses = torch.cat([likeliest, nearest])

        with torch.no_grad():
            apart = 2 * softsign(EDGE_GAIN * (likeliest - nearest))
            scale = anchor.log().clamp(-2, 0.4)  # up close, the tolerance of 30 mm is more than 2%
            doubts = [*likeliest_doubts, *nearest_doubts, apart, softsign(COARSE_GAIN * likeliest), scale]
            beyond = rays - guesses[:, None]  # (guesses, rays, pixels)
            agree = hits.met * (1 - beyond.abs() / SAME_SURFACE).relu()
            supports = _supports(beyond, agree, closeness=1 - remoteness / UNMET)
        verdict = self.judge[0](torch.cat([hidden, *doubts, *supports]))
        if guide:
            verdict = verdict + self.guide_judge(_guide_supports(agree, hits.met - agree, contrasts))
        logits, metres = self.judge[1:](verdict), anchor * (guesses + CORRECTION_UNIT * correction).exp()
        return Guesses(network.estimate, network.certainty, network.exposure, metres, logits[:2], logits[2:])


def _blend(votes: Tensor, candidates: Tensor, rays: Tensor) -> tuple[Tensor, list[Tensor]]:
    """The voted depth, and two signs of trouble: split votes, and no reading close to the result."""
    depth, weights = softmax_mean(votes, candidates, 0)
    with torch.no_grad():
        spread = (weights * (candidates - depth).abs()).sum(0, True)
        gap = (rays - depth).abs().amin(0, True)
    return depth, [4 * x / (x + 0.02) - 1 for x in (spread, gap)]


def _supports(beyond: Tensor, agree: Tensor, closeness: Tensor) -> list[Tensor]:
    """What the gate's rules ask of each guess, as (guesses, pixels): is it beside, between or behind the readings?"""
    nearer = (-EDGE_GAIN * beyond - 0.5).clamp(0, 1) * closeness
    farther = (EDGE_GAIN * beyond - 0.5).clamp(0, 1) * closeness
    spanned = agree[:, : RAYS // 2] * agree[:, RAYS // 2 :]
    return [
        3 * (agree * closeness).amax(1),
        agree.sum(1) / 2,
        spanned.sum(1),
        4 * nearer.amax(1),
        nearer.sum(1),
        4 * farther.amax(1),
    ]


def _guide_supports(agree: Tensor, disagree: Tensor, contrasts: Contrasts) -> Tensor:
    """(4, pixels): the mean contrast to the readings that agree with each guess, and to the others."""
    unlike = contrasts.end + contrasts.halfway
    return torch.cat([2 * (share * unlike).sum(1) / (share.sum(1) + 0.1) for share in (agree, disagree)])
