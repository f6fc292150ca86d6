import numpy as np
import pytest
from scenes import holed_wall, wall

from depth_inpaint_ros import Validity

SPOT = np.s_[50:55, 70:75]


@pytest.fixture
def stream(fast):
    """So strict a size limit that only memory can fill a hole."""
    return fast.with_settings(max_hole=0.01)


def test_a_flickering_patch_is_valid_and_steady(fast):
    inpainter, rng, patches = fast.with_settings(), np.random.default_rng(0), []
    for number in range(10):
        depth = np.rint(rng.normal(1500, 2, (120, 160))).astype(np.uint16)
        depth[SPOT] *= number % 2 == 0
        result = inpainter(depth, number / 30)
        assert np.array_equal(result.depth[depth > 0], depth[depth > 0])
        patches.append(result.depth[SPOT].astype(int))
    assert np.min(patches) > 0 and np.abs(np.diff(patches, axis=0)).max() < 15


def test_a_recent_reading_is_marked_as_filled_and_expires(stream):
    stream(wall(), 0.0)
    results = [stream(holed_wall(), number / 30) for number in range(1, 20)]
    assert (results[0].validity[SPOT] == Validity.FILLED).all() and (results[0].confidence[SPOT] < 255).all()
    assert np.abs(results[5].depth[SPOT] - 1500.0).max() <= 5
    assert not results[-1].depth[SPOT].any()


@pytest.mark.parametrize("later", [(9.0, "a"), (11.0, "a"), (10.03, "b"), (None, "a")], ids=["back", "gap", "frame_id", "lone"])
def test_what_is_not_the_next_frame_gets_no_memory(stream, later):
    stream(wall(), 10.0, "a")
    assert not stream(holed_wall(), *later).depth[SPOT].any()


def test_another_size_resets_the_memory(stream):
    stream(wall(), 0.0)
    assert not stream(holed_wall(shape=(121, 160)), 0.03).depth[SPOT].any()


def test_on_and_off_ignore_stamps(stream):
    for mode, stamp in (("on", None), ("off", 0.0)):
        inpainter = stream.with_settings(temporal=mode)
        inpainter(wall(), stamp)
        assert inpainter(holed_wall(), stamp).depth[SPOT].any() == (mode == "on")


@pytest.mark.parametrize("speed", [1, 3, 12])
def test_a_moving_object_leaves_no_trail(fast, speed):
    inpainter = fast.with_settings()
    for number in range(8):
        left, depth = 20 + speed * number, wall(3000, (120, 200))
        depth[27:93, left - 3 : left + 43] = 0
        depth[33:87, left + 3 : left + 37] = 1000
        row = inpainter(depth, number / 30).depth[40:80]
        assert not ((row[:, : left - 2] > 0) & (row[:, : left - 2] < 2900)).any()
        assert row[:, left + 2 : left + 38].max() < 1100


def test_a_small_obstacle_that_flickers_is_not_painted_over(fast):
    inpainter, depth = fast.with_settings(), wall()
    depth[SPOT] = 1000
    inpainter(depth, 0.0)
    assert (inpainter(holed_wall(), 0.03).depth[SPOT] == 1000).all()


def test_a_moving_camera_gets_no_stale_depth(stream):
    stream(wall(1600), 0.0)
    assert not stream(holed_wall(1500), 0.03).depth[SPOT].any()


def test_a_dark_object_that_arrives_is_not_painted_over(fast):
    inpainter, depth = fast.with_settings(), wall(3000, (240, 320))
    inpainter(depth, 0.0)
    depth[80:160, 100:180] = 0
    assert not inpainter(depth, 0.03).depth[80:160, 100:180].any()
