"""ONNX exports of a frame's stages."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from depth_inpaint_ros.models.frame import Frame


class _Call(nn.Module):
    def __init__(self, frame: Frame, function: Callable[..., Any]) -> None:
        super().__init__()
        self.frame, self.function = frame, function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs)


def to_onnx(frame: Frame, function: Callable[..., Any], inputs: dict[str, Tensor], outputs: list[str], any_size: bool) -> bytes:
    """Traces `function`, which uses the weights of `frame`. With `any_size`, images may differ from the examples in size."""
    axes = {
        name: {axis: f"{name}_{axis}" for axis in (1, 2, 3) if x.shape[axis] > 1}
        for name, x in inputs.items()
        if x.ndim == 4 and any_size
    }
    buffer: Any = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        # The tracing exporter takes a tenth of the time of the newer one, and this runs at every start.
        torch.onnx.export(
            _Call(frame, function).eval(),
            tuple(inputs.values()),
            buffer,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    return bytes(buffer.getvalue())
