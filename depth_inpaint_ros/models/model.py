"""What the runtimes need of a model: two stages, from the arrays of `Inputs` to depths and their odds."""

import torch
from torch import Tensor, nn

from depth_inpaint_ros.models.networks.layers import Network


class Model(nn.Module):
    """`survey` runs the network once over the pooled image. `choose` then decides a list of pixels at full size."""

    halvable = True
    """Whether the network may run in half precision."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def run_network(self, x: Tensor, mask: Tensor) -> Tensor:
        """The only step that may be in half precision."""
        x = x.to(next(self.network.parameters()).dtype).contiguous(memory_format=torch.channels_last)
        return self.network(x, mask).float()

    def survey(self, stride: Tensor, pooled: Tensor, pooled_guide: Tensor | None = None) -> Tensor:
        """(images, maps, pooled height, pooled width). `stages.map_channels` picks out those that the gate reads."""
        raise NotImplementedError

    def choose(self, pixels: Tensor, stride: Tensor, maps: Tensor, readings: Tensor, guide: Tensor | None = None) -> Tensor:
        """The rows of `stages.Choices`, for (3, count) int32 `pixels`: image, row and column."""
        raise NotImplementedError


def every_pixel(images: int, height: int, width: int, device: torch.device) -> Tensor:
    axes = (torch.arange(count, dtype=torch.int32, device=device) for count in (images, height, width))
    return torch.stack(torch.meshgrid(*axes, indexing="ij")).flatten(1)
