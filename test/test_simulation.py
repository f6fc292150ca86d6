"""The holes that training is shown must depend on what they hide, as a camera's do."""

from functools import cache

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from depth_inpaint_ros.simulation import causes, flat_things
from depth_inpaint_ros.simulation.sensor import CAUSES, capture
from depth_inpaint_ros.training.corpus import room

small_room = cache(lambda seed: room(seed, 128))


@given(st.sampled_from(list(CAUSES)), st.integers(0, 10**6), st.sampled_from([64, 128]))
def test_a_capture_keeps_the_truth_and_loses_what_its_cause_hides(cause, seed, side):
    rng = np.random.default_rng(seed)
    captured = capture(small_room(seed % 3).crop(rng, side, whole=False), rng, cause)
    depth = captured.observation.depth
    assert depth.shape == captured.truth.shape == (side, side) and captured.truth.dtype == np.float32
    assert np.isfinite(captured.truth).all() and (captured.truth > 0).all()
    assert np.count_nonzero(depth[captured.caused]) <= 0.2 * depth.size  # strays lie in holes


def test_a_ring_takes_a_things_rim_and_none_of_its_background():
    radius = np.hypot(*(np.indices((256, 256)) - 128))
    metres = np.where(radius < 70, np.float32(1), np.float32(3))
    lost = np.mean([causes.rings(causes.Sight(metres, 1 / metres, None, np.random.default_rng(seed))) for seed in range(12)], 0)
    assert lost[np.abs(radius - 68.5) < 1].min() > 0.5 and not lost[(radius < 40) | (radius > 75)].any()


def test_gaps_take_the_background_between_a_combs_teeth_and_leave_the_teeth():
    between, teeth = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        comb = flat_things.comb(rng, (384, 384))
        metres = np.where(comb, np.float32(1), np.float32(3))
        lost = causes.gaps(causes.Sight(metres, 1 / metres, None, rng))
        flanked = [np.roll(comb, 4, axis) & np.roll(comb, -4, axis) & ~comb for axis in (0, 1)]
        between.extend(lost[flanked[0] | flanked[1]])
        teeth.extend(lost[comb])
    assert len(between) > 1000 and np.mean(between) > 0.9 and np.mean(teeth) < 0.2
