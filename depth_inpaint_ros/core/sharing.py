"""Lets like neighbours share one answer of the chooser. Each still passes the gate by itself."""

import numpy as np

from depth_inpaint_ros.core.fills import squares
from depth_inpaint_ros.core.grids import BLOCK, CELL

ALIKE = 0.02
"""The relative difference of depths within which pixels share."""


def _worst_first(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The best leaders lie in the middle of their block. Ties go to the lower column."""
    last = BLOCK - 1
    down, across = (2 * (axis & last).astype(np.int8) - last for axis in (rows, columns))  # half pixels from the middle
    return (np.abs(down) + np.abs(across) + (across > 0)).argsort(kind="stable")[::-1]


def leaders(
    rows: np.ndarray, columns: np.ndarray, depth: np.ndarray, width: int, kind: np.ndarray, alone: np.ndarray
) -> np.ndarray:
    """For each pixel, which of them stands for it: one of about its depth and the same boolean `kind`, in its block or else
    its cell. Those that are `alone` neither lead nor follow."""
    # Each half's blocks are counted from the frame's middle, so that mirroring changes no leader.
    outwards, half_and_kind = np.abs(2 * columns + 1 - width) >> 1, np.uint8(2) * (columns < width // 2) + kind
    leader, pending = np.arange(len(rows)), _worst_first(rows, outwards)
    pending = pending.compress(~alone.take(pending))
    for side in (BLOCK, CELL):
        square = squares(rows.take(pending), outwards.take(pending), side, width // (2 * side) + 1)
        group = 4 * square + half_and_kind.take(pending)
        best = np.empty(group.max(initial=0) + 1, np.int32)
        best[group] = pending  # the last stays
        offered, own = best.take(group), depth.take(pending)
        alike = np.abs(own - depth.take(offered)) <= ALIKE * own
        leader[pending] = np.where(alike, offered, pending)
        pending = pending.compress(~alike)
    return leader
