"""The full-resolution part of the frame: a small per-pixel network, run on hole pixels only.

Each pixel looks along eight rays for real readings, weighs them against the network's sketch, and
makes two guesses: the likeliest depth, and the nearest plausible surface. A judge rates both.
Tensors are (channels, pixels), and depths are logarithms relative to the sketch's estimate.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_inpaint_ros.models.prefills import RANK, unpack

DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
STEPS = (1, 2, 3, 4, 6, 9, 13)
BEYOND = 2
"""A ray's slope is taken over this many pixels past its first reading."""
MARGIN = STEPS[-1] + BEYOND
"""The blank border that the readings need, so that no ray leaves them."""
SKETCHED, HINTS = 4, 6
CANDIDATES = len(DIRECTIONS) + SKETCHED


class Guesses(NamedTuple):
    estimate: Tensor
    """(pixels,) log depth by the network alone."""
    log_depth: Tensor
    """(2, pixels) the likeliest depth, then the nearest plausible one."""
    logits: Tensor
    """(3, pixels) the odds that each guess is right, then that the likeliest lies behind the truth."""


class Dense(nn.Linear):
    """A linear layer with the channels first, so that elementwise work runs along long rows."""

    def forward(self, x: Tensor) -> Tensor:
        return self.weight @ x + self.bias[:, None]


class Chooser(nn.Module):
    directions: Tensor
    steps: Tensor
    step_gain: Tensor

    def __init__(self, hidden: int = 40) -> None:
        super().__init__()
        features = 2 * CANDIDATES + 2 * len(DIRECTIONS) + HINTS
        self.trunk = nn.Sequential(Dense(features, hidden), nn.ReLU(), Dense(hidden, hidden), nn.ReLU())
        self.votes = Dense(hidden, CANDIDATES + 1)
        self.controls = Dense(hidden, 3)
        self.judge = nn.Sequential(Dense(hidden + 7, 16), nn.ReLU(), Dense(16, 3))
        for parameter in (*self.votes.parameters(), *self.controls.parameters()):
            nn.init.zeros_(parameter)
        rank = torch.arange(len(STEPS)) - len(STEPS) // 2  # centred, to stay in float32's range
        self.register_buffer("directions", torch.tensor(DIRECTIONS, dtype=torch.int32), persistent=False)
        self.register_buffer("steps", torch.tensor(STEPS, dtype=torch.int32), persistent=False)
        self.register_buffer("step_gain", (-RANK * rank).exp()[:, None, None], persistent=False)

    def cast_rays(self, readings: Tensor, centre: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For each direction: whether it met a reading, and that reading's log depth, distance and slope."""
        flat = readings.flatten()
        stride = self.directions[:, :1] * readings.shape[3] + self.directions[:, 1:]
        first = (take(flat, centre + self.steps[:, None, None] * stride) * self.step_gain).amax(0)
        met = first > 0
        depth, rank = unpack(first.clamp_min(1e-26).log())
        distance = take(self.steps, (len(STEPS) // 2 - rank).clamp_max(len(STEPS) - 1).int())
        further = take(flat, centre + (distance + BEYOND) * stride)
        slope = torch.where(met & (further > 0), (1 - further * (-depth).exp()) / BEYOND, 0.0)
        return met, depth, distance.float(), slope

    def forward(self, readings: Tensor, centre: Tensor, estimate: Tensor, sketched: Tensor, hints: Tensor) -> Guesses:
        met, depth, distance, slope = self.cast_rays(readings, centre)
        anchor = estimate.detach()
        rays, sketched = torch.where(met, depth - anchor, 0.0), sketched - anchor
        remoteness = torch.where(met, 4 * (distance - 1) / (distance + 3), 4.0)
        offsets = torch.cat([rays, sketched]).detach()
        sizes = [2 * softsign(6 * offsets), softsign(80 * offsets)]
        hidden = self.trunk(torch.cat([*sizes, remoteness - 2, 2 * softsign(60 * slope), hints]))

        controls = self.controls(hidden)
        correction, slant, caution = 0.01 * controls[0], controls[1], F.softplus(controls[2] + 2)
        rays = rays + 0.3 * slant * distance * slope.clamp(-0.01, 0.01)
        candidates = torch.cat([rays, sketched, (estimate - anchor)[None]])
        votes = 3 * self.votes(hidden) - F.pad(remoteness, (0, 0, 0, SKETCHED + 1), value=1.5)
        likeliest, best_doubts = blend(votes, candidates, rays)
        nearest, near_doubts = blend(votes - 3 * caution * softsign(12 * (candidates - likeliest).detach()), candidates, rays)

        guesses = torch.stack([likeliest, nearest]) + correction
        apart = 2 * softsign(12 * (likeliest - nearest))
        doubts = torch.stack([*best_doubts, *near_doubts, apart, softsign(6 * likeliest), anchor.clamp(-2, 0.4)])
        return Guesses(estimate, anchor + guesses, self.judge(torch.cat([hidden, doubts.detach()])))


def take(flat: Tensor, index: Tensor) -> Tensor:
    return flat.index_select(0, index.flatten()).view_as(index)


def softsign(x: Tensor) -> Tensor:
    """Written out, so that inference runtimes fuse it with its neighbours."""
    return x / (1 + x.abs())


def blend(votes: Tensor, candidates: Tensor, rays: Tensor) -> tuple[Tensor, list[Tensor]]:
    """The voted depth, and two signs of trouble: split votes, and no real reading close to the result."""
    weights = (votes - votes.detach().amax(0)).exp()
    total = weights.sum(0)
    depth = (weights * candidates).sum(0) / total
    spread = (weights * (candidates - depth).abs()).detach().sum(0) / total
    gap = (rays - depth).detach().abs().amin(0)
    return depth, [4 * x / (x + 0.02) - 1 for x in (spread, gap)]
