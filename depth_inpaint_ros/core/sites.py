"""Hole pixels with the measures around each, and how a proposed depth stands to those. The gate's rules are in these terms."""

from typing import NamedTuple

import numpy as np

from depth_inpaint_ros.core import geometry

SAME_SURFACE = 0.05
"""The relative difference within which two depths are one surface."""
DEEP_STEP = np.float32(1.5)
"""A ratio of depths."""


class Support(NamedTuple):
    """How the readings bear out some depths."""

    continues: np.ndarray
    """A reading of the same surface lies beside the pixel."""
    enclosed: np.ndarray
    spans_level: np.ndarray
    """The depth is that of the surface that lies on all sides."""


class Sites(NamedTuple):
    """Some of a frame's holes, and what lies around each."""

    positions: np.ndarray
    """In the flattened image."""
    rows: np.ndarray
    columns: np.ndarray
    beside: np.ndarray
    around: geometry.Measures

    def enclose(self, depth: np.ndarray) -> np.ndarray:
        """Whether each `depth` is no nearer than a surface that lies on all sides."""
        return (self.around.enclosing > 0) & (self.around.enclosing < (1 + SAME_SURFACE) * depth)

    def support(self, depth: np.ndarray) -> Support:
        continues, spans_level = (np.abs(depth - other) < SAME_SURFACE * depth for other in (self.beside, self.around.enclosing))
        return Support(continues, self.enclose(depth), spans_level)

    def behind_obstacle(self, depth: np.ndarray) -> np.ndarray:
        """Whether each hole leads to something far before that `depth`."""
        return np.asarray(depth > DEEP_STEP * self.around.obstacle)

    def open_on_background(self, depth: np.ndarray) -> np.ndarray:
        """Whether each hole leads to something far behind that `depth`. A bay of an outline does, as between fingers.
        Speckle beside a void does not: it is one surface that fades out."""
        fades = self.around.by_speckle & (self.around.rearmost == geometry.VOID)
        far_shore = np.maximum(self.around.rearmost * ~fades, self.around.enclosing)  # a wide hole's lies beyond `rearmost`
        return np.asarray(far_shore > DEEP_STEP * depth)
