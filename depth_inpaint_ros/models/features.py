"""The network's inputs. None tells of absolute depth. All are (images, 1, pooled height, pooled width)."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from depth_inpaint_ros.models.arithmetic import contrast, intensities, relative, softsign
from depth_inpaint_ros.models.inputs import FARTHEST, MEASURED, NEAREST
from depth_inpaint_ros.models.prefills import nearest_fill, smooth_fill

EDGE_TOLL, MOST_TOLL = 30, 60


def _neighbours(image: Tensor) -> tuple[Tensor, Tensor]:
    """The pixel to the left of each, and the one above."""
    padded = F.pad(image, (1, 0, 1, 0), mode="replicate")
    return padded[..., 1:, :-1], padded[..., :-1, 1:]


def _mean(image: Tensor) -> Tensor:
    return image.mean((2, 3), True)


def depth_features(pooled: Tensor, stride: Tensor, smooth: Tensor, nearest: Tensor) -> list[Tensor]:
    """`smooth` and `nearest` are the prefills, in log metres."""
    near, far, measured = (pooled[:, channel : channel + 1] for channel in (NEAREST, FARTHEST, MEASURED))
    mask = near.sign()
    left, above = _neighbours(smooth)
    return [
        mask,
        2 * (smooth - _mean(smooth)),
        4 * softsign(50 * (smooth - left)),
        4 * softsign(50 * (smooth - above)),
        4 * softsign(12 * (nearest - smooth)),
        4 * softsign(12 * (far - near) / (near + 1e-6)),  # an edge inside the square
        3 * (mask - measured),  # holes inside the square
        (softsign(stride - 2) + 0 * mask),
    ]


def guide_contrasts(pooled_guide: Tensor) -> list[Tensor]:
    """Of each pixel to the one above, and to the one on its left."""
    left, above = (intensities(neighbour) for neighbour in _neighbours(pooled_guide))
    return [contrast(intensities(pooled_guide), neighbour) for neighbour in (above, left)]


def step_costs(contrasts: list[Tensor]) -> list[Tensor]:
    """For the nearest prefill: crossing an edge of the guide is dear."""
    return [((EDGE_TOLL * step).square().clamp_max(MOST_TOLL) + 1.5).floor() for step in contrasts]


def guide_features(pooled_guide: Tensor, contrasts: list[Tensor], mask: Tensor, smooth: Tensor, cost: Tensor) -> list[Tensor]:
    """All are 0 for a uniform colour, which is how no guide looks. `cost` is that of the nearest prefill's path."""
    channels, edges = intensities(pooled_guide), [softsign(10 * step) for step in contrasts]

    brightness = (channels[0] + channels[1] + channels[2]) / 3
    around = smooth_fill(brightness * mask, mask, empty=12.0)
    darker = 3 * softsign(3 * relative(brightness, around))
    infrared_level = (pooled_guide < 0) * (4 * brightness / (brightness + 40))

    # A guide that is shifted, stale or of another scene has no stronger edges where the depth has its own.
    guide_edges = edges[0].maximum(edges[1])
    depth_left, depth_above = _neighbours(smooth)
    steps = (smooth - depth_left).abs().maximum((smooth - depth_above).abs())
    depth_edges = mask * (20 * steps - 1).clamp(0, 1)
    usual = _mean(guide_edges * mask) / (_mean(mask) + 1e-6)
    agreement = 8 * _mean((guide_edges - usual) * depth_edges) / (_mean(depth_edges) + 1e-3)
    effort = 3 * softsign(cost / 30) * usual.sign()
    return [3 * edges[0], 3 * edges[1], darker, infrared_level, agreement + torch.zeros_like(mask), effort]


class Prefilled(NamedTuple):
    features: list[Tensor]
    mask: Tensor
    nearest: Tensor
    smooth: Tensor
    """The two prefills, in log metres."""
    guided: list[Tensor]
    """The guide's own features, if there is one."""


def prefilled(stride: Tensor, pooled: Tensor, pooled_guide: Tensor | None) -> Prefilled:
    metres = pooled[:, NEAREST : NEAREST + 1]  # the nearest of each square, so that thin things survive
    mask = metres.sign()
    smooth = -smooth_fill(mask / metres.clamp_min(1e-3), mask).log()  # planes are linear in inverse depth
    if pooled_guide is None:
        nearest, guided = nearest_fill(smooth, metres > 0, None)[0], []
    else:
        contrasts = guide_contrasts(pooled_guide)
        nearest, cost = nearest_fill(smooth, metres > 0, step_costs(contrasts))
        guided = guide_features(pooled_guide, contrasts, mask, smooth, cost)
    return Prefilled(depth_features(pooled, stride, smooth, nearest) + guided, mask, nearest, smooth, guided)
