from pathlib import Path
from typing import Annotated

import typer

from depth_inpaint_ros.cli.options import Overwrite, parse_size, with_settings
from depth_inpaint_ros.core.settings import Settings
from depth_inpaint_ros.files import refuse_existing, staged


@with_settings("model", "weights", "fill")
def export(
    settings: Settings,
    output: Annotated[Path, typer.Argument(help="The .onnx file to write.")],
    size: Annotated[str, typer.Option(help="The camera's WIDTHxHEIGHT.")] = "640x576",
    overwrite: Overwrite = False,
) -> None:
    """Write a model with its frame as ONNX, for TensorRT or C++."""
    width, height = parse_size(size)
    refuse_existing(output, overwrite)

    from depth_inpaint_ros.models.standalone import standalone_onnx
    from depth_inpaint_ros.models.weights import load_model, weights_for_frame, weights_path

    _, frame = load_model(weights_path(settings.model, weights_for_frame(settings.model, settings.weights, width * height)))
    with staged(output) as draft:
        draft.write_bytes(standalone_onnx(frame, height, width, safest=settings.fill == "confident"))
    print(f"Saved {output}: depth -> filled, confidence; float32 metres of shape (1, 1, {height}, {width})")
