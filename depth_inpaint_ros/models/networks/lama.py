"""`lama`: the Fourier generator of LaMa (Suvorov et al., WACV 2022), with nine blocks."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn

from depth_inpaint_ros.models.networks.layers import Network, conv_norm_relu, scaled

BLOCKS = 9


def _waves(frequencies: int, size: int, like: Tensor) -> tuple[Tensor, Tensor]:
    """Cosines and sines of the orthonormal Fourier basis, as (frequencies, size)."""
    turns = torch.arange(frequencies, device=like.device)[:, None] * torch.arange(size, device=like.device) % size
    angle = turns.float() * (2 * math.pi) / size
    return angle.cos() / size**0.5, angle.sin() / size**0.5


class Fourier:
    """The real 2-D Fourier transform at one size, in float32.

    It is written as two matrix products: these export to every ONNX runtime, and the maps are small.
    A spectrum is (images, real and then imaginary channels, frequencies across, frequencies down).
    """

    def __init__(self, like: Tensor) -> None:
        height, width = like.shape[2:]
        cos, sin = _waves(height, height, like)
        self.down, self.up = (torch.cat([torch.cat([cos, -way], 1), torch.cat([way, cos], 1)]) for way in (sin, -sin))
        """For a real part followed by its imaginary part. `down.T` would do for `up`, but OpenVINO mixes the two up."""
        cos, sin = _waves(width // 2 + 1, width, like)
        mirrored = (2 * torch.arange(width // 2 + 1, device=like.device) % width > 0)[:, None, None] + 1.0
        across = torch.stack([cos, -sin], 1)
        self.across, self.back = across.flatten(0, 1), (across * mirrored).flatten(0, 1)

    @torch.autocast("cuda", enabled=False)
    def forward(self, x: Tensor) -> Tensor:
        images, channels, height, _ = x.shape
        waves = (self.across @ x.float().transpose(2, 3)).reshape(images, channels, -1, 2 * height) @ self.down
        return waves.view(images, channels, -1, 2, height).permute(0, 3, 1, 2, 4).flatten(1, 2).to(x.dtype)

    @torch.autocast("cuda", enabled=False)
    def inverse(self, x: Tensor) -> Tensor:
        images, _, frequencies, height = x.shape
        waves = x.float().view(images, 2, -1, frequencies, height).permute(0, 2, 3, 1, 4).flatten(3) @ self.up
        return (waves.view(images, -1, 2 * frequencies, height).transpose(2, 3) @ self.back).to(x.dtype)


def _conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="reflect", bias=False)


class FourierConv(nn.Module):
    """A fast Fourier convolution: local channels see 3x3 pixels, global ones the whole image."""

    def __init__(self, local: int, wide: int) -> None:
        super().__init__()
        self.local_to_local, self.wide_to_local, self.local_to_wide = _conv(local, local), _conv(wide, local), _conv(local, wide)
        self.squeeze = conv_norm_relu(wide, wide // 2, 1)
        self.spectral = conv_norm_relu(wide, wide, 1)
        self.expand = nn.Conv2d(wide // 2, wide, 1, bias=False)
        self.local_norm, self.wide_norm = nn.BatchNorm2d(local), nn.BatchNorm2d(wide)

    def forward(self, local: Tensor, wide: Tensor, fourier: Fourier) -> tuple[Tensor, Tensor]:
        squeezed = self.squeeze(wide)
        spread = fourier.inverse(self.spectral(fourier.forward(squeezed)))
        new_local = self.local_to_local(local) + self.wide_to_local(wide)
        new_wide = self.local_to_wide(local) + self.expand(squeezed + spread)
        return self.local_norm(new_local).relu(), self.wide_norm(new_wide).relu()


class LaMa(Network):
    def __init__(self, inputs: int, outputs: int, width: float) -> None:
        super().__init__()
        widths = scaled((64, 128, 256, 512), width)
        self.split = [widths[-1] // 4, widths[-1] * 3 // 4]
        self.down = nn.Sequential(
            conv_norm_relu(inputs, widths[0], 7, reflect=True),
            *(conv_norm_relu(a, b, 3, 2, reflect=True) for a, b in pairwise(widths)),
        )
        self.first = nn.ModuleList(FourierConv(*self.split) for _ in range(BLOCKS))
        self.second = nn.ModuleList(FourierConv(*self.split) for _ in range(BLOCKS))
        self.up = nn.Sequential()
        for a, b in pairwise(reversed(widths)):
            self.up.extend(nn.Sequential(nn.ConvTranspose2d(a, b, 3, 2, 1, 1), nn.BatchNorm2d(b), nn.ReLU(inplace=True)))
        self.head = nn.Conv2d(widths[0], outputs, 7, padding=3, padding_mode="reflect")

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        x = self.down(x)
        fourier = Fourier(x)
        local, wide = x.split(self.split, 1)
        for first, second in zip(self.first, self.second, strict=True):
            more_local, more_wide = second(*first(local, wide, fourier), fourier)
            local, wide = local + more_local, wide + more_wide
        return self.head(self.up(torch.cat([local, wide], 1)))
