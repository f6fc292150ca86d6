"""The model around every network: prefills and features, the network, then a choice among real surfaces for each pixel."""

from contextlib import nullcontext
from itertools import accumulate, pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from depth_inpaint_ros.models.arithmetic import softmax_mean, softsign, take
from depth_inpaint_ros.models.chooser import CORRECTION_UNIT, GUIDE_HINTS, SURFACES, Chooser, Guesses
from depth_inpaint_ros.models.features import prefilled
from depth_inpaint_ros.models.inputs import MARGIN
from depth_inpaint_ros.models.model import Model
from depth_inpaint_ros.models.networks.layers import OWN_SURFACES, Network
from depth_inpaint_ros.models.rays import Rays
from depth_inpaint_ros.models.stages import Choices, Maps

OUTPUTS = 2 + SURFACES + OWN_SURFACES
"""Of the network: its certainty, a correction, a vote for each surface, and its own surfaces. The context comes on top."""
SURFACE_UNIT = 0.1
NEAREST_LEAD = 3
"""The nearest prefill starts with this many more votes than the others."""
RISK_WEIGHT, LIKELIEST_LEAD = 4, 0.02
"""In picking the safer guess, a fill behind the truth counts as so many more faults, and the likeliest has that lead."""


class ChoiceModel(Model):
    counting: Tensor

    def __init__(self, network: Network, features: int, rays: Rays, chooser: Chooser, mask_reach: int) -> None:
        super().__init__(network)
        self.features, self.rays, self.chooser, self.mask_reach = features, rays, chooser, mask_reach
        self.maps = (1, 1, chooser.context, SURFACES, SURFACES - 1, GUIDE_HINTS)
        """Of `survey`: the estimate, the certainty, the context, the surfaces, the gaps between their votes, a guide's hints."""
        self.register_buffer("counting", torch.arange(sum(self.maps), dtype=torch.int32)[:, None], persistent=False)
        for parameter in network.head.parameters():
            nn.init.zeros_(parameter)

    def survey(self, stride: Tensor, pooled: Tensor, pooled_guide: Tensor | None = None) -> Tensor:
        features, mask, nearest, smooth, guided = prefilled(stride, pooled, pooled_guide)
        if not self.network.skips_absent_inputs:
            features = features + [torch.zeros_like(mask)] * (self.features - len(features))
        with torch.autocast("cuda", torch.bfloat16) if self.training and mask.is_cuda else nullcontext():
            output = self.run_network(_stacked(features[: self.features]), _widened(mask, self.mask_reach))

        cell, (images, _, *size), flat = self.network.cell, output.shape, output.flatten(2)  # flat, as in `_stacked`
        per_pixel, offsets = (part.reshape(images, -1, *size) for part in (flat[:, :-OWN_SURFACES], flat[:, -OWN_SURFACES:]))
        if cell == 1:  # a runtime would still copy the images for each step below
            own = smooth + SURFACE_UNIT * offsets
        else:
            per_pixel, own = F.pixel_shuffle(per_pixel, cell), F.avg_pool2d(smooth, cell) + SURFACE_UNIT * offsets
            own = F.interpolate(own, scale_factor=float(cell), mode="bilinear")
        certainty, correction, votes = per_pixel[:, : 2 + SURFACES].split((1, 1, SURFACES), 1)
        context = [per_pixel[:, 2 + SURFACES :]] if self.chooser.context else []
        surfaces = _stacked([nearest, own, smooth])
        lead = NEAREST_LEAD * (self.counting[:SURFACES, None] == 0)
        estimate = softmax_mean(votes + lead, surfaces, 1)[0] + CORRECTION_UNIT * correction
        vote_gaps = softsign((votes[:, :-1] - votes[:, 1:]) / 3)
        metres, offsets = estimate.clamp(-8, 6).exp(), surfaces - estimate.detach()
        return _stacked([metres, certainty, *context, offsets, vote_gaps, *guided[-GUIDE_HINTS:]])

    def look_up(self, pixels: Tensor, stride: Tensor, maps: Tensor) -> tuple[tuple[Tensor, ...], Tensor]:
        """Each of `self.maps` as (channels, pixels), and where in its pooled square each pixel lies, from 0 to 2."""
        _, channels, height, width = maps.shape
        position = (pixels[1:] + 0.5) / stride
        square = position.floor()
        row, column = square.int()
        first = (pixels[0] * channels * height + row) * width + column
        values = take(maps, first + self.counting[:channels] * (height * width))
        ends = list(accumulate(self.maps, initial=0))
        return tuple(values[start:stop] for start, stop in pairwise(ends)), 2 * (position - square) - 0.5

    def guess(self, pixels: Tensor, stride: Tensor, maps: Tensor, readings: Tensor, guide: Tensor | None = None) -> Guesses:
        (estimate, certainty, context, surfaces, vote_gaps, guide_hints), within = self.look_up(pixels, stride, maps)
        image, row, column = pixels
        centre = (image * readings.shape[2] + row + MARGIN) * readings.shape[3] + column + MARGIN
        hits = self.rays.cast(readings, centre)
        guided = None if guide is None else (self.rays.compare(guide, centre, hits), guide_hints)
        hints = torch.cat([vote_gaps, within, *([context / 3] if self.chooser.context else [])])
        return self.chooser(hits, Maps(estimate, certainty, context[:1]), surfaces, hints, guided)

    def choose(self, pixels: Tensor, stride: Tensor, maps: Tensor, readings: Tensor, guide: Tensor | None = None) -> Tensor:
        guesses = self.guess(pixels, stride, maps, readings, guide)
        right, behind = guesses.right.sigmoid(), guesses.behind.sigmoid()
        merit = right - RISK_WEIGHT * behind
        take_nearest = merit[1] > merit[0] + LIKELIEST_LEAD
        safest = (torch.where(take_nearest, rows[1], rows[0]) for rows in (guesses.metres, right, behind))
        return torch.stack(Choices(guesses.metres[0], right[0], *safest))


def _widened(mask: Tensor, reach: int) -> Tensor:
    """A dilation, as two products with banded matrices. Pooling a single channel is many times slower on a CPU."""
    if not reach:
        return mask
    lines = (torch.arange(side, device=mask.device) for side in mask.shape[2:])
    down, across = (((line - line[:, None]).abs() <= reach).float() for line in lines)
    return (down @ mask @ across).clamp_max(1).float()


def _stacked(images: list[Tensor]) -> Tensor:
    """Joins channels. Flat images keep a runtime from interleaving them pixel by pixel, which is several times slower."""
    height, width = images[0].shape[2:]
    return torch.cat([image.flatten(2) for image in images], 1).view(images[0].shape[0], -1, height, width)
