"""Lets like neighbours share one answer of the chooser. Each still passes the gate by itself."""

import numpy as np

from depth_inpaint_ros.core.fills import squares
from depth_inpaint_ros.core.grids import BLOCK, CELL

ALIKE = 0.02
"""The relative difference of depths within which pixels share."""


def _worst_first(rows: np.ndarray, columns: np.ndarray, width: int) -> np.ndarray:
    """The best leaders lie in the middle of their block. Ties go to the frame's middle, so that mirroring changes none."""
    last = BLOCK - 1
    down, across = (2 * (axis & last).astype(np.int8) - last for axis in (rows, columns))  # half pixels from the middle
    outer_half = (across < 0) == (columns < width // 2)
    return (np.abs(down) + np.abs(across) + outer_half).argsort(kind="stable")[::-1]


def leaders(
    rows: np.ndarray, columns: np.ndarray, depth: np.ndarray, width: int, kind: np.ndarray, alone: np.ndarray
) -> np.ndarray:
    """For each pixel, which of them stands for it: one of about its depth and the same boolean `kind`, in its block or else
    its cell. Those that are `alone` neither lead nor follow."""
    leader, pending = np.arange(len(rows)), _worst_first(rows, columns, width)
    pending = pending.compress(~alone.take(pending))
    for side in (BLOCK, CELL):
        group = 2 * squares(rows.take(pending), columns.take(pending), side, -(-width // side)) + kind.take(pending)
        best = np.empty(group.max(initial=0) + 1, np.int32)
        best[group] = pending  # the last stays
        offered, own = best.take(group), depth.take(pending)
        alike = np.abs(own - depth.take(offered)) <= ALIKE * own
        leader[pending] = np.where(alike, offered, pending)
        pending = pending.compress(~alike)
    return leader
