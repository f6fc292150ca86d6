"""`fast`: a small residual U-Net that starts at a quarter of its input's resolution."""

from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

from depth_inpaint_ros.models.networks.layers import OWN_SURFACES, Network, conv_norm_relu, doubled, scaled


class Residuals(nn.ModuleList):
    def __init__(self, channels: int, count: int) -> None:
        super().__init__(conv_norm_relu(channels, channels) for _ in range(count))

    def forward(self, x: Tensor) -> Tensor:
        for layer in self:
            x = x + layer(x)
        return x


class Stem(nn.Conv2d):
    """One output for each cell. Channels that the input lacks count as zeros, and cost nothing."""

    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(x, self.weight[:, : x.shape[1]], self.bias, self.stride)


class Head(nn.Conv2d):
    """A 1x1 convolution as a product with flat images, whose many channels a runtime then need not reorder."""

    def forward(self, x: Tensor) -> Tensor:
        assert self.bias is not None
        return (self.weight.flatten(1) @ x.flatten(2) + self.bias[:, None]).view(x.shape[0], -1, *x.shape[2:])


class Fast(Network):
    cell = 4
    skips_absent_inputs = True

    def __init__(self, inputs: int, outputs: int, width: float) -> None:
        super().__init__()
        widths = scaled((24, 32, 72, 96, 120), width)
        stem = nn.Sequential(Stem(inputs, widths[0], self.cell, self.cell, bias=False), nn.BatchNorm2d(widths[0]), nn.ReLU(True))
        self.down = nn.ModuleList([stem, *(conv_norm_relu(a, b, stride=2) for a, b in pairwise(widths))])
        self.encode = nn.ModuleList(Residuals(w, 1 + (i > 1)) for i, w in enumerate(widths))
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.decode = nn.ModuleList(Residuals(w, 1 + (i > 0)) for i, w in enumerate(widths[:-1]))
        self.head = Head(widths[0], (outputs - OWN_SURFACES) * self.cell**2 + OWN_SURFACES, 1)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        skips = []
        for down, encode in zip(self.down, self.encode, strict=True):
            x = encode(down(x))
            skips.append(x)
        for level in reversed(range(len(self.up))):
            x = self.decode[level](skips[level] + doubled(self.up[level](x), skips[level]))
        return self.head(x)
