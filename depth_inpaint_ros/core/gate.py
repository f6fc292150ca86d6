"""Every rule on what may be filled. The model's fills and remembered ones pass through the same gate.

By default a pixel is filled only if it very likely lies on a real surface, whatever caused the hole:

1. The unlit border and wide holes stay blank.
2. The odds are good that the fill is right, and the risk is small that it lies behind the truth.
3. False readings seed nothing: neither strays, far nearer or farther than all the rest, nor rims that blend two surfaces.
4. Free space is never shown as an obstacle: no surface grows outward by more than two pixels.
5. An obstacle is never shown as free space: nothing is painted behind a near thing beside the hole, nor across a slit.

Rules 4 and 5 are about steps, and not slopes. They bend for a model that is sure enough, as the constants below say.
But depth alone cannot tell a shadow from a dark edge, so growth before a distant background takes a guide that fits.
"""

from typing import Any, NamedTuple

import numpy as np

from depth_inpaint_ros.core import geometry
from depth_inpaint_ros.core.fills import Fills
from depth_inpaint_ros.core.guide_evidence import is_dark
from depth_inpaint_ros.core.hole_map import HoleMap
from depth_inpaint_ros.core.settings import Settings
from depth_inpaint_ros.core.sites import DEEP_STEP, Sites, Support
from depth_inpaint_ros.models.correctness import BEHIND, surroundings

STEP, CHASM, STRAY_RATIO = np.float32(BEHIND), np.float32(4), 2.0
"""Ratios of depths."""
MAX_RISK, MAX_RISK_BEHIND_STEP, MAX_RISK_BEHIND_EDGE, MAX_RISK_BEHIND_OBSTACLE = 0.07, 0.04, 0.02, 0.002
SURE_ON_A_SLOPE, SURE_IN_A_GAP = 0.93, 0.99


class Sure(NamedTuple):
    """The confidence that it takes to grow a surface."""

    at_an_outline: float
    in_a_bay: float
    at_a_low_step: float
    at_a_deep_step: float = np.inf
    in_the_open: float = np.inf


SURE_ALONE, SURE_WITH_A_GUIDE = Sure(0.97, 0.975, 0.98), Sure(0.93, 0.93, 0.96, 0.97, 0.995)


def likely(right: Any, behind: Any, min_confidence: float) -> Any:
    """Rule 2, on arrays or tensors of odds."""
    return (right >= min_confidence) & (behind <= MAX_RISK)


class Gate:
    """For one frame. A `guide` must be proven to fit."""

    def __init__(self, holes: HoleMap, rated: bool, guide: np.ndarray | None = None) -> None:
        self.holes, self.readings, self.settings, self.rated, self._guide = holes, holes.readings, holes.settings, rated, guide
        self.guided, self.sure = guide is not None, SURE_ALONE if guide is None else SURE_WITH_A_GUIDE
        self.min_confidence = self.settings.min_confidence if self.settings.fill == "confident" and rated else 0.0

    def refuses_any(self, sites: Sites) -> np.ndarray:
        """Where the rules admit no fill at all, whatever its depth and odds."""
        *_, beside, around = sites
        return around.slit if self.guided else around.slit | ((beside | around.enclosing) == 0)

    def admits(self, fills: Fills) -> np.ndarray:
        """For fills of pixels that are `worth_deciding`, which is rule 1."""
        if self.settings.fill == "all" or not len(fills.index):
            return np.ones(len(fills.index), bool)
        allowed = self._allows(self.holes.sites(fills.index), fills)
        return allowed & likely(fills.confidence, fills.risk, self.min_confidence) if self.rated else allowed

    def _allows(self, sites: Sites, fills: Fills) -> np.ndarray:
        """Rules 3 to 5."""
        _, rows, columns, _, around = sites
        depth = fills.metres * np.float32(1 / self.readings.unit)
        support, (nearest, farthest) = sites.support(depth), self.holes.around.usual_range

        from_strays = (depth < nearest / STRAY_RATIO) | (depth > farthest * STRAY_RATIO)
        closes_a_gap = support.spans_level & around.by_solid & (around.rearmost == geometry.VOID)
        closes_a_gap &= fills.confidence < SURE_IN_A_GAP
        refused = from_strays | around.slit | closes_a_gap
        just_behind_an_edge = (around.nearest_by > 0) & (depth > STEP * around.nearest_by)
        from_blended_rim = just_behind_an_edge & (~support.enclosed | (around.farthest_by > STEP * depth))
        behind_step = depth > STEP * around.foremost

        if not self.rated:  # with no odds only the readings can vouch for a fill, and for no more than the default confidence
            vouched = (support.continues | support.spans_level) & (self.settings.min_confidence <= Settings.min_confidence)
            return vouched & ~(refused | from_blended_rim | behind_step)

        hides_an_obstacle = sites.behind_obstacle(depth) & (fills.risk > MAX_RISK_BEHIND_OBSTACLE)
        hides_an_edge = just_behind_an_edge & (fills.risk > MAX_RISK_BEHIND_EDGE)
        # An obstacle's dark side is one solid hole. In speckle, the readings between the holes show what lies there.
        erases = (hides_an_obstacle | hides_an_edge) & ~(around.by_speckle & support.spans_level)
        if self._guide is not None:  # it can show that the hole is not dark
            appeals = np.flatnonzero(erases & (fills.risk <= MAX_RISK_BEHIND_STEP))
            erases[appeals] = is_dark(self._guide, rows.take(appeals), columns.take(appeals))
        erases |= behind_step & (fills.risk > MAX_RISK_BEHIND_STEP)
        allowed = ~(self._grows(sites, support, depth, fills.confidence) | erases | from_blended_rim)

        may_slope = (around.enclosing > 0) & (around.rearmost < geometry.VOID) & (fills.confidence >= SURE_ON_A_SLOPE)
        may_slope &= ~hides_an_obstacle  # a third surface between an obstacle and its background can pass for a slope
        appeals = np.flatnonzero(may_slope & ~allowed)
        allowed[appeals] = self.holes.around.slopes.midway(rows.take(appeals), columns.take(appeals), depth.take(appeals))
        return np.asarray(allowed & ~refused)

    def _grows(self, sites: Sites, support: Support, depth: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """Rule 4. The less the readings support a fill, the surer the model has to be."""
        _, rows, columns, _, around = sites
        sure, inward = self.sure, ~sites.open_on_background(depth)
        may_grow = support.continues & (support.enclosed | inward | (confidence >= sure.at_an_outline))
        may_grow |= support.enclosed & (inward | (confidence >= sure.in_a_bay))
        between_shores = (around.enclosing > 0) & (STEP * depth > around.foremost)
        may_grow |= between_shores & inward & (confidence >= sure.at_a_low_step)
        if self.guided:
            may_grow |= between_shores & (around.rearmost < geometry.VOID) & (confidence >= sure.at_a_deep_step)
            may_grow |= confidence >= sure.in_the_open

        # A thing far before its background casts a wide shadow. A wide hole there is hardly the thing, past its first pixel.
        over_a_chasm = (around.rearmost > CHASM * depth) & (around.rearmost < geometry.VOID)
        shaded = np.flatnonzero(may_grow & over_a_chasm & (around.farthest_by < DEEP_STEP * depth))
        may_grow[shaded] = surroundings(self.readings.units, rows.take(shaded), columns.take(shaded), side=3).any(0)
        return np.asarray(~may_grow)
