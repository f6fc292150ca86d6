"""The node alone, for a camera that is already running."""

from pathlib import Path

import yaml

from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.files import shipped
from depth_inpaint_ros.ros.launching import describe, inpainting
from launch import Action, LaunchContext, LaunchDescription

PRESETS = {path.stem.removeprefix("camera_"): path for path in sorted(shipped("config").glob("camera_*.yaml"))}
ARGUMENTS = {
    "camera": ("", f"A preset ({', '.join(PRESETS)}) or a parameter file of your own."),
    "input_topic": ("", "The depth topic. By default the preset's, or depth/image_raw."),
    "output_topic": ("", "The filled topic. By default the preset's, or depth/inpainted."),
    "fixed_frame": ("camera_link", "The frame that rviz shows."),
}


def preset_values(path: Path) -> dict[str, str]:
    try:
        (section,) = yaml.safe_load(path.read_bytes()).values()
        return dict(section["ros__parameters"])
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        raise InpaintError(f"{path} must be a ROS parameter file for one node, like {PRESETS['realsense']}") from None


def start(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    values = {}
    if given["camera"]:
        path = PRESETS.get(given["camera"], Path(given["camera"]).expanduser())
        if not path.is_file():
            raise InpaintError(f"unknown camera {given['camera']!r}; choose from {', '.join(PRESETS)}, or give a parameter file")
        values |= preset_values(path)
    values |= {name: given[name] for name in ("input_topic", "output_topic") if given[name]}
    return inpainting(context, values, frame=given["fixed_frame"])


def generate_launch_description() -> LaunchDescription:
    return describe(ARGUMENTS, start)
