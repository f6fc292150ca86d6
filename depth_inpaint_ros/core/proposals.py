"""Asks the model for depths and odds, and spares the chooser the pixels that the network settles alone."""

import cv2
import numpy as np

from depth_inpaint_ros.core.correctness import BEHIND
from depth_inpaint_ros.core.fills import NO_FILLS, Fills, rows_and_columns, squares
from depth_inpaint_ros.core.gate import Gate
from depth_inpaint_ros.core.geometry import on_near_side
from depth_inpaint_ros.models.stages import Choices
from depth_inpaint_ros.runtimes.runtime import Session

PLAIN, SMOOTH = 0.95, 0.05
"""Where the network is this sure of a pixel, and its estimate varies around it by less than that share, the estimate stands."""
BEYOND_DOUBT = 0.995
"""A plain pixel that the gate refuses at this confidence would gain nothing from the chooser's."""
HOPELESS, HOPELESS_WITH_GUIDE = 0.7, 0.6
"""Where it is less sure than this and no reading is beside the pixel, the chooser would not pass the gate either."""
HOPELESS_IF_HARD, HOPELESS_IF_HARD_WITH_GUIDE = 0.9, 0.75
"""The same in a bay of an outline and behind an obstacle, since the gate asks more there."""
HOPELESS_BESIDE = 0.6
"""The same beside a reading, unless that is on the near side of an outline."""
SAFE_OUTLINE = 0.03
"""On the near side of an outline, the reading beside a pixel stands if the network agrees, and sees no more risk than this."""
BEHIND_SHARE = 0.25
"""Of the faults in plain pixels, about this share lie behind the truth. Most float."""


def _checked(fills: Fills) -> Fills:
    if not np.isfinite(fills.metres.sum() + fills.confidence.sum()):
        raise RuntimeError("the model gave depths that are not numbers")
    return fills


def _choose_all(session: Session, gate: Gate) -> Choices:
    session.survey(meanwhile=gate.prepare)
    return session.choose(*rows_and_columns(gate.worth_deciding, session.inputs.layout.width))


def likeliest(session: Session, gate: Gate) -> Fills:
    """The best guess for each pixel that is worth deciding."""
    choices = _choose_all(session, gate)
    return _checked(Fills(gate.worth_deciding, choices.likeliest, choices.likeliest_right, 1 - choices.likeliest_right))


def safest(session: Session, gate: Gate) -> Fills:
    """The guess that is least likely to mislead, for each."""
    choices = _choose_all(session, gate)
    return _checked(Fills(gate.worth_deciding, choices.safest, choices.safest_right, choices.safest_behind))


def _chance(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logit.clip(-20, 20)))


def triaged(session: Session, gate: Gate, rates_outlines: bool) -> Fills:
    """As `safest`, less the hopeless pixels, and with the chooser run only where nothing quicker settles the pixel."""
    maps, layout = session.survey(meanwhile=gate.prepare), session.inputs.layout
    index = gate.worth_deciding
    square = squares(*rows_and_columns(index, layout.width), layout.stride, maps.estimate.shape[1])
    confidence = _chance(maps.certainty.take(square))
    hopeful = np.flatnonzero((confidence >= (HOPELESS_WITH_GUIDE if gate.guided else HOPELESS)) | (gate.beside.take(index) > 0))
    if not len(hopeful):
        return NO_FILLS
    index, square, confidence = index.take(hopeful), square.take(hopeful), confidence.take(hopeful)
    _, rows, columns, beside, around = sites = gate.sites(index)

    metres, risk = _interpolated(maps.estimate, rows, columns, layout.stride), BEHIND_SHARE * (1 - confidence)
    spread = cv2.morphologyEx(maps.estimate, cv2.MORPH_GRADIENT, None).take(square)
    depth, near_side = metres * np.float32(1 / gate.readings.unit), on_near_side(beside, around.foremost)
    hard = (beside == 0) & sites.open_on_background(depth)
    hard |= sites.behind_obstacle(depth) & ~(near_side | around.by_speckle)
    plain = (confidence >= PLAIN) & (spread < SMOOTH * metres)
    # Where the gate asks for more than the network can vouch for, the chooser may still be sure enough.
    close = np.flatnonzero(plain & (confidence < BEYOND_DOUBT))
    plain[close] = gate.allows(sites.take(close), Fills(index, metres, confidence, risk).take(close))
    undecided = ~(plain | gate.refuses_any(index)) & (near_side | (confidence >= HOPELESS_BESIDE))
    undecided &= ~hard | (confidence >= (HOPELESS_IF_HARD_WITH_GUIDE if gate.guided else HOPELESS_IF_HARD))

    if rates_outlines:
        outline = np.flatnonzero(undecided & near_side)
        reading, exposure = (
            beside.take(outline) * np.float32(gate.readings.unit),
            _chance(maps.exposure.take(square.take(outline))),
        )
        safe = (exposure <= SAFE_OUTLINE) & (metres.take(outline) < np.float32(BEHIND) * reading)
        taken, exposure = outline[safe], exposure[safe]
        metres[taken], confidence[taken], risk[taken], undecided[taken] = reading[safe], 1 - exposure, exposure, False

    asked = np.flatnonzero(undecided)
    choices = session.choose(rows.take(asked), columns.take(asked))
    metres[asked], confidence[asked], risk[asked] = choices.safest, choices.safest_right, choices.safest_behind
    return _checked(Fills(index, metres, confidence, risk))


def enlarged(pooled: np.ndarray, session: Session) -> np.ndarray:
    """One of the network's maps at the frame's own size."""
    layout = session.inputs.layout
    wider = cv2.resize(pooled, (pooled.shape[1] * layout.stride, len(pooled)), interpolation=cv2.INTER_NEAREST)
    return wider[:, : layout.width].repeat(layout.stride, 0)[: layout.height]


def _interpolated(pooled: np.ndarray, rows: np.ndarray, columns: np.ndarray, stride: int) -> np.ndarray:
    """A map's values at those pixels, blended between squares so that slopes have no steps."""
    line = 1024  # `remap` takes positions as an image, whose sides are limited
    positions = np.zeros((2, len(rows) // line + 1, line), np.float32)
    for position, pixels in zip(positions, (columns, rows), strict=True):
        position.ravel()[: len(rows)] = (pixels.astype(np.float32) + 0.5) / stride - 0.5
    return cv2.remap(pooled, *positions, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).ravel()[: len(rows)]
