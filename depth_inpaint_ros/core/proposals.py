"""Asks the model for depths and odds."""

import cv2
import numpy as np

from depth_inpaint_ros.core.fills import Fills, rows_and_columns
from depth_inpaint_ros.core.hole_map import HoleMap
from depth_inpaint_ros.models.stages import Choices
from depth_inpaint_ros.runtimes.runtime import Session


def finite(fills: Fills) -> Fills:
    if not np.isfinite(fills.metres.sum() + fills.confidence.sum()):
        raise RuntimeError("the model gave depths that are not numbers")
    return fills


def _choose_all(session: Session, holes: HoleMap) -> Choices:
    session.survey()
    return session.choose(*rows_and_columns(holes.worth_deciding, session.inputs.layout.width))


def likeliest(session: Session, holes: HoleMap) -> Fills:
    """The best guess for each pixel that is worth deciding."""
    choices = _choose_all(session, holes)
    return finite(Fills(holes.worth_deciding, choices.likeliest, choices.likeliest_right, 1 - choices.likeliest_right))


def safest(session: Session, holes: HoleMap) -> Fills:
    """The guess that is least likely to mislead, for each."""
    choices = _choose_all(session, holes)
    return finite(Fills(holes.worth_deciding, choices.safest, choices.safest_right, choices.safest_behind))


def enlarged(pooled: np.ndarray, session: Session) -> np.ndarray:
    """One of the network's maps at the frame's own size."""
    layout = session.inputs.layout
    wider = cv2.resize(pooled, (pooled.shape[1] * layout.stride, len(pooled)), interpolation=cv2.INTER_NEAREST)
    return wider[:, : layout.width].repeat(layout.stride, 0)[: layout.height]
