"""What the trainer needs of a way to train."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from depth_inpaint_ros.models.frame import Frame
from depth_inpaint_ros.training.discriminators import PatchDiscriminator
from depth_inpaint_ros.training.pools import Pools


@dataclass(frozen=True)
class Batch:
    """Images as (count, 1, rows, columns), in metres."""

    seen: Tensor
    truth: Tensor
    """0 where even the truth is unknown; no loss looks there."""


class Objective(nn.Module):
    """Owns a frame and any critic, so that one forward pass yields every loss."""

    frame: Frame
    critic: PatchDiscriminator | None
    graphable = False
    """Whether a whole step, with its batch, can be captured as a CUDA graph."""

    def batch(self, pools: Pools) -> Batch:
        raise NotImplementedError

    def forward(self, pools: Pools) -> dict[str, Tensor]:
        """Weighted loss terms on a new batch. Each sends gradients only to what it should train."""
        raise NotImplementedError

    def optimisers(self) -> list[torch.optim.Optimizer]:
        raise NotImplementedError

    def rate_factor(self, progress: float) -> float:
        """Scales the learning rates as `progress` goes from 0 to 1."""
        return 1.0

    def clip_gradients(self) -> None:
        """Runs before each update."""

    def calibrate(self, pools: Pools) -> None:
        """Runs on the validation pools once training ends."""
