"""Judges a map's points by what raw frames saw at their places."""

import numpy as np

from depth_inpaint_ros.core.calibration import Pinhole
from depth_inpaint_ros.evaluation.geometry import moved, projected
from depth_inpaint_ros.evaluation.scores import METRES
from depth_inpaint_ros.models.correctness import faults, surroundings, tolerance


def _testimony(points: np.ndarray, depth: np.ndarray, camera: Pinhole) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the points at which this frame saw a surface, and of those that it saw through."""
    index, rows, columns = projected(points, camera)
    metres, reading = points[index, 2], METRES * depth[rows, columns]
    on_surface = (reading > 0) & (np.abs(reading - metres) <= tolerance(metres))
    in_front = np.flatnonzero(~on_surface & (reading > metres))
    around = METRES * surroundings(depth, rows[in_front], columns[in_front])
    floating, _ = faults(metres[in_front], around)
    on_surface[in_front[~floating]] = True  # beside an edge, a point may fall a pixel or two off its surface
    return index[on_surface], index[in_front[floating]]


def witnessed(
    points: np.ndarray, camera: Pinhole, depths: list[np.ndarray], poses: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Which points are real and which false: more frames saw through them than saw a surface there.

    The rest lay in a hole, behind something or out of view in every frame, so nothing is known of them.
    """
    seen, seen_through = np.zeros((2, len(points)), int)
    for depth, pose in zip(depths, poses, strict=True):
        surface, through = _testimony(moved(points, np.linalg.inv(pose)), depth, camera)
        seen[surface] += 1
        seen_through[through] += 1
    false = seen_through > seen
    return (seen > 0) & ~false, false
