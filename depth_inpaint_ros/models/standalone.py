"""A whole model as one ONNX graph, for users who have neither Python nor this package. So it redoes `Inputs` and the median."""

import torch
import torch.nn.functional as F
from torch import Tensor

from depth_inpaint_ros.models.export import to_onnx
from depth_inpaint_ros.models.inputs import MARGIN, Layout
from depth_inpaint_ros.models.model import Model, every_pixel
from depth_inpaint_ros.models.stages import MEDIAN_SIDE, Choices, confidence_in_median, stage_inputs

FAR = 1e6


def _packed(guide: Tensor, channels: int) -> Tensor:
    return -1 - guide if channels == 1 else guide[:, :1] + 256 * guide[:, 1:2] + 65536 * guide[:, 2:]


def _inputs(layout: Layout, metres: Tensor, guide: Tensor | None, channels: int) -> dict[str, Tensor]:
    stride, (rows, columns) = layout.stride, layout.shapes()["pooled"][2:]
    padded = F.pad(metres, (0, columns * stride - layout.width, 0, rows * stride - layout.height))
    nearest = -F.max_pool2d(torch.where(padded > 0, -padded, -FAR), stride)
    pooled = [nearest * (nearest < FAR), F.max_pool2d(padded, stride), F.avg_pool2d(padded.sign(), stride)]
    inputs = {"stride": torch.tensor([float(stride)]), "readings": F.pad(metres, (MARGIN,) * 4), "pooled": torch.cat(pooled, 1)}
    if guide is not None:
        squares = (min(stride, layout.height), min(stride, layout.width))
        means = (F.avg_pool2d(guide, squares) + 0.5).floor()
        beyond = (0, columns - layout.width // squares[1], 0, rows - layout.height // squares[0])
        inputs["guide"] = F.pad(_packed(guide.round(), channels), (MARGIN,) * 4)
        inputs["pooled_guide"] = F.pad(_packed(means, channels), beyond, "replicate")
    return inputs


def _median(image: Tensor) -> Tensor:
    (height, width), steps = image.shape[2:], range(MEDIAN_SIDE)
    padded = F.pad(image, (MEDIAN_SIDE // 2,) * 4, "replicate")
    square = torch.cat([padded[..., row : row + height, column : column + width] for row in steps for column in steps], 1)
    return square.topk(MEDIAN_SIDE**2 // 2 + 1, 1).values[:, -1:]


def standalone_onnx(
    model: Model, layout: Layout, guide_channels: int, max_metres: float, max_risk: float | None, despeckles: bool
) -> bytes:
    """`depth`, and `guide` if it has channels, in; `filled` and `confidence` out. All are float32 (1, channels, height, width).

    It gives the likeliest depth. With a `max_risk` it gives the safest, at a confidence of 0 where that risk is exceeded.
    Every pixel is decided, which keeps all shapes fixed, as TensorRT prefers.
    """
    size = (layout.height, layout.width)

    def fill(depth: Tensor, guide: Tensor | None = None) -> tuple[Tensor, Tensor]:
        measured = depth > 0
        inputs = _inputs(layout, torch.where(measured & (depth <= max_metres), depth, 0.0), guide, guide_channels)
        inputs["maps"] = model.survey(*stage_inputs("survey", inputs).values())
        inputs["pixels"] = every_pixel(1, *size, depth.device)
        choices = Choices(*model.choose(*stage_inputs("choose", inputs).values()).view(-1, 1, 1, *size))
        if max_risk is None:
            guess, confidence = choices.likeliest, choices.likeliest_right
            if despeckles:
                guess = _median(torch.where(measured & (depth <= max_metres), depth, guess))
                confidence = confidence_in_median(confidence, choices.likeliest, guess)
        else:
            guess, confidence = choices.safest, choices.safest_right * (choices.safest_behind <= max_risk)
        return torch.where(measured, depth, guess), torch.where(measured, 1.0, confidence)

    examples = {"depth": torch.ones(1, 1, *size)} | ({"guide": torch.ones(1, guide_channels, *size)} if layout.guided else {})
    return to_onnx(model, fill, examples, ["filled", "confidence"])
