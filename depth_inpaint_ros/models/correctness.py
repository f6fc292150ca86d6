"""The one rule for a right fill. Training, calibration and scoring all use it, on tensors or on NumPy arrays."""

from typing import Any

import numpy as np

WINDOW = 5
"""The side of the neighbourhood in which a fill may find its surface."""
CENTRE = WINDOW**2 // 2
BEHIND = 1.1
"""A fill beyond this multiple of its true depth shows an obstacle as free space."""


def tolerance(metres: Any) -> Any:
    """How far a fill may lie from a surface: 30 mm or 2%, whichever is more."""
    return (0.02 * metres).clip(min=0.03)


def surroundings(image: np.ndarray, rows: np.ndarray, columns: np.ndarray, side: int = WINDOW) -> np.ndarray:
    """(side squared, N): the values in each pixel's neighbourhood, row by row, with 0 beyond the image."""
    steps, (height, width) = np.arange(side)[:, None] - side // 2, image.shape
    rows, columns = (rows + steps)[:, None], columns + steps
    inside = ((rows >= 0) & (rows < height)) & ((columns >= 0) & (columns < width))
    return np.reshape(image.take(rows * width + columns, mode="clip") * inside, (side**2, -1))


def faults(metres: Any, around: Any) -> tuple[Any, Any]:
    """Whether each of (N,) fills floats in mid-air, and whether it lies behind the truth.

    `around` has their `surroundings` in true metres, with 0 where those are unknown.
    """
    on_surface = (abs(around - metres) <= tolerance(metres)) & (around > 0)
    return ~on_surface.any(0), metres > BEHIND * around[CENTRE]
