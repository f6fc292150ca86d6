"""Recent frames as evidence, with no camera poses.

The last output is remembered. A hole takes its remembered depth only where the readings around it
show that nothing has moved, and the network does not contradict it.
"""

import cv2
import numpy as np

from depth_inpaint_ros.core.result import NO_FILLS, Fills

LIFETIME = 0.5
"""Seconds that evidence lasts. A longer gap between stamps starts afresh."""
FRAME_TIME = 1 / 30
"""The least that a frame ages the evidence, so that it also expires without stamps."""
CELL = 8
MOST_CHANGED, MOST_LOST, LEAST_SAME = 0.02, 0.2, 0.03
"""Shares of the 3x3 cells around a pixel: readings that changed, that went blank, and that stayed."""
READING_CONFIDENCE = 0.98
STEADYING = 0.2
"""How far a remembered depth moves towards the network's each frame."""


def _share(mask: np.ndarray) -> np.ndarray:
    """From a mask of every second pixel to its share of each cell's surroundings."""
    side = 3 * CELL // 2
    return cv2.boxFilter(mask.view(np.uint8), cv2.CV_32F, (side, side))[:: CELL // 2, :: CELL // 2]


class Memory:
    def __init__(self) -> None:
        self._stream: object = None
        self._stamp: float | None = None
        self._clock = 0.0
        self._readings = self._depth = np.empty((0, 0), np.float32)
        self._fills, self._born = NO_FILLS, np.empty(0)

    def recall(self, metres: np.ndarray, holes: np.ndarray, stamp: float | None, frame_id: str) -> tuple[Fills, np.ndarray]:
        """Takes in a new frame. Returns what is remembered of its `holes` in still places, and since when."""
        stream = (metres.shape, frame_id)
        elapsed = FRAME_TIME if stamp is None or self._stamp is None else stamp - self._stamp
        before, follows = self._readings, stream == self._stream and 0 <= elapsed <= LIFETIME
        self._stream, self._stamp, self._readings = stream, stamp, np.ascontiguousarray(metres[::2, ::2])
        last_frame = self._clock
        self._clock += max(elapsed, FRAME_TIME)
        if not follows:
            return NO_FILLS, np.empty(0)

        now = self._readings
        both = (now > 0) & (before > 0)
        same = both & (cv2.absdiff(now, before) < 0.01 + 0.015 * now)
        lost = cv2.dilate(_share((before > 0) & ~both), None)  # so that the corners of a new dark object count too
        still = (_share(both & ~same) <= MOST_CHANGED) & (lost <= MOST_LOST) & (_share(same) >= LEAST_SAME)

        index = np.flatnonzero(holes & (self._depth > 0))
        row, column = np.divmod(index, metres.shape[1])
        index = index[still[row // CELL, column // CELL]]
        confidence, born = np.full(len(index), READING_CONFIDENCE, np.float32), np.full(len(index), last_frame)
        _, here, there = np.intersect1d(index, self._fills.index, assume_unique=True, return_indices=True)
        confidence[here], born[here] = self._fills.confidence[there], self._born[there]
        fresh = self._clock - born <= LIFETIME
        return Fills(index, self._depth.take(index), confidence).where(fresh), born[fresh]

    def merge(self, metres: np.ndarray, guesses: Fills, accepted: np.ndarray, recalled: Fills, born: np.ndarray) -> Fills:
        """The `accepted` guesses, overruled and extended by `recalled`, whose pixels are among them. Remembers the result."""
        at = np.searchsorted(guesses.index, recalled.index)
        guess = guesses.metres[at]
        agrees = np.abs(recalled.metres - guess) < np.maximum(0.02, 0.015 * guess)
        unopposed = ~accepted[at] & (recalled.metres < 1.05 * guess)
        keep, renewed = agrees | unopposed, agrees & accepted[at]

        depth, confidence, since = guesses.metres.copy(), guesses.confidence.copy(), np.full(len(accepted), self._clock)
        depth[at[keep]] = (recalled.metres + STEADYING * agrees * (guess - recalled.metres))[keep]
        held = keep & ~renewed
        confidence[at[held]], since[at[held]] = recalled.confidence[held], born[held]
        accepted = accepted.copy()
        accepted[at[keep]] = True

        self._fills, self._born = Fills(guesses.index, depth, confidence).where(accepted), since[accepted]
        self._depth = metres.copy()
        self._depth.reshape(-1)[self._fills.index] = self._fills.metres
        return self._fills
