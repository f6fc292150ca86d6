"""What a hole pixel sees along eight rays. Tensors are (rays, pixels)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from depth_inpaint_ros.models.arithmetic import contrast, intensities, relative, softsign, take
from depth_inpaint_ros.models.inputs import MARGIN

DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
"""(rows, columns) of one step. The second half is opposite to the first."""
RAYS = len(DIRECTIONS)
BEYOND = 2
"""A ray's slope is taken over this many pixels past its first reading."""
STEPS = (1, 2, 3, 4, 6, 9, 13, 19, MARGIN - BEYOND)
"""The distances at which a ray looks."""
BESIDE = tuple((row, column) for row in range(-2, 3) for column in range(-2, 3) if 0 < abs(row) + abs(column) < 4)
"""Within about two pixels: a square of five without its corners."""
NONE_BESIDE = 1000.0


class Hits(NamedTuple):
    met: Tensor
    """1 where the ray met a reading, else 0."""
    metres: Tensor
    distance: Tensor
    """In steps."""
    slope: Tensor
    """The relative change of depth with each step back towards the pixel."""
    beside: Tensor
    """(1, pixels): the nearest reading `BESIDE` the pixel, or `NONE_BESIDE`."""


class Contrasts(NamedTuple):
    """How the guide at the pixel differs from the guide along each ray, from 0 to 1."""

    end: Tensor
    halfway: Tensor
    brighter: Tensor
    """(1, pixels), from -1 to 1, against the rays' ends: a shadow is darker than them, and a glare brighter."""


def _flat(offsets: Tensor, image: Tensor) -> Tensor:
    """(count, 2) rows and columns as (count, 1) offsets in the flattened image."""
    return offsets[:, :1] * image.shape[3] + offsets[:, 1:]


class Rays(nn.Module):
    directions: Tensor
    steps: Tensor
    beside: Tensor

    def __init__(self, reach: int, beside: str) -> None:
        super().__init__()
        self.beside_rule = beside
        steps = [step for step in STEPS if step <= reach]
        self.reach = steps[-1]
        self.register_buffer("directions", torch.tensor(DIRECTIONS, dtype=torch.int32), persistent=False)
        self.register_buffer("steps", torch.tensor(steps, dtype=torch.int32)[:, None, None], persistent=False)
        self.register_buffer("beside", torch.tensor(BESIDE, dtype=torch.int32), persistent=False)

    def cast(self, readings: Tensor, centre: Tensor) -> Hits:
        """`centre` is each pixel's position in the flattened `readings`."""
        step = _flat(self.directions, readings)
        samples = take(readings, centre + self.steps * step)  # (steps, rays, pixels)
        # Any reading counts for MARGIN less its distance, and a hole for 0, so the largest is the first reading.
        closeness = (1e6 * samples).minimum((MARGIN - self.steps).float()).amax(0)
        distance = (MARGIN - closeness).clamp_max(self.reach)
        hit = centre + distance.int() * step
        metres, further = take(readings, hit), take(readings, hit + BEYOND * step)
        met = closeness.clamp_max(1)
        slope = (met * further).sign() * (metres - further) / (BEYOND * metres + 1e-9)
        if self.beside_rule == "square":
            beside = take(readings, centre + _flat(self.beside, readings))
        else:
            beside = metres * (distance <= (2 if self.beside_rule == "rays" else 0))
        return Hits(met, metres, distance, slope, beside.maximum(NONE_BESIDE - 1e9 * beside).amin(0, True))

    def compare(self, guide: Tensor, centre: Tensor, hits: Hits) -> Contrasts:
        step, past = _flat(self.directions, guide), hits.distance + 1
        own = intensities(take(guide, centre[None]))
        end, halfway = (intensities(take(guide, centre + reach.int() * step)) for reach in (past, (past / 2).floor()))
        brighter = (hits.met * relative(own[1], end[1])).sum(0, True)
        to_end, to_halfway = (hits.met * softsign(8 * contrast(own, there)) for there in (end, halfway))
        return Contrasts(to_end, to_halfway, softsign(brighter / 2))
