"""Where the shipped files are, and how to write a file without leaving half of one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from depth_inpaint_ros.errors import InpaintError


def shipped(folder: str) -> Path:
    """The `weights` or `config` folder. In a checkout, the package holds links to them."""
    return Path(__file__).resolve().parent / folder


def refuse_existing(path: Path, overwrite: bool) -> None:
    if not overwrite and os.path.lexists(path) and not (path.is_dir() and not any(path.iterdir())):
        raise InpaintError(f"{path} exists; pass --overwrite to replace it")


def _move(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for child in sorted(source.iterdir()):
            _move(child, target / child.name)
    else:
        source.replace(target)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yields a path to write a file or folder to, which moves to `path` only on success.

    An existing folder keeps the files that have no new namesake.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        _move(draft, path)
