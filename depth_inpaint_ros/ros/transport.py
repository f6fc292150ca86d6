"""Default topics, and the Fast DDS profile for large images. Launch files import this, so it needs no rclpy."""

from collections.abc import Mapping
from pathlib import Path

from depth_inpaint_ros.files import shipped

TOPICS = {"input_topic": "depth/image_raw", "output_topic": "depth/inpainted"}
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
PROFILES_IN_WORKING_FOLDER = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


def profile_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that select our profile; none if the user has chosen transports already."""
    if any(environment.get(name) for name in (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")):
        return {}
    if any(Path(name).exists() for name in PROFILES_IN_WORKING_FOLDER):
        return {}
    # ROS adds its own loopback transport for this setting, but would not restrict a UDP transport of ours.
    name = "fastdds_localhost.xml" if environment.get("ROS_LOCALHOST_ONLY") == "1" else "fastdds.xml"
    # Fast DDS 3, from Kilted on, renamed the variable, and logs errors if both are set.
    older = environment.get("ROS_DISTRO") in ("humble", "iron", "jazzy")
    return {PROFILE_VARIABLES[0 if older else 1]: str(shipped("config") / name)}
