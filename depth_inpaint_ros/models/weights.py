"""The weights format: safetensors, with the architecture and a checksum in its metadata. Reading it needs no PyTorch."""

import hashlib
import json
import os
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.files import shipped, staged
from depth_inpaint_ros.models.migration import architecture_from_version_1, tensors_from_version_1
from depth_inpaint_ros.models.registry import FINE, SHIPPED, Architecture

FORMAT_VERSION = 4
METADATA_KEY = "depth_inpaint_ros"
GRAPH_PREFIX, TRAINER_PREFIX = "graph.", "trainer."
MAX_GRAPH_BYTES = 2**25
ADVICE = "give a file from `depth-inpaint train`, or leave `weights` empty for the shipped one"
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Weights:
    architecture: Architecture
    tensors: Arrays
    training: dict[str, Any] = field(default_factory=dict)
    """How they were made."""
    graphs: dict[str, bytes] = field(default_factory=dict)
    """The model's stages as ONNX, which take `tensors` as inputs. Without them, filling needs PyTorch."""
    trainer: Arrays = field(default_factory=dict)
    """A checkpoint also has the critic and the optimisers."""
    version: int = FORMAT_VERSION
    """Of the file that they were read from."""
    name: str = "in memory"


def weights_path(model: str, weights: str) -> Path:
    """`weights` is a path, or the name of a shipped file, or empty for the model's own."""
    name = weights or model
    return shipped("weights") / f"{FINE.get(name, name)}.safetensors" if name in SHIPPED else Path(os.path.expanduser(name))


def _checksum(arrays: Arrays, header: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(header["architecture"], sort_keys=True).encode() if header["version"] > 1 else b"")
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def save_weights(path: Path, weights: Weights) -> None:
    """Writes atomically."""
    arrays = weights.tensors | {TRAINER_PREFIX + name: array for name, array in weights.trainer.items()}
    arrays |= {GRAPH_PREFIX + name: np.frombuffer(zlib.compress(graph), np.uint8) for name, graph in weights.graphs.items()}
    arrays = {name: array.copy(order="C") for name, array in arrays.items()}
    header = {"version": FORMAT_VERSION, "architecture": asdict(weights.architecture), "training": weights.training}
    with staged(path) as draft:
        draft.write_bytes(save(arrays, {METADATA_KEY: json.dumps(header | {"sha256": _checksum(arrays, header)})}))


def _read(path: Path) -> Weights:
    with safe_open(path, "np") as file:
        if METADATA_KEY not in (file.metadata() or {}):
            raise InpaintError("it names no architecture")
        header = json.loads(file.metadata()[METADATA_KEY])
        if header["version"] > FORMAT_VERSION:
            raise InpaintError(f"its format version {header['version']} needs a newer depth_inpaint_ros")
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    if _checksum(arrays, header) != header["sha256"]:
        raise InpaintError("it is damaged: the checksum differs")
    tensors = {name: array for name, array in arrays.items() if not name.startswith((GRAPH_PREFIX, TRAINER_PREFIX))}
    if header["version"] == 1:
        architecture = architecture_from_version_1(header["architecture"])
        tensors = tensors_from_version_1(architecture, tensors)
    else:
        architecture = Architecture(**header["architecture"] | ({"beside": "rays"} if header["version"] == 2 else {}))
    graphs = {
        name: zlib.decompressobj().decompress(array.tobytes(), MAX_GRAPH_BYTES)
        for name, array in under(GRAPH_PREFIX, arrays).items()
    }
    return Weights(architecture, tensors, header["training"], graphs, under(TRAINER_PREFIX, arrays), header["version"], str(path))


def read_weights(path: Path) -> Weights:
    """A weights file or checkpoint of any format version, migrated to the present one."""
    if not os.path.isfile(path):  # unlike `Path.is_file`, it does not raise for a name that is too long
        raise InpaintError(f"no weights file at {path}; {ADVICE}")
    try:
        return _read(path)
    except InpaintError as error:
        raise InpaintError(f"cannot use the weights {path}: {error}; {ADVICE}") from None
    except (SafetensorError, OSError, ValueError, KeyError, TypeError, AttributeError, zlib.error) as error:
        raise InpaintError(f"the weights {path} are damaged or not safetensors ({error}); {ADVICE}") from None
