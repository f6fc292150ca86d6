"""Plays a recording through the node, with no camera or driver."""

from depth_inpaint_ros.ros.launching import PACKAGE, describe, flag, inpainting, number, required_node
from launch import Action, LaunchContext, LaunchDescription

ARGUMENTS = {
    "input": ("", "Depth images, an .mkv or a bag. By default a generated scene."),
    "topic": ("", "The depth topic, if the bag has several."),
    "depth_scale": ("0", "Stored units per metre, such as 5000 for TUM; 0 for the usual."),
    "loop": ("true", "Start again at the end."),
    "fixed_frame": ("depth_camera_link", "The frame that rviz shows; for a bag, its images' frame."),
}


def start(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    values = {"input": given["input"], "topic": given["topic"], "depth_scale": number(context, "depth_scale")}
    camera = required_node(context, PACKAGE, "replay_camera", values | {"loop": flag(context, "loop")})
    return [camera, *inpainting(context, {}, frame=given["fixed_frame"])]


def generate_launch_description() -> LaunchDescription:
    return describe(ARGUMENTS, start)
