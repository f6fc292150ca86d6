"""The launch files, run from a real colcon build."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("launch_ros", reason="needs launch_ros, which only a ROS 2 install has")
pytest.importorskip("colcon_ros", reason="needs colcon")
from recordings import write_bag
from rig import pixels, rigged
from scenes import holed_wall, wait_until
from sensor_msgs.msg import CameraInfo

pytestmark = pytest.mark.usefixtures("ros")
LAUNCH = ("ros2", "launch", "depth_inpaint_ros")
STAND_IN = f"""#!{sys.executable}
import json, os, sys, time, yaml
files = [sys.argv[i + 1] for i, word in enumerate(sys.argv) if word == "--params-file"]
values = [section["ros__parameters"] for file in files for section in yaml.safe_load(open(file)).values()]
json.dump([sys.argv, dict(*values), dict(os.environ)], open(sys.argv[0] + ".tmp", "w"))
os.rename(sys.argv[0] + ".tmp", sys.argv[0] + ".json")
try:
    time.sleep(600)
except KeyboardInterrupt:
    pass
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """The environment after `colcon build` and sourcing its result."""
    folder = tmp_path_factory.mktemp("workspace")
    subprocess.run([sys.executable, "-m", "colcon", "build", "--paths", Path(__file__).parents[1]], cwd=folder, check=True)
    listing = subprocess.check_output(["bash", "-c", "source install/local_setup.bash && env -0"], cwd=folder, text=True)
    return {k: v for k, v in (line.split("=", 1) for line in listing.split("\0") if line) if "DEFAULT_PROFILES_FILE" not in k}


def launched(environment, *words, **topics):
    return rigged(*words, command=LAUNCH, namespace_form=("namespace:={}",), env=environment, **topics)


def with_stand_ins(environment, prefix, *executables):
    """Adds programs that only record how they were started."""
    for name in executables:
        marker = prefix / "share/ament_index/resource_index/packages" / name.partition("/")[0]
        for path, text in ((marker, ""), (prefix / "lib" / name, STAND_IN)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o755)
    return environment | {"AMENT_PREFIX_PATH": f"{prefix}{os.pathsep}{environment['AMENT_PREFIX_PATH']}"}


def start_of(prefix, name):
    wait_until((prefix / f"lib/{name}.json").exists)
    return json.loads((prefix / f"lib/{name}.json").read_text())


def test_the_kinect_launch_line(workspace, tmp_path):
    environment = with_stand_ins(workspace, tmp_path, "azure_kinect_ros_driver/node", "rviz2/rviz2")
    (tmp_path / "a.mkv").touch()
    with launched(
        environment, "kinect.launch.py", "model:=gan", "rviz:=true", "temporal:=off", f"recording_file:={tmp_path}/a.mkv"
    ) as rig:
        assert rig.fill(holed_wall()).all() and rig.status()[1]["model"] == "gan"
        _, values, variables = start_of(tmp_path, "azure_kinect_ros_driver/node")
        assert (values["fps"], values["depth_mode"], values["recording_file"]) == (30, "NFOV_UNBINNED", f"{tmp_path}/a.mkv")
        assert "SHM" in Path(next(v for k, v in variables.items() if k.endswith("DEFAULT_PROFILES_FILE"))).read_text()
        assert Path(start_of(tmp_path, "rviz2/rviz2")[0][2]).is_file()
    assert rig.process.returncode == 0


def test_rtabmap_gets_the_filled_registered_stream(workspace, tmp_path):
    environment = with_stand_ins(
        workspace, tmp_path, "azure_kinect_ros_driver/node", "rtabmap_odom/rgbd_odometry", "rtabmap_slam/rtabmap"
    )
    with launched(environment, "rtabmap.launch.py", source="depth_to_rgb/image_raw", output="depth_to_rgb/inpainted") as rig:
        assert rig.fill(holed_wall()).all()
        assert start_of(tmp_path, "azure_kinect_ros_driver/node")[1]["color_enabled"] is True
        words, values, _ = start_of(tmp_path, "rtabmap_odom/rgbd_odometry")
        assert "depth/image:=depth_to_rgb/inpainted" in words and values["Rtabmap/ImagesAlreadyRectified"] == "False"


def test_a_preset_sets_the_topic_and_the_lit_area(workspace):
    depth = holed_wall(shape=(576, 640))  # the hole lies outside the Kinect's hexagon
    with launched(workspace, "inpaint.launch.py", "camera:=realsense", source="/camera/camera/depth/image_rect_raw") as rig:
        assert rig.fill(depth).all()


def test_replay_plays_a_bag_with_its_calibration(workspace, tmp_path):
    write_bag(tmp_path / "bag", {"/depth/image_raw": [holed_wall()] * 2})
    with launched(workspace, "replay.launch.py", f"input:={tmp_path / 'bag'}") as rig:
        rig.listen("depth/camera_info", CameraInfo)
        assert pixels(wait_until(lambda: rig.heard["depth/inpainted"])[0]).all()
        assert wait_until(lambda: rig.heard["depth/camera_info"])[0].k[0] == 5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("kinect.launch.py", "driver:=false", "model:=best"), "choose from fast"),
        (("kinect.launch.py", "driver:=false", "weights:=gone"), "no weights file"),
        (("inpaint.launch.py", "camera:=zed"), "femto_bolt, gazebo, realsense"),
        (("kinect.launch.py",), "Azure_Kinect_ROS_Driver"),
    ],
)
def test_mistakes_end_the_launch_with_their_cause(workspace, words, cause):
    own_only = workspace | {
        "AMENT_PREFIX_PATH": os.pathsep.join(p for p in workspace["AMENT_PREFIX_PATH"].split(os.pathsep) if "kinect" not in p)
    }
    done = subprocess.run([*LAUNCH, *words], env=own_only, capture_output=True, text=True, timeout=120, cwd="/")
    assert done.returncode and cause in done.stdout + done.stderr
