"""For `fill="all"`. Each pixel is chosen alone, so where the model is in doubt, lone ones land on the wrong surface."""

import cv2
import numpy as np

from depth_inpaint_ros.core.fills import Fills
from depth_inpaint_ros.core.readings import Readings
from depth_inpaint_ros.models.stages import MEDIAN_SIDE, confidence_in_median


def despeckled(fills: Fills, readings: Readings) -> Fills:
    """Gives each fill the median of the readings and fills around it."""
    image = readings.units * np.float32(readings.unit)
    image.ravel()[fills.index] = fills.metres
    median = cv2.medianBlur(image, MEDIAN_SIDE).take(fills.index)
    metres = np.where(median > 0, median, fills.metres)  # most of the square may be unlit
    confidence = confidence_in_median(fills.confidence, fills.metres, metres)
    return Fills(fills.index, metres, confidence, 1 - confidence)
