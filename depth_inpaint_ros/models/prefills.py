"""Classical fills that the networks choose among. They need float32: half precision loses metres."""

import torch
import torch.nn.functional as F
from torch import Tensor

RANK = 16.0
"""Log depth lies within +-RANK/2, so `log depth + RANK * distance` holds both in one number,
and the minimum of such keys is the closest reading (the shallower one, in a tie)."""


def unpack(key: Tensor) -> tuple[Tensor, Tensor]:
    """The log depth and the whole-number distance in a key."""
    distance = (key / RANK + 0.5).floor()
    return key - RANK * distance, distance


def smooth_fill(value: Tensor, weight: Tensor, levels: int) -> Tensor:
    """Push-pull interpolation of `value` where `weight` is 0 (and `value` is too). Sides are multiples of 2**levels."""
    pyramid = [(value, weight)]
    for _ in range(levels):
        value, weight = (F.avg_pool2d(x, 2) for x in (value, weight))
        pyramid.append((value, weight))
    fill = (value.sum((2, 3), True) + 1e-9) / (weight.sum((2, 3), True) + 1e-9)
    for level, (value, weight) in enumerate(reversed(pyramid)):
        if level:
            fill = F.interpolate(fill, scale_factor=2.0, mode="bilinear")
        fill = fill + (value / weight.clamp_min(1e-9) - fill) * (2 * weight).clamp_max(1)
    return fill


def nearest_fill(log_depth: Tensor, valid: Tensor, jumps: tuple[int, ...]) -> Tensor:
    """The closest valid value by city-block distance, within `sum(jumps)` pixels along each axis.

    Pixels out of that reach keep their value.
    """
    reach, unreached = sum(jumps), 2048.0
    key = F.pad(torch.where(valid, log_depth, unreached), (reach,) * 4, value=unreached)
    for k in reversed(jumps):
        key = key[..., k:-k, :].minimum(key[..., : -2 * k, :].minimum(key[..., 2 * k :, :]) + RANK * k)
    for k in reversed(jumps):
        key = key[..., k:-k].minimum(key[..., : -2 * k].minimum(key[..., 2 * k :]) + RANK * k)
    return torch.where(key < unreached, unpack(key)[0], log_depth)
