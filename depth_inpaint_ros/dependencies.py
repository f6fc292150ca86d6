"""What pip installs: the base and, for each extra, its modules and their requirements. setup.py reads this file."""

# PyTorch brings setuptools. colcon needs one below 80, and those fail beside Ubuntu 22.04's packaging 21.3.
_TORCH = {"torch": ["torch>=2.6,<2.17", "setuptools<80", "packaging>=24.2"], "onnx": ["onnx>=1.16"]}
_RECORDINGS = {
    "av": ["av>=16"],
    "backports": ['backports.zstd; python_version < "3.14"'],
    "lz4": ["lz4"],
    "OpenEXR": ["OpenEXR>=3.3"],
    "rosbags": ["rosbags>=0.11.11"],
}
# These bounds are the first releases that load under NumPy 2. Lower ones would let a venv keep Ubuntu's, which do not.
_H5PY = {"h5py": ["h5py>=3.11"]}
_MATPLOTLIB = {"matplotlib": ["matplotlib>=3.8.4"]}
_SCIPY = {"scipy": ["scipy>=1.13"]}
_SKIMAGE = _SCIPY | {"skimage": ["scikit-image>=0.23.1"]}

EXTRAS = {
    "gpu": _TORCH,
    "export": _TORCH,
    "recordings": _RECORDINGS,
    "evaluate": {**_RECORDINGS, **_MATPLOTLIB, **_SKIMAGE, "jinja2": ["jinja2"]},
    "train": {
        **_TORCH,
        **_RECORDINGS,
        **_H5PY,
        **_SKIMAGE,
        "huggingface_hub": ["huggingface_hub"],
        "lightning_fabric": ["lightning-fabric>=2.4"],
        "pydantic": ["pydantic>=2"],
    },
    "realsense": {"pyrealsense2": ["pyrealsense2"]},
    "mapping": {**_MATPLOTLIB, **_SCIPY, "open3d": ["open3d>=0.19"]},
    "ros": {
        "rclpy": ["ros-rclpy", "ros-rmw-fastrtps-cpp"],
        "diagnostic_msgs": ["ros-diagnostic-msgs"],
        "sensor_msgs": ["ros-sensor-msgs"],
    },
}
BASE = [
    "imagesize>=2",
    "numpy>=1.21",
    "opencv-python-headless>=4.5",
    "openvino>=2025.1",
    "pyyaml",
    "rich",
    "safetensors>=0.4",
    "typer>=0.15",
]


def requirements(extra: str) -> list[str]:
    return [requirement for of_module in EXTRAS[extra].values() for requirement in of_module]
