"""Which of a frame's holes are worth deciding, and what lies around them. It needs no model, so it is made while one runs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from depth_inpaint_ros.core import geometry
from depth_inpaint_ros.core.fills import rows_and_columns
from depth_inpaint_ros.core.grids import Blocks, Cells
from depth_inpaint_ros.core.lit_area import lit_area
from depth_inpaint_ros.core.morphology import nearest_beside
from depth_inpaint_ros.core.readings import Readings
from depth_inpaint_ros.core.second_core import meanwhile
from depth_inpaint_ros.core.settings import Settings
from depth_inpaint_ros.core.sites import Sites
from depth_inpaint_ros.core.slopes import Slopes
from depth_inpaint_ros.core.wide_holes import wide_holes


class Around(NamedTuple):
    narrow: np.ndarray
    """The flat positions of the lit holes that are not too wide."""
    beside: np.ndarray
    """An image of the nearest reading within about two pixels. A sensor loses as many along every outline."""
    measures: geometry.Measures
    slopes: Slopes
    usual_range: tuple[int, int]


class HoleMap:
    def __init__(self, readings: Readings, settings: Settings) -> None:
        self.readings, self.settings = readings, settings
        self.lit = lit_area(settings.fov, readings.blank)
        self._lit_holes = np.zeros_like(self.lit) if readings.blank.all() else readings.holes & self.lit
        self.has_work = bool(self._lit_holes.any())
        self._around = meanwhile(self._measure) if self.has_work and settings.fill == "confident" else None
        self._sites: Sites | None = None

    def _measure(self) -> Around:
        units, wide = self.readings.units, wide_holes(self.readings.blank, self.settings.max_hole)
        cells = Cells(units, self.readings.holes)
        blocks = Blocks(cells)
        return Around(
            np.flatnonzero(self._lit_holes & ~wide),
            nearest_beside(units),
            geometry.measure(cells, blocks, wide & self.lit),
            Slopes(cells, blocks),
            geometry.usual_range(cells.depth),
        )

    @property
    def around(self) -> Around:
        assert self._around, "only holes that the gate is to judge are measured"
        return self._around.result()

    @cached_property
    def worth_deciding(self) -> np.ndarray:
        """Flat positions."""
        return self.around.narrow if self._around else np.flatnonzero(self._lit_holes)

    def sites(self, index: np.ndarray) -> Sites:
        """For pixels that are `worth_deciding`. Every step of a frame asks about the same ones, so the answer is kept."""
        if self._sites is None or self._sites.positions is not index:
            rows, columns = rows_and_columns(index, self.lit.shape[1])
            self._sites = Sites(index, rows, columns, self.around.beside.take(index), self.around.measures.at(rows, columns))
        return self._sites
