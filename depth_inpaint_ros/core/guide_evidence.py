"""What a guide tells the gate: whether it shows the depth's own edges in their places, and which holes are dark.

Across a step in depth, a guide that fits changes more than it does a few pixels away in any direction. One that is shifted,
stale or of another scene changes more in some direction.
"""

from enum import Enum, auto

import numpy as np

from depth_inpaint_ros.core.fills import rows_and_columns

LINES, SAMPLES = 128, 320
"""About so many rows are searched for steps, at about so many pixels each. Then the same for the columns."""
WIDEST_GAP = 4
"""In samples. A camera loses pixels along outlines, so a step may lie between readings that are this far apart."""
LEAST_STEP, SLANT = 1.04, 0.01
"""The least ratio of depths at a step, and how much it grows with each sample between them."""
SHIFTS = np.array([(0, 0), (0, 8), (0, -8), (8, 0), (-8, 0), (6, 6), (6, -6), (-6, 6), (-6, -6)])
"""Rows and columns."""
FEWEST_STEPS, MOST_STEPS = 4, 400
"""Steps along one outline are alike, so more than the most add no evidence."""
HALF_CONTRAST, LEAST_SPREAD = 0.15, 0.02
"""Strong edges count little more than clear ones."""
PROVEN, WRONG = 1.0, -0.5
"""The lead over the best shift, in standard errors."""
CLOSE, AROUND = SHIFTS[:5] * 3 // 8, SHIFTS[1:] * 3 // 2
"""Where a pixel is sampled, since colour is often a few pixels off the depth, and where its surroundings are."""
DIM, DARKER = np.float32(45), 0.15
"""A value of the guide, and a difference of tones."""


class Fit(Enum):
    PROVEN = auto()
    UNPROVEN = auto()
    """The steps are too few, or all run one way, or the guide shows nothing."""
    WRONG = auto()


def _steps_along_rows(units: np.ndarray) -> np.ndarray:
    """(2, 2, steps): the rows, and then the columns, just outside each step's two shores."""
    down, across = max(round(len(units) / LINES), 1), max(round(units.shape[1] / SAMPLES), 1)
    samples = np.ascontiguousarray(units[::down, ::across])
    read = np.flatnonzero(samples > 0)
    depth = samples.take(read).astype(np.float32)
    ratio = np.maximum(depth[1:] / depth[:-1], depth[:-1] / depth[1:])
    first = np.flatnonzero(ratio > LEAST_STEP)
    start, gap = read.take(first), read.take(first + 1) - read.take(first)
    steep = (gap <= WIDEST_GAP) & (ratio.take(first) > LEAST_STEP + SLANT * gap)
    row, column = rows_and_columns(start[steep], samples.shape[1])
    return np.array([[down * row] * 2, [across * column - 1, across * (column + gap[steep]) + 1]])


def _shores(units: np.ndarray) -> np.ndarray:
    """(2, steps) flat positions, for an even sample of the steps that no shift moves out of the image."""
    (height, width), margin = units.shape, SHIFTS.max()
    rows, columns = np.concatenate([_steps_along_rows(units), _steps_along_rows(units.T)[::-1]], 2)
    inside = (rows[0] >= margin) & (rows[1] < height - margin) & (columns[0] >= margin) & (columns[1] < width - margin)
    shores = (rows * width + columns)[:, inside]
    return np.asarray(shores[:, :: shores.shape[1] // (2 * MOST_STEPS) + 1])


def _tone(values: np.ndarray | np.float32, guide: np.ndarray) -> np.ndarray:
    """A logarithm, so that contrast does not depend on the light. Infrared is linear in it, and colour is not."""
    return np.asarray(np.log(values + 8) / 2 if guide.dtype == np.uint16 else np.log(values + 12))


def _tones(guide: np.ndarray, index: np.ndarray) -> np.ndarray:
    """At those flat positions, with the channels first."""
    values = guide.reshape(guide.shape[0] * guide.shape[1], -1).take(index, 0)
    return _tone(np.moveaxis(values, -1, 0)[:3].astype(np.float32, "C"), guide)


def fit_of(units: np.ndarray, guide: np.ndarray) -> Fit:
    shores = _shores(units)
    if shores.shape[1] < FEWEST_STEPS:
        return Fit.UNPROVEN
    tones = _tones(guide, shores[:, None] + SHIFTS[:, :1] * units.shape[1] + SHIFTS[:, 1:])
    contrast = np.abs(tones[:, 0] - tones[:, 1]).mean(0)  # (shifts, steps)
    clarity = contrast / (contrast + HALF_CONTRAST)
    leads = clarity[0] - clarity[1:]
    lead = (leads.mean(1) / (leads.std(1) + LEAST_SPREAD)).min() * min(shores.shape[1], MOST_STEPS) ** 0.5
    return Fit.PROVEN if lead > PROVEN else Fit.WRONG if lead < WRONG else Fit.UNPROVEN


def is_dark(guide: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Whether something at each pixel is dim, or darker than its surroundings, as a thing that returns too little light is."""
    height, width = guide.shape[:2]
    down, across = np.vstack([CLOSE, AROUND]).T[..., None]
    tones = _tones(guide, (rows + down).clip(0, height - 1) * width + (columns + across).clip(0, width - 1)).mean(0)
    darkest, surroundings = tones[: len(CLOSE)].min(0), tones[len(CLOSE) :].mean(0)
    return np.asarray((darkest < _tone(DIM, guide)) | (surroundings - darkest > DARKER))
