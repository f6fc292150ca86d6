"""The Azure Kinect driver at 30 fps, and the node."""

from pathlib import Path

from ament_index_python.packages import get_packages_with_prefixes

from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.ros.launching import describe, flag, inpainting, required_node
from launch import Action, LaunchContext, LaunchDescription

DRIVER = "azure_kinect_ros_driver"
ARGUMENTS = {
    "driver": ("true", "Start the Kinect driver. Turn off if it already runs."),
    "recording_file": ("", "An .mkv for the driver to play in place of a camera."),
    "registered": ("false", "Fill depth_to_rgb/image_raw, the depth aligned to 720p colour."),
}


def driver(context: LaunchContext) -> Action:
    if DRIVER not in get_packages_with_prefixes():
        raise InpaintError(
            f"{DRIVER} is not installed. Build the humble branch of https://github.com/microsoft/Azure_Kinect_ROS_Driver "
            "in your workspace and source it, or pass driver:=false"
        )
    values = {"depth_mode": "NFOV_UNBINNED", "fps": 30, "point_cloud": False, "color_enabled": flag(context, "registered")}
    if recording := context.launch_configurations["recording_file"]:
        path = Path(recording).expanduser().resolve()
        if not path.is_file():
            raise InpaintError(f"the recording_file {path} does not exist")
        values["recording_file"] = str(path)
    return required_node(context, DRIVER, "node", values)


def start(context: LaunchContext) -> list[Action]:
    if context.launch_configurations["recording_file"] and not flag(context, "driver"):
        raise InpaintError("recording_file is played by the driver; without it, use replay.launch.py input:=FILE")
    stream, frame = ("depth_to_rgb", "rgb_camera_link") if flag(context, "registered") else ("depth", "depth_camera_link")
    actions = inpainting(context, {"input_topic": f"{stream}/image_raw", "output_topic": f"{stream}/inpainted"}, frame=frame)
    return [driver(context), *actions] if flag(context, "driver") else actions


def generate_launch_description() -> LaunchDescription:
    return describe(ARGUMENTS, start)
