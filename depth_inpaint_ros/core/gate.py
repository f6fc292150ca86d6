"""Every rule on what may be filled. The model's fills and remembered ones pass through the same gate.

By default a pixel is filled only if it very likely lies on a real surface, whatever caused the hole:

1. The unlit border and wide holes stay blank.
2. The odds are good that the fill is right, and the risk is small that it lies behind the truth.
3. False readings seed nothing: neither strays, far nearer or farther than all the rest, nor rims that blend two surfaces.
4. Free space is never shown as an obstacle: no surface grows outward by more than two pixels.
5. An obstacle is never shown as free space: nothing is painted behind a near thing beside the hole, nor across a slit.

Rules 4 and 5 are about steps, and not slopes. They bend for a model that is sure enough, as the constants below say.
But depth alone cannot tell a shadow from a dark edge, so growth into the open takes a guide.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from depth_inpaint_ros.core import geometry
from depth_inpaint_ros.core.correctness import BEHIND, surroundings
from depth_inpaint_ros.core.fills import Fills, rows_and_columns
from depth_inpaint_ros.core.lit_area import lit_area
from depth_inpaint_ros.core.morphology import nearest_beside
from depth_inpaint_ros.core.readings import Readings
from depth_inpaint_ros.core.settings import Settings
from depth_inpaint_ros.core.slopes import Slopes
from depth_inpaint_ros.core.wide_holes import wide_holes

SAME_SURFACE = 0.05
"""The relative difference within which two depths are one surface."""
STEP, DEEP_STEP, CHASM, STRAY_RATIO = np.float32(BEHIND), np.float32(1.5), np.float32(4), 2.0
"""Ratios of depths."""
MAX_RISK, MAX_RISK_BEHIND_STEP, MAX_RISK_BEHIND_OBSTACLE = 0.07, 0.04, 0.01
SURE_ON_A_SLOPE, SURE_AT_AN_OUTLINE, SURE_IN_A_BAY, SURE_IN_THE_OPEN = 0.93, 0.97, 0.985, 0.995


def likely(right: Any, behind: Any, min_confidence: float) -> Any:
    """Rule 2, on arrays or tensors of odds."""
    return (right >= min_confidence) & (behind <= MAX_RISK)


class Sites(NamedTuple):
    """Some of a frame's holes, and what lies around each."""

    positions: np.ndarray
    """In the flattened image."""
    rows: np.ndarray
    columns: np.ndarray
    beside: np.ndarray
    around: geometry.Measures

    def open_on_background(self, depth: np.ndarray) -> np.ndarray:
        """Whether each hole leads to something far behind that `depth`. A bay of an outline does, as between fingers."""
        return np.asarray(self.around.rearmost > DEEP_STEP * depth)


class Gate:
    """For one frame. What it measures is worked out when first needed."""

    def __init__(self, readings: Readings, settings: Settings, rated: bool, guided: bool = False) -> None:
        self.readings, self.settings, self.rated, self.guided = readings, settings, rated, guided
        self.min_confidence = settings.min_confidence if settings.fill == "confident" and rated else 0.0
        self.lit = lit_area(settings.fov, readings.blank)
        self._lit_holes = np.zeros_like(self.lit) if readings.blank.all() else readings.holes & self.lit
        self.has_work = bool(self._lit_holes.any())
        self._sites: Sites | None = None

    @cached_property
    def _wide(self) -> np.ndarray:
        return wide_holes(self.readings.blank, self.settings.max_hole)

    @cached_property
    def worth_deciding(self) -> np.ndarray:
        """The flat positions of the holes that pass rule 1."""
        return np.flatnonzero(self._lit_holes if self.settings.fill == "all" else self._lit_holes & ~self._wide)

    @cached_property
    def beside(self) -> np.ndarray:
        """An image of the nearest reading within about two pixels. A sensor loses as many along every outline."""
        return nearest_beside(self.readings.units)

    @cached_property
    def _around(self) -> tuple[geometry.Measures, Slopes, tuple[int, int]]:
        cells, holed = geometry.in_cells(self.readings.units, self.readings.holes)
        return geometry.measure(cells, holed, self._wide & self.lit), Slopes(cells, geometry.CELL), geometry.usual_range(cells)

    def prepare(self) -> None:
        """Does the work that needs no model, so that it can overlap the network's."""
        if len(self.worth_deciding) and self.settings.fill == "confident":
            _ = self.beside, self._around

    def sites(self, index: np.ndarray) -> Sites:
        """For pixels that are `worth_deciding`. Every step of a frame asks about the same ones, so the answer is kept."""
        if self._sites is None or self._sites.positions is not index:
            rows, columns = rows_and_columns(index, self.lit.shape[1])
            self._sites = Sites(index, rows, columns, self.beside.take(index), self._around[0].at(rows, columns))
        return self._sites

    def refuses_any(self, index: np.ndarray) -> np.ndarray:
        """Where the rules admit no fill at all, whatever its depth and odds."""
        *_, beside, around = self.sites(index)
        return around.slit if self.guided else around.slit | ((beside | around.enclosing) == 0)

    def admits(self, fills: Fills) -> np.ndarray:
        """For fills of pixels that are `worth_deciding`."""
        if self.settings.fill == "all" or not len(fills.index):
            return np.ones(len(fills.index), bool)
        _, rows, columns, beside, around = sites = self.sites(fills.index)
        _, slopes, (usual_nearest, usual_farthest) = self._around
        depth = fills.metres * np.float32(1 / self.readings.unit)
        tolerance = SAME_SURFACE * depth
        continues_a_reading = np.abs(depth - beside) < tolerance
        spanned = around.enclosing > 0
        enclosed = spanned & (around.enclosing - depth < tolerance)

        from_strays = (depth < usual_nearest / STRAY_RATIO) | (depth > usual_farthest * STRAY_RATIO)
        just_behind_an_edge = (around.nearest_by > 0) & (depth > STEP * around.nearest_by)
        from_blended_rim = just_behind_an_edge & (~enclosed | (around.farthest_by > STEP * depth))
        closes_a_gap = around.by_solid & (around.rearmost == geometry.VOID) & (np.abs(around.enclosing - depth) < tolerance)
        refused = from_strays | around.slit | closes_a_gap
        behind_step, behind_deep_step = (depth > ratio * around.foremost for ratio in (STEP, DEEP_STEP))

        if not self.rated:  # with no odds only the readings can vouch for a fill, and for no more than the default confidence
            vouched = continues_a_reading | (enclosed & (depth - around.enclosing < tolerance))
            return (
                vouched & ~(refused | from_blended_rim | behind_step) & (self.settings.min_confidence <= Settings.min_confidence)
            )

        opens_on_background = sites.open_on_background(depth)
        overruled = enclosed & (fills.confidence >= SURE_IN_A_BAY) | self.guided & (fills.confidence >= SURE_IN_THE_OPEN)
        grows_a_little = continues_a_reading & (enclosed | ~opens_on_background | (fills.confidence >= SURE_AT_AN_OUTLINE))
        grows = ~(grows_a_little | (enclosed & ~opens_on_background) | overruled)
        # A thing far before its background casts a wide shadow. A wide hole there is hardly the thing, past its first pixel.
        in_a_shadow = (around.rearmost > CHASM * depth) & (around.rearmost < geometry.VOID)
        shaded = np.flatnonzero(in_a_shadow & (around.farthest_by < DEEP_STEP * depth) & ~grows)
        grows[shaded] = ~surroundings(self.readings.units, rows.take(shaded), columns.take(shaded), side=3).any(0)
        erases = behind_step & (fills.risk > MAX_RISK_BEHIND_STEP)
        erases |= (behind_deep_step | just_behind_an_edge) & (fills.risk > MAX_RISK_BEHIND_OBSTACLE)

        allowed = ~(grows | erases | from_blended_rim)
        appeals = np.flatnonzero(~allowed & spanned & (around.rearmost < geometry.VOID) & (fills.confidence >= SURE_ON_A_SLOPE))
        allowed[appeals] = slopes.midway(rows.take(appeals), columns.take(appeals), depth.take(appeals))
        return allowed & likely(fills.confidence, fills.risk, self.min_confidence) & ~refused
