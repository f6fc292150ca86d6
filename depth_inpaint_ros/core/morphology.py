"""Extremes over squares that `reach` some pixels to each side. Depth is uint16, with 0 for none."""

from functools import cache

import cv2
import numpy as np

CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@cache
def _square(reach: int) -> np.ndarray:
    return np.ones((2 * reach + 1,) * 2, np.uint8)


def largest_around(image: np.ndarray, reach: int, out: np.ndarray | None = None) -> np.ndarray:
    return cv2.dilate(image, _square(reach), out)


def least_around(image: np.ndarray, reach: int) -> np.ndarray:
    return cv2.erode(image, _square(reach))


def closed(image: np.ndarray, reach: int) -> np.ndarray:
    return least_around(largest_around(image, reach), reach)


def nearest_beside(units: np.ndarray) -> np.ndarray:
    """For each pixel, the nearest reading within about two pixels: a square of five without its corners."""
    return -cv2.dilate(largest_around(-units, 1), CROSS)


def components(mask: np.ndarray) -> tuple[int, np.ndarray]:
    """The count and the labels. With 16-bit ones OpenCV stays on one thread; its others would spin on the model's cores."""
    return cv2.connectedComponents(mask, ltype=cv2.CV_16U if mask.size < 3 * 2**16 else cv2.CV_32S)
