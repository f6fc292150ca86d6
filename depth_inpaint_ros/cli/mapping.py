from pathlib import Path
from typing import Annotated

import typer

from depth_inpaint_ros.cli.options import DepthScale, Overwrite, print_scores, with_settings
from depth_inpaint_ros.core.settings import Settings
from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.files import refuse_existing, staged


@with_settings()
def mapping(
    settings: Settings,
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="Depth images with a poses.txt. By default a generated room.")
    ] = None,
    intrinsics: Annotated[
        tuple[float, float, float, float] | None, typer.Option(metavar="FX FY CX CY", help="Needed with DATA.")
    ] = None,
    output: Annotated[Path, typer.Option(help="The folder for maps.json and maps.png.")] = Path("mapping"),
    frames: Annotated[int, typer.Option(min=2, help="The length of the generated walk.")] = 60,
    every: Annotated[int, typer.Option(min=1, help="Fuse every Nth frame, as SLAM does with key frames.")] = 6,
    depth_scale: DepthScale = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare the maps made from raw, classically filled and our depth."""
    if data and not intrinsics:
        raise InpaintError("a recording needs its camera's --intrinsics FX FY CX CY")
    for name in ("maps.json", "maps.png"):
        refuse_existing(output / name, overwrite)

    from depth_inpaint_ros.core.inpainter import Inpainter
    from depth_inpaint_ros.evaluation.mapping import compare_maps, generated_walk, recorded_walk
    from depth_inpaint_ros.evaluation.report import write_json
    from depth_inpaint_ros.evaluation.speed import peer_in_lit_area

    walk = recorded_walk(data, intrinsics, depth_scale) if data and intrinsics else generated_walk(frames)
    inpainter = Inpainter(**vars(settings))
    methods = {
        "raw": lambda depth: depth,
        "ns": peer_in_lit_area("ns", walk.seen[0]),
        inpainter.architecture.model: lambda depth: inpainter(depth, None if data else 0.0).depth,  # only the walk is a stream
    }
    scores, figure = compare_maps(walk, methods, every)
    write_json(output / "maps.json", scores)
    with staged(output / "maps.png") as draft:
        figure.savefig(draft)
    print_scores("maps", scores)
    print(f"Saved {output / 'maps.json'} and {output / 'maps.png'}")
