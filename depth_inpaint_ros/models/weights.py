"""The weights format: safetensors, with the architecture and a checksum in its metadata."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.files import shipped, staged
from depth_inpaint_ros.models.frame import Frame
from depth_inpaint_ros.models.registry import Architecture

FORMAT_VERSION = 1
METADATA_KEY = "depth_inpaint_ros"
TRAINER_PREFIX = "trainer."
"""A checkpoint is a weights file that also has tensors under this prefix."""
SMALL_FRAME = 320 * 320


def weights_for_frame(model: str, weights: str, pixels: int) -> str:
    """A small frame has no detail to spare and is quick anyway, so by default `fast` sees it at full resolution."""
    return weights or ("fast_fine" if model == "fast" and pixels <= SMALL_FRAME else "")


def weights_path(model: str, weights: str) -> Path:
    """`weights` is a path, or the name of a shipped file, or empty for the model's own."""
    ours = shipped("weights") / f"{weights or model}.safetensors"
    return ours if not weights or (weights.isidentifier() and ours.is_file()) else Path(weights).expanduser()


def _checksum(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


def save_weights(path: Path, architecture: Architecture, tensors: dict[str, Tensor], training: dict[str, Any]) -> None:
    """Writes atomically. `training` records how the weights were made."""
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    header = {"version": FORMAT_VERSION, "architecture": asdict(architecture), "training": training, "sha256": _checksum(tensors)}
    with staged(path) as draft:
        draft.write_bytes(save(tensors, {METADATA_KEY: json.dumps(header)}))


def read_weights(path: Path) -> tuple[Architecture, dict[str, Tensor], dict[str, Any]]:
    """What `save_weights` was given."""
    advice = "give a file from `depth-inpaint train`, or leave `weights` empty for the shipped one"
    if not path.is_file():
        raise InpaintError(f"no weights file at {path}; {advice}")
    try:
        with safe_open(path, "pt") as file:
            if METADATA_KEY not in (file.metadata() or {}):
                raise InpaintError("it names no architecture")
            header = json.loads(file.metadata()[METADATA_KEY])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        if header["version"] > FORMAT_VERSION:
            raise InpaintError(f"its format version {header['version']} needs a newer depth_inpaint_ros")
        if _checksum(tensors) != header["sha256"]:
            raise InpaintError("it is damaged: the checksum differs")
        return Architecture(**header["architecture"]), tensors, header["training"]
    except InpaintError as error:
        raise InpaintError(f"cannot use the weights {path}: {error}; {advice}") from None
    except (SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
        raise InpaintError(f"the weights {path} are damaged or not safetensors ({error}); {advice}") from None


def load_model(path: Path) -> tuple[Architecture, Frame]:
    """The model in a weights file or checkpoint, ready for inference on the CPU."""
    architecture, tensors, _ = read_weights(path)
    with torch.random.fork_rng([]):
        frame = architecture.build()
    try:
        frame.load_state_dict({name: tensor for name, tensor in tensors.items() if not name.startswith(TRAINER_PREFIX)})
    except RuntimeError:
        raise InpaintError(f"the tensors in {path} do not fit the {architecture.model} model that it names") from None
    return architecture, frame.eval().requires_grad_(False)
