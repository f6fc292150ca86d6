"""Spares the chooser most pixels: the network settles the plain and the hopeless ones, and like neighbours share a choice."""

import cv2
import numpy as np

from depth_inpaint_ros.core.fills import NO_FILLS, Fills, rows_and_columns, squares
from depth_inpaint_ros.core.gate import STEP, Gate
from depth_inpaint_ros.core.geometry import on_near_side
from depth_inpaint_ros.core.proposals import finite
from depth_inpaint_ros.core.sharing import leaders
from depth_inpaint_ros.core.sites import Sites
from depth_inpaint_ros.models.stages import Maps
from depth_inpaint_ros.runtimes.runtime import Session

PLAIN, SMOOTH = 0.95, 0.05
"""Where the network is this sure of a pixel, and its estimate varies around it by less than that share, the estimate stands."""
BEYOND_DOUBT = 0.995
"""In an open hole, in a bay and behind an obstacle the gate asks for more, so there it must be this sure."""
HOPELESS = 0.6
"""Where it is less sure than this, the chooser would not pass the gate either, except on the near side of an outline."""
HOPELESS_IF_HARD, HOPELESS_IF_HARD_WITH_GUIDE = 0.85, 0.7
"""The same in an open hole, in a bay and behind an obstacle, since the gate asks more there."""
SAFE_OUTLINE = 0.03
"""On the near side of an outline, the reading beside a pixel stands if the network sees no more risk than this, and agrees.
Where it puts the pixel behind, the next frame often reads it so, and the depth would jump."""
BEHIND_SHARE = 0.25
"""Of the faults in plain pixels, about this share lie behind the truth. Most float."""
DOUBTED = 0.92
"""Where the network is less sure than this, a neighbour's odds would flatter a pixel."""
MOST_SLANT = 0.01
"""Pixels that share a choice keep the slope between them, up to this relative difference."""


def _chance(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logit.clip(-20, 20)))


def _interpolated(pooled: np.ndarray, rows: np.ndarray, columns: np.ndarray, stride: int) -> np.ndarray:
    """A map's values at those pixels, blended between squares so that slopes have no steps."""
    line = 1024  # `remap` takes positions as an image, whose sides are limited
    positions = np.zeros((2, len(rows) // line + 1, line), np.float32)
    for position, pixels in zip(positions, (columns, rows), strict=True):
        position.ravel()[: len(rows)] = (pixels.astype(np.float32) + 0.5) / stride - 0.5
    return cv2.remap(pooled, *positions, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).ravel()[: len(rows)]


def _hopeful(maps: Maps, gate: Gate, stride: int) -> np.ndarray:
    """The flat positions of the pixels that get a fill to show to the gate."""
    index = gate.holes.worth_deciding
    square = squares(*rows_and_columns(index, gate.holes.lit.shape[1]), stride, maps.certainty.shape[1])
    hopeless = maps.certainty < np.log(HOPELESS / (1 - HOPELESS), dtype=np.float32)
    return index.compress(~hopeless.take(square) | (gate.holes.around.beside.take(index) > 0))


def _undecided(gate: Gate, sites: Sites, fills: Fills, spread: np.ndarray, near_side: np.ndarray) -> np.ndarray:
    """Whether the chooser might do better than the network's `fills`, whose depths vary by `spread` around each."""
    depth, confidence = fills.metres * np.float32(1 / gate.readings.unit), fills.confidence
    in_a_bay, behind_obstacle = sites.open_on_background(depth), sites.behind_obstacle(depth)
    inward = sites.enclose(depth) & ~in_a_bay
    routine = inward & ~behind_obstacle
    plain = (spread < SMOOTH * fills.metres) & ((routine & (confidence >= PLAIN)) | (confidence >= BEYOND_DOUBT))
    hard = (~inward & (sites.beside == 0)) | (behind_obstacle & ~(near_side | sites.around.by_speckle))
    hopeless = hard & (confidence < (HOPELESS_IF_HARD_WITH_GUIDE if gate.guided else HOPELESS_IF_HARD))
    hopeless |= ~near_side & (confidence < HOPELESS)
    return np.asarray(~(plain | hopeless | gate.refuses_any(sites)))


def _settle_outlines(maps: Maps, gate: Gate, sites: Sites, fills: Fills, square: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Gives the `outline` ones among the `fills` the reading beside them, where that is safe. Returns those."""
    reading = sites.beside.take(outline) * np.float32(gate.readings.unit)
    exposure = _chance(maps.exposure.take(square.take(outline)))
    safe = (exposure <= SAFE_OUTLINE) & (fills.metres.take(outline) < STEP * reading)
    fills.put(outline[safe], reading[safe], 1 - exposure[safe], exposure[safe])
    return np.asarray(outline[safe])


def _ask_chooser(session: Session, gate: Gate, sites: Sites, fills: Fills, asked: np.ndarray) -> None:
    """Pixels are alike by the reading beside them or, without one, by the network's estimate."""
    rows, columns, beside = (values.take(asked) for values in (sites.rows, sites.columns, sites.beside))
    depth = np.where(beside > 0, beside, fills.metres.take(asked) * np.float32(1 / gate.readings.unit))
    # Just off a shore the odds fall with every pixel, if a surface would grow over a step there or the network doubts it.
    off_shore = (beside == 0) & (sites.around.nearest_by.take(asked) > 0)
    grows = sites.around.enclosing.take(asked) > STEP * depth
    doubted = (fills.confidence.take(asked) < DOUBTED) & ~sites.around.by_speckle.take(asked)
    leader = leaders(rows, columns, depth, session.inputs.layout.width, kind=beside > 0, alone=off_shore & (grows | doubted))

    leads = leader == np.arange(len(asked))
    choices, answer = session.choose(rows.compress(leads), columns.compress(leads)), (leads.cumsum() - 1).take(leader)
    slant = (depth / depth.take(leader)).clip(1 - MOST_SLANT, 1 + MOST_SLANT)
    fills.put(asked, slant * choices.safest.take(answer), choices.safest_right.take(answer), choices.safest_behind.take(answer))


def triaged(session: Session, gate: Gate, rates_outlines: bool) -> Fills:
    """As `proposals.safest`, less the hopeless pixels, and with the chooser run only where nothing quicker settles one."""
    maps, stride = session.survey(), session.inputs.layout.stride
    if not len(index := _hopeful(maps, gate, stride)):
        return NO_FILLS
    sites = gate.holes.sites(index)
    square = squares(sites.rows, sites.columns, stride, maps.estimate.shape[1])
    confidence = _chance(maps.certainty.take(square))
    metres = _interpolated(maps.estimate, sites.rows, sites.columns, stride)
    fills = Fills(index, metres, confidence, BEHIND_SHARE * (1 - confidence))

    spread = cv2.morphologyEx(maps.estimate, cv2.MORPH_GRADIENT, None).take(square)
    near_side = on_near_side(sites.beside, sites.around.foremost)
    undecided = _undecided(gate, sites, fills, spread, near_side)
    if rates_outlines:
        outline = near_side & ~sites.around.by_speckle  # on a speckled slope, the nearest reading would be too near
        undecided[_settle_outlines(maps, gate, sites, fills, square, np.flatnonzero(undecided & outline))] = False
    _ask_chooser(session, gate, sites, fills, np.flatnonzero(undecided))
    return finite(fills)
