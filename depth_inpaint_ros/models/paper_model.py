"""The paper's own input and output: depth scaled to 0-1 in, depth out, and no confidence."""

import torch
from torch import Tensor

from depth_inpaint_ros.models.arithmetic import take
from depth_inpaint_ros.models.inputs import NEAREST
from depth_inpaint_ros.models.model import Model
from depth_inpaint_ros.models.networks.layers import Network
from depth_inpaint_ros.models.registry import Paper
from depth_inpaint_ros.models.stages import Choices


class PaperModel(Model):
    """It takes a stride of 1, and ignores any guide. Since it draws absolute depth, it stays in float32."""

    halvable = False

    def __init__(self, network: Network, paper: Paper, inputs: int, max_depth: float) -> None:
        super().__init__(network)
        self.paper, self.inputs, self.max_depth = paper, inputs, max_depth

    def forward(self, depth: Tensor) -> Tensor:
        """The whole image as the network draws it, in shares of `max_depth`."""
        mask, x = depth.sign(), (depth / self.max_depth).clamp_max(1)
        holes = [1 - mask] if self.paper.shows_holes else []
        copies = [2 * x - 1 if self.paper.output == "tanh" else x] * (self.inputs - len(holes))
        drawn = self.run_network(torch.cat(copies + holes, 1), mask)
        if self.paper.output == "tanh":
            return (drawn.tanh() + 1) / 2
        return drawn.sigmoid() if self.paper.output == "sigmoid" else drawn

    def survey(self, stride: Tensor, pooled: Tensor, pooled_guide: Tensor | None = None) -> Tensor:
        metres = (self(pooled[:, NEAREST : NEAREST + 1]) * self.max_depth).clamp_min(1e-3)
        return torch.cat([metres, torch.zeros_like(metres)], 1)

    def choose(self, pixels: Tensor, stride: Tensor, maps: Tensor, readings: Tensor, guide: Tensor | None = None) -> Tensor:
        _, channels, height, width = maps.shape
        image, row, column = pixels
        metres = take(maps, (image * channels * height + row) * width + column)
        unrated = torch.zeros_like(metres)
        return torch.stack(Choices(metres, unrated, metres, unrated, 1 - unrated))
