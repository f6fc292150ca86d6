"""Recent frames, at a Kinect's size. Most tests stand in for the model, so that they set its odds."""

import numpy as np
import pytest
from scenes import noisy, wall

from depth_inpaint_ros import Settings
from depth_inpaint_ros.core.fills import Fills
from depth_inpaint_ros.core.gate import Gate
from depth_inpaint_ros.core.hole_map import HoleMap
from depth_inpaint_ros.core.observation import Observation
from depth_inpaint_ros.core.readings import Readings
from depth_inpaint_ros.core.temporal import RecentFrames
from depth_inpaint_ros.simulation.sequences import generated_views

SIZE, SPOT = (576, 640), np.s_[300:304, 300:304]
DOUBTFUL, FAIR, SURE = 0.8, 0.92, 0.99


def holed(millimetres=1500, spot=SPOT, size=SIZE):
    depth = wall(millimetres, size)
    depth[spot] = 0
    return depth


class Stream:
    def __init__(self, **settings):
        self.recent, self.settings, self.frames = RecentFrames(), Settings(**settings), 0

    def __call__(self, depth, confidence=DOUBTFUL, millimetres=1500, stamp=None, frame_id=""):
        """The mean fill in millimetres, or 0 for none, when the model proposes that depth at that confidence."""
        self.frames += 1
        readings = Readings.of(depth)
        gate = Gate(HoleMap(readings, self.settings), rated=True)
        index = gate.holes.worth_deciding
        proposed = Fills(index, *(np.full(len(index), value, np.float32) for value in (millimetres / 1000, confidence, 0)))
        observation = Observation(depth, self.frames / 30 if stamp is None else stamp, frame_id)
        metres = self.recent.steady(observation, gate, lambda: proposed).metres
        return round(1000 * metres.mean()) if len(metres) else 0


def test_a_frame_that_fails_leaves_the_memory_as_it_was():
    stream, other = Stream(), holed(900)
    stream(wall(1500, SIZE))
    gate = Gate(HoleMap(Readings.of(other), stream.settings), rated=True)
    with pytest.raises(ZeroDivisionError):
        stream.recent.steady(Observation(other, 1.5 / 30), gate, lambda: 1 / 0)
    assert stream(holed()) == 1500


def test_a_recent_reading_vouches_for_a_doubtful_fill_until_it_expires():
    stream = Stream()
    assert not Stream()(holed())
    stream(wall(1500, SIZE))
    fills = [stream(holed()) for _ in range(20)]
    assert fills[:14] == [1500] * 14 and not any(fills[16:])


def test_hysteresis():
    stream = Stream()
    confidences = (DOUBTFUL, FAIR, SURE, FAIR, DOUBTFUL, 0.2, FAIR)
    assert [bool(stream(holed(), confidence)) for confidence in confidences] == [False, False, True, True, True, False, False]


def test_depth_is_steadied_but_follows_the_model():
    stream = Stream()
    fills = [stream(holed(), SURE, millimetres) for millimetres in (1500, *[1520] * 12)]
    assert 1500 < fills[1] < 1510 and fills[-1] == 1520


@pytest.mark.parametrize(("stamp", "frame_id"), [(9.0, "a"), (11.0, "a"), (10.03, "b")], ids=["back", "gap", "frame_id"])
def test_what_is_not_the_next_frame_gets_no_memory(stamp, frame_id):
    stream = Stream()
    stream(wall(1500, SIZE), stamp=10.0, frame_id="a")
    assert not stream(holed(), stamp=stamp, frame_id=frame_id)


def test_each_camera_has_its_own_memory_and_another_size_resets_it():
    stream = Stream()
    for name, distance in (("a", 1500), ("b", 2500)):
        stream(wall(distance, SIZE), frame_id=name)
    assert stream(holed(), frame_id="a") == 1500
    assert not stream(holed(2500, size=(577, 640)), millimetres=2500, frame_id="b")


def test_remembered_pixels_obey_the_gate():
    stream = Stream(max_hole=0.005)
    stream(wall(1500, SIZE))
    assert not stream(holed(), SURE)


def test_a_small_obstacle_that_flickers_is_not_painted_over():
    stream, depth = Stream(), wall(1500, SIZE)
    depth[SPOT] = 1000
    stream(depth)
    assert not any(stream(holed(), SURE) for _ in range(10))


def test_a_moving_camera_gets_no_stale_depth():
    stream = Stream()
    stream(wall(1515, SIZE))
    assert not stream(holed())


@pytest.mark.parametrize("speed", [2, 5, 40])
def test_a_dark_thing_that_moves_over_a_flat_floor_is_not_painted_over(speed):
    stream = Stream()
    fills = [stream(holed(spot=np.s_[300:340, 100 + speed * step : 140 + speed * step])) for step in range(12)]
    assert not any(fills[1 + 4 // speed :])  # its first few pixels pass for flicker


@pytest.mark.parametrize("speed", [1, 3, 12])
def test_a_moving_object_leaves_no_trail(fast, speed):
    inpainter = fast.with_settings()
    for number in range(8):
        left, depth = 220 + speed * number, noisy(wall(3000, SIZE), seed=number)
        depth[227:293, left - 3 : left + 43] = 0
        depth[233:287, left + 3 : left + 37] = 1000
        row = inpainter(depth, number / 30).depth[240:280]
        assert not ((row[:, : left - 2] > 0) & (row[:, : left - 2] < 2900)).any()
        assert row[:, left + 2 : left + 38].max() < 1100


def test_streams_flicker_less_and_jump_no_more(fast):
    frames = [view.observation.depth for view in generated_views(5, camera_moves=False, person_walks=False)]

    def toggles_and_jumps(mode, stamped):
        inpainter = fast.with_settings(temporal=mode)
        outputs = np.array([inpainter(depth, number / 30 if stamped else None).depth for number, depth in enumerate(frames)], int)
        before, after = outputs[1:-1], outputs[2:]
        return np.count_nonzero((before > 0) != (after > 0)), np.count_nonzero(
            (before * after > 0) & (np.abs(after - before) > 200)
        )

    single, steadied = toggles_and_jumps("off", True), toggles_and_jumps("auto", True)
    assert steadied[0] < 0.7 * single[0] and steadied[1] <= single[1]
    assert toggles_and_jumps("auto", False) == single and toggles_and_jumps("on", False) == steadied
