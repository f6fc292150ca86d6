"""Scores of one filled frame against the truth, and their means over frames. All depths are uint16 millimetres."""

import cv2
import numpy as np

from depth_inpaint_ros.models.correctness import faults, surroundings

Scores = dict[str, float]
PAPER_SCALE = 255 / 10_000
"""The paper does not state its scale; its errors suggest 0 to 255, which we take for 0 to 10 m."""
METRES = 1e-3 - 1e-12
"""In a millimetre. It is a shade short, so that rounding cannot make a gap of exactly 30 mm float."""
OVER_FILLS = ("mae_mm", "floating_pct", "behind_pct")
"""The scores that describe only the pixels that were filled."""


def mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else np.nan


def judged(truth: np.ndarray, scored: np.ndarray, filled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each `scored` pixel: its error in millimetres, whether it floats, and whether it lies behind the truth."""
    fills = filled[scored].astype(float)
    floating, behind = faults(METRES * fills, METRES * surroundings(truth, *np.nonzero(scored)))
    return np.abs(fills - truth[scored]), floating, behind


def hole_scores(truth: np.ndarray, hidden: np.ndarray, filled: np.ndarray) -> Scores:
    """Over the hidden pixels that were filled. Errors compare only at equal coverage."""
    error, floating, behind = judged(truth, hidden & (filled > 0), filled)
    return {
        "mae_mm": mean(error),
        "floating_pct": 100 * mean(floating),
        "behind_pct": 100 * mean(behind),
        "filled_pct": 100 * mean(filled[hidden] > 0),
        "fills_px": len(error),
    }


def paper_scores(truth: np.ndarray, filled: np.ndarray) -> Scores:
    """The paper's table 1, over every pixel that has a truth."""
    from skimage.metrics import structural_similarity

    known = truth > 0
    height, width = known.shape
    true, ours = (np.float32(PAPER_SCALE) * image * known for image in (truth, filled))
    padding = (0, max(7 - height, 0), 0, max(7 - width, 0))  # SSIM's window is 7x7
    padded = (cv2.copyMakeBorder(image, *padding, cv2.BORDER_REFLECT) for image in (true, ours))
    _, similarity = structural_similarity(*padded, data_range=255, full=True)
    error = (ours - true)[known]
    squared = mean(error**2)
    return {
        "mae": mean(np.abs(error)),
        "mse": squared,
        "psnr": float(10 * np.log10(255**2 / max(squared, 1e-10))),
        "ssim": mean(similarity[:height, :width][known]),
    }


def averaged(rows: list[Scores]) -> Scores:
    """The mean of each score over the frames that have it.

    Scores over fills weigh a frame by its filled share, so that one with a handful of fills cannot swing them.
    """
    means = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        known = [row for row in rows if not np.isnan(row.get(name, np.nan))]
        weights = [row["filled_pct"] if name in OVER_FILLS else 1 for row in known]
        means[name] = float(np.average([row[name] for row in known], weights=weights)) if known else np.nan
    return means
