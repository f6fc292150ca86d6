"""Pieces that several networks share."""

import torch.nn.functional as F
from torch import Tensor, nn

OWN_SURFACES = 2
"""The last outputs are whole surfaces, which need only one value for each cell."""


class Network(nn.Module):
    """Maps features and a mask (1 = measured) to `outputs` numbers for each pixel."""

    head: nn.Module
    """The last layer."""
    cell = 1
    """The side of the square of pixels that one output position serves. Each output then takes `cell` squared channels."""
    skips_absent_inputs = False
    """Whether it takes fewer channels when there is no guide. Other networks are given zeros for them."""

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        raise NotImplementedError


def scaled(channels: tuple[int, ...], width: float) -> list[int]:
    """Channel counts times `width`, in multiples of 8, which CPU and GPU kernels prefer."""
    return [max(8, round(c * width / 8) * 8) for c in channels]


def conv_norm_relu(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, reflect: bool = False) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False, padding_mode="reflect" if reflect else "zeros")
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def cropped(x: Tensor, like: Tensor) -> Tensor:
    """Drops the extra row and column that halving and doubling an odd size leaves."""
    return x[..., : like.shape[2], : like.shape[3]]


def doubled(x: Tensor, like: Tensor) -> Tensor:
    return cropped(F.interpolate(x, scale_factor=2.0), like)


def initialise_as_pix2pix(network: nn.Module) -> None:
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.ConvTranspose2d | nn.BatchNorm2d):
            nn.init.normal_(module.weight, 1 if isinstance(module, nn.BatchNorm2d) else 0, 0.02)
            if module.bias is not None:
                nn.init.zeros_(module.bias)
