"""Finds the topic that shows a depth topic's own pixels. No guide is better than an unaligned one."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from posixpath import commonpath
from typing import Any

import numpy as np

from depth_inpaint_ros.core.calibration import Calibration
from depth_inpaint_ros.core.observation import CAMERA_RATE
from depth_inpaint_ros.errors import InpaintError
from depth_inpaint_ros.recordings.bags import realsense
from depth_inpaint_ros.recordings.bags.reader import Bag
from depth_inpaint_ros.recordings.bags.topics import (
    INFO,
    INFRARED_WORDS,
    SAMPLES,
    calibration_for,
    calibration_topic,
    image_topics,
    matching,
)
from depth_inpaint_ros.recordings.messages import base_topic, image_to_guide, is_rectified, message_to_depth, seconds, words_of

PLAIN_WORDS = {"ir", "rgb", "color", "colour", "mono", "gray", "left", "image", "raw", "rect", "camera"}
"""A camera's own picture differs from its depth by no others. Overlays and warped images do."""
KINECT_SIZES = {(288, 320), (576, 640), (512, 512), (1024, 1024)}
DOTTED_SIZE = (480, 640)
"""Infrared of this size comes from a first Kinect, an Xtion or an Astra, and shows the projector's dots."""
EXACT = 0.001
SLOWEST_PERIOD = 1 / 15
"""Seconds. However slow a camera is, an older picture no longer shows the same scene."""
LEAST_HOLES = 16
LENS_PIXELS = 2
"""By which two calibrations of one camera may differ."""


@dataclass(frozen=True)
class Camera:
    """What an image topic's first messages show."""

    topic: str
    image: np.ndarray
    frame_id: str
    period: float
    calibration: Calibration | None

    @property
    def is_infrared(self) -> bool:
        return self.image.ndim == 2 and (self.image.dtype == np.uint16 or bool(words_of(self.topic) & INFRARED_WORDS))


@dataclass(frozen=True)
class GuideTopic:
    name: str
    tolerance: float
    """Seconds between a guide's stamp and its depth's."""


def _camera(bag: Bag, topic: str, decode: Callable[[Any], np.ndarray]) -> Camera | None:
    image, frame_id, stamps = None, "", []
    for message in islice(bag.sound_messages(topic), SAMPLES):
        stamps.append(seconds(message.header.stamp))
        if image is None:
            with suppress(InpaintError):
                image, frame_id = decode(message), message.header.frame_id.lstrip("/")
    if image is None:
        return None
    period = float(np.median(np.diff(stamps))) if len(stamps) > 1 else 1 / CAMERA_RATE
    info = bag.first(calibration_topic(bag, topic), INFO)
    return Camera(topic, image, frame_id, period, calibration_for(topic, info))


def _own_name(topic: str, other: str) -> str:
    """What follows the namespace that the two share."""
    name = base_topic(topic).strip("/")
    return name.removeprefix(commonpath([name, other.strip("/")])).strip("/")


def _is_plainly_named(topic: str, depth_topic: str) -> bool:
    """A longer name is that of another camera, which may well use the same TF frames."""
    name = _own_name(topic, depth_topic)
    return name.count("/") <= 1 and set(re.split("[/_]", name.lower())) <= PLAIN_WORDS


def _black_in_holes(depth: Camera, guide: Camera) -> bool:
    holes = ~(depth.image > 0)
    black = np.atleast_3d(guide.image)[..., :3].max(axis=2) == 0
    return bool(LEAST_HOLES <= holes.sum() < holes.size and black[holes].mean() > 0.9 and black[~holes].mean() < 0.1)


def _rectified_alike(depth: Camera, guide: Camera) -> bool:
    """A ZED calls its rectified depth `depth_registered`."""
    return (is_rectified(depth.topic) or base_topic(depth.topic).endswith("_registered")) == is_rectified(guide.topic)


def _misalignment(depth: Camera, guide: Camera) -> str:
    """Why a topic cannot guide even if it is asked for, or else empty."""
    if guide.image.shape[:2] != depth.image.shape:
        return "it has another size than the depth"
    is_warped = "to" in words_of(_own_name(guide.topic, depth.topic))
    if is_warped or (not guide.is_infrared and _black_in_holes(depth, guide)):
        return "it was warped with the depth's help, and so is black in the holes"
    # Some drivers give one sensor's infrared and depth different TF frames.
    if not guide.is_infrared and (
        realsense.is_stream(guide.topic) or (guide.frame_id and depth.frame_id not in ("", guide.frame_id))
    ):
        return "it is another camera's, and the depth is not registered to it"
    lenses = [camera.calibration for camera in (depth, guide) if camera.calibration]
    if len(lenses) == 2 and not np.allclose(lenses[0].k, lenses[1].k, atol=LENS_PIXELS):
        return "its calibration differs from the depth's"
    if not _rectified_alike(depth, guide) and any(any(lens.d) for lens in lenses):
        return "only one of it and the depth is rectified"
    return ""


def _is_surely_aligned(depth: Camera, guide: Camera) -> bool:
    if _misalignment(depth, guide) or not (_rectified_alike(depth, guide) or guide.calibration):
        return False
    if not guide.is_infrared:
        return guide.frame_id == depth.frame_id != ""
    dotted = guide.image.shape == DOTTED_SIZE or "left" in words_of(guide.topic)
    side_by_side = base_topic(guide.topic).split("/")[:-2] == base_topic(depth.topic).split("/")[:-2]
    same_sensor = guide.frame_id == depth.frame_id or (side_by_side and guide.image.shape in KINECT_SIZES)
    return "ir" in words_of(_own_name(guide.topic, depth.topic)) and same_sensor and not dotted


def guide_topic(bag: Bag, depth_topic: str, wanted: str) -> GuideTopic | None:
    """The `wanted` topic or, if that is empty, the best one that is surely aligned."""
    others = [topic for topic in image_topics(bag) if base_topic(topic) != base_topic(depth_topic)]
    topics = matching(others, wanted) if wanted else [topic for topic in others if _is_plainly_named(topic, depth_topic)]
    guides = [camera for topic in topics if (camera := _camera(bag, topic, image_to_guide))]
    if wanted and not guides:
        names = ", ".join(others) or "none"
        raise InpaintError(
            f"the guide {wanted} is no folder, nor a topic of pictures in {bag.path}; its other images are: {names}"
        )
    depth = _camera(bag, depth_topic, message_to_depth) if guides else None
    if depth is None:
        return None
    if not wanted:
        guides = [guide for guide in guides if _is_surely_aligned(depth, guide)]
    elif reason := _misalignment(depth, guides[0]):
        raise InpaintError(f"{guides[0].topic} cannot guide {depth_topic}: {reason}")
    if not guides:
        return None
    best = max(guides, key=lambda guide: (guide.is_infrared, guide.image.ndim))
    half_frame = min(depth.period, best.period, SLOWEST_PERIOD) / 2
    return GuideTopic(best.topic, EXACT if best.is_infrared else max(half_frame, EXACT))
