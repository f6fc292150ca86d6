import os
import subprocess
import sys

import pytest
from hypothesis import settings

from depth_inpaint_ros import Inpainter

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.setdefault("ROS_DOMAIN_ID", str(30 + os.getpid() % 60))
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def fast():
    return Inpainter(device="cpu")


@pytest.fixture
def cli(monkeypatch, tmp_path):
    """Runs `depth-inpaint` in a temporary folder. Returns its error line, or None if it succeeded."""
    from depth_inpaint_ros.cli.main import app
    from depth_inpaint_ros.errors import one_line_errors

    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            with one_line_errors():
                app([str(word) for word in words], standalone_mode=False)
        except SystemExit as stop:
            assert "\n" not in stop.code
            return stop.code

    return run


@pytest.fixture
def spawn(tmp_path):
    """Starts `python WORDS...` in a temporary folder, and kills it after the test."""
    processes = []

    def start(*words, **options):
        command = [sys.executable, *map(str, words)]
        processes.append(
            subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
        )
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def ros():
    pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")
    from depth_inpaint_ros.ros.main import ros_context

    with ros_context([]):
        yield
