from pathlib import Path
from typing import Annotated

import typer

from depth_inpaint_ros.cli.options import Overwrite, parse_size, with_settings
from depth_inpaint_ros.core.settings import Settings
from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.files import refuse_existing, staged

GUIDE_CHANNELS = {"off": 0, "infrared": 1, "colour": 3}


@with_settings("model", "weights", "fill")
def export(
    settings: Settings,
    output: Annotated[Path, typer.Argument(help="The .onnx file to write.")],
    size: Annotated[str, typer.Option(help="The camera's WIDTHxHEIGHT.")] = "640x576",
    guide: Annotated[str, typer.Option(help="A second input: `infrared`, `colour` or `off`.")] = "off",
    overwrite: Overwrite = False,
) -> None:
    """Write a whole model as ONNX, for TensorRT or C++."""
    width, height = parse_size(size)
    if guide not in GUIDE_CHANNELS:
        raise InpaintError(f"unknown guide {guide!r}; choose from {', '.join(GUIDE_CHANNELS)}")
    refuse_existing(output, overwrite)

    from depth_inpaint_ros.core.depth import MAX_METRES
    from depth_inpaint_ros.core.gate import MAX_RISK
    from depth_inpaint_ros.core.inpainter import layout_for
    from depth_inpaint_ros.models.building import build_model
    from depth_inpaint_ros.models.standalone import standalone_onnx
    from depth_inpaint_ros.models.weights import read_weights, weights_path

    source, channels = weights_path(settings.model, settings.weights), GUIDE_CHANNELS[guide]
    weights = read_weights(source)
    if output.exists() and output.samefile(source):
        raise InpaintError(f"writing to {output} would overwrite the weights; choose another name")
    layout = layout_for(weights.architecture, settings, height, width, guided=channels > 0)
    max_risk = MAX_RISK if settings.fill == "confident" else None
    graph = standalone_onnx(build_model(weights), layout, channels, MAX_METRES, max_risk, weights.architecture.despeckles)
    with staged(output) as draft:
        draft.write_bytes(graph)
    inputs = f"depth (1, 1, {height}, {width})" + f", guide (1, {channels}, {height}, {width})" * layout.guided
    print(f"Saved {output}: {inputs} -> filled, confidence; all float32, with depth in metres")
