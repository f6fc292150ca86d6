"""An example: RTAB-Map on the Azure Kinect's filled, colour-aligned depth. It takes every argument of kinect.launch.py."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction

from depth_inpaint_ros.ros.launching import node
from launch import Action, LaunchContext, LaunchDescription


def slam(context: LaunchContext) -> list[Action]:
    odometry = {
        "frame_id": "camera_base",
        "approx_sync": True,  # colour and depth stamps differ
        "approx_sync_max_interval": 0.01,
        "sync_queue_size": 30,  # spans the filling latency
        "qos": 1,  # reliable
        "keep_color": True,
        "Rtabmap/ImagesAlreadyRectified": "False",
    }
    mapper = {"frame_id": "camera_base", "subscribe_rgbd": True, "subscribe_odom_info": True, "qos": 1}
    images = [("rgb/image", "rgb/image_raw"), ("depth/image", "depth_to_rgb/inpainted")]
    return [
        node(context, "rtabmap_odom", "rgbd_odometry", odometry, remappings=images),
        node(context, "rtabmap_slam", "rtabmap", mapper, remappings=[("rgbd_image", "odom_rgbd_image")]),
    ]


def generate_launch_description() -> LaunchDescription:
    kinect = str(Path(__file__).with_name("kinect.launch.py"))
    return LaunchDescription(
        [
            DeclareLaunchArgument("namespace", default_value="", description="The namespace of every node."),
            IncludeLaunchDescription(kinect, launch_arguments=[("registered", "true")]),
            OpaqueFunction(function=slam),
        ]
    )
