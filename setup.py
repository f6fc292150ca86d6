from glob import glob

from setuptools import find_packages, setup

NAME = "depth_inpaint_ros"
RECORDINGS = ["av>=16", "rosbags>=0.11"]

setup(
    name=NAME,
    version="0.1.0",
    description="Fills the holes in depth images at camera rate, and leaves blank what it cannot know.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "weights/*", "config/*"], f"{NAME}.evaluation": ["report.html"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*")),
    ],
    install_requires=[
        "numpy>=1.21",
        "onnx>=1.16",
        "opencv-python-headless>=4.5",
        "openvino>=2025.1",
        "pyyaml",
        "rich",
        "safetensors>=0.4",
        "torch>=2.6,<2.15",
        "typer>=0.15",
    ],
    extras_require={
        "recordings": RECORDINGS,
        "train": [*RECORDINGS, "h5py", "huggingface_hub", "lightning-fabric>=2.4", "pydantic>=2", "scikit-image>=0.22"],
        "evaluate": [*RECORDINGS, "jinja2", "matplotlib>=3.6", "scikit-image>=0.22", "scipy"],
        "realsense": ["pyrealsense2"],
        "mapping": ["matplotlib>=3.6", "open3d>=0.19", "scipy"],
        "ros": ["ros-diagnostic-msgs", "ros-rclpy", "ros-rmw-fastrtps-cpp", "ros-sensor-msgs"],
        "test": ["hypothesis", "mypy", "onnxruntime", "pytest", "ruff", "types-PyYAML"],
    },
    entry_points={
        "console_scripts": [
            f"depth-inpaint = {NAME}.cli.main:main",
            f"inpaint_node = {NAME}.ros.main:inpaint_node",
            f"replay_camera = {NAME}.ros.main:replay_camera",
        ]
    },
    zip_safe=False,
)
