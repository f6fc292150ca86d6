"""Format version 1 as the present one. Today's chooser contains the first, so all that it lacks starts at zero."""

from typing import Any

import numpy as np

from depth_inpaint_ros.models.registry import Architecture

WIDTH, JUDGE_WIDTH, REACH = 40, 16, 13
ADDED = {
    "chooser.guide_trunk.weight": (WIDTH, 21),
    "chooser.guide_trust.weight": (2, WIDTH),
    "chooser.guide_trust.bias": (2,),
    "chooser.guide_judge.weight": (JUDGE_WIDTH, 4),
}
GROWN = {
    "chooser.judge.0.weight": (JUDGE_WIDTH, WIDTH + 19),
    "chooser.judge.2.weight": (4, JUDGE_WIDTH),
    "chooser.judge.2.bias": (4,),
}
NEVER = -10.0
"""A logit."""


def architecture_from_version_1(header: dict[str, Any]) -> Architecture:
    preset, model = header["frame"], header["model"]
    inputs = 5 if preset == "choice" else 2 if model == "lama" else 1
    stride = header["stride"] if preset == "choice" else 1
    return Architecture(
        model, header["width"], preset, stride, header["max_depth"], inputs, WIDTH, JUDGE_WIDTH, REACH, beside="none"
    )


def grown(name: str, array: np.ndarray) -> np.ndarray:
    """A parameter, or an optimiser's state for it, padded with zeros to today's shape."""
    if name not in GROWN or not array.ndim:
        return array
    return np.pad(array, [(0, new - old) for old, new in zip(array.shape, GROWN[name], strict=True)])


def tensors_from_version_1(architecture: Architecture, tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if not architecture.rated:
        return tensors
    tensors = {name: grown(name, array) for name, array in tensors.items()}
    tensors |= {name: np.zeros(shape, np.float32) for name, shape in ADDED.items()}
    tensors["chooser.judge.2.bias"][-1] = NEVER  # that the nearest guess lies behind
    tensors["chooser.guide_trust.bias"][:] = NEVER
    return tensors
