"""A whole model as one ONNX graph, for users who have neither Python nor this package."""

import torch
from torch import Tensor

from depth_inpaint_ros.models.export import to_onnx
from depth_inpaint_ros.models.frame import ALIGNMENT, Frame, every_pixel


def standalone_onnx(frame: Frame, height: int, width: int, safest: bool) -> bytes:
    """`depth` in; `filled` and `confidence` out. All are float32 (1, 1, height, width), in metres with 0 for a hole.

    Every pixel is decided, which keeps all shapes fixed, as TensorRT prefers.
    """

    def fill(depth: Tensor) -> tuple[Tensor, Tensor]:
        measured = depth > 0
        usable = torch.where(measured & (depth <= 100), depth, 0.0)
        padded = torch.nn.functional.pad(usable, (0, -width % ALIGNMENT, 0, -height % ALIGNMENT))
        choices = frame.choose(every_pixel(1, height, width, depth.device), *frame.survey(padded)).view(4, 1, 1, height, width)
        guess, confidence = choices[2:] if safest else choices[:2]
        return torch.where(measured, depth, guess), torch.where(measured, 1.0, confidence)

    return to_onnx(frame, fill, {"depth": torch.ones(1, 1, height, width)}, ["filled", "confidence"], any_size=False)
