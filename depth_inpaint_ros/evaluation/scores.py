"""Scores of one filled frame against the truth. All depths are uint16 millimetres."""

import cv2
import numpy as np

Scores = dict[str, float]
PAPER_SCALE = 255 / 10_000
"""The paper does not state its scale; its errors suggest 0 to 255, which we take for 0 to 10 m."""


def mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else np.nan


def faults(truth: np.ndarray, scored: np.ndarray, filled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each `scored` pixel: its error, whether it floats, and whether it lies behind the truth.

    It floats if no true pixel of its 5x5 neighbourhood is within max(30 mm, 2%) of it. It lies behind
    if it is over 10% beyond its own true depth, which shows an obstacle as free space.
    """
    rows, columns = np.nonzero(scored)
    value, true = filled[scored].astype(np.float32), truth[scored]
    surfaces = np.pad(np.where(truth > 0, truth, np.inf).astype(np.float32), 2, constant_values=np.inf)
    gap = np.full_like(value, np.inf)
    for down, across in np.ndindex(5, 5):
        np.minimum(gap, np.abs(surfaces[rows + down, columns + across] - value), out=gap)
    return np.abs(value - true), gap > np.maximum(30, 0.02 * value), value > 1.1 * true


def hole_scores(truth: np.ndarray, hidden: np.ndarray, filled: np.ndarray) -> Scores:
    """Over the hidden pixels that were filled. Errors compare only at equal coverage."""
    error, floating, behind = faults(truth, hidden & (filled > 0), filled)
    return {
        "mae_mm": mean(error),
        "floating_pct": 100 * mean(floating),
        "behind_pct": 100 * mean(behind),
        "filled_pct": 100 * mean(filled[hidden] > 0),
    }


def paper_scores(truth: np.ndarray, filled: np.ndarray) -> Scores:
    """The paper's table 1, over every pixel that has a truth."""
    from skimage.metrics import structural_similarity

    known = truth > 0
    true, ours = (np.float32(PAPER_SCALE) * image * known for image in (truth, filled))
    padded = (
        cv2.copyMakeBorder(x, 0, max(7 - x.shape[0], 0), 0, max(7 - x.shape[1], 0), cv2.BORDER_REFLECT) for x in (true, ours)
    )
    similarity = structural_similarity(*padded, data_range=255, full=True)[1][: known.shape[0], : known.shape[1]]
    error = (ours - true)[known]
    squared = mean(error**2)
    return {
        "mae": mean(np.abs(error)),
        "mse": squared,
        "psnr": float(10 * np.log10(255**2 / max(squared, 1e-10))),
        "ssim": mean(similarity[known]),
    }


def averaged(rows: list[Scores]) -> Scores:
    """The mean of each score over the frames that have it."""
    columns = {name: np.array([row[name] for row in rows]) for name in (rows[0] if rows else ())}
    return {name: mean(column[~np.isnan(column)]) for name, column in columns.items()}
