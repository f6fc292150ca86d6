import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import holed_wall, metres, room, speckled

from depth_inpaint_ros import Inpainter, InpaintError, Validity
from depth_inpaint_ros.core.despeckling import despeckled
from depth_inpaint_ros.core.fills import Fills
from depth_inpaint_ros.core.readings import Readings
from depth_inpaint_ros.core.second_core import meanwhile


@given(
    st.sampled_from([(1, 1), (2, 77), (61, 35)]),
    st.sampled_from([None, "uint8", "uint16"]),
    st.integers(0, 999),
    st.floats(0, 1),
    st.booleans(),
    st.sampled_from(["confident", "all"]),
    st.data(),
)
def test_promises_hold_for_any_size_encoding_and_holes(fast, size, guide_type, seed, share, floats, fill, data):
    rng, (width, height) = np.random.default_rng(seed), size
    guide = guide_type and rng.integers(65536, size=(height, width)).astype(guide_type)
    depth = speckled(
        rng.integers(1, data.draw(st.sampled_from([3, 2000, 65536])), (height, width)).astype(np.uint16), share, seed
    )
    if floats:
        odd = rng.choice(np.array([np.nan, np.inf, -np.inf, -1, 1e-20], np.float32), depth.shape)
        depth = np.where(rng.random(depth.shape) < 0.05, odd, metres(depth))
    before, measured = depth.copy(), (depth != 0) & ~np.isnan(depth)
    inpainter = fast.with_settings(fill=fill, fov=data.draw(st.sampled_from(["auto", "hexagon", "circle"])), temporal="on")
    for result in (inpainter(depth, guide=guide), inpainter(depth, guide=guide)):
        filled = result.validity == Validity.FILLED
        assert depth.tobytes() == before.tobytes()
        assert (result.depth.shape, result.depth.dtype) == (depth.shape, depth.dtype)
        assert result.depth[measured].tobytes() == depth[measured].tobytes()
        assert np.array_equal(result.validity == Validity.MEASURED, measured)
        assert np.array_equal(result.confidence == 255, measured)
        assert (np.isfinite(result.depth[filled]) & (result.depth[filled] > 0)).all()
        blank = result.depth[~measured & ~filled]
        assert np.isnan(blank).all() if floats else not blank.any()
        assert fill == "all" or (result.confidence[filled] >= 229).all()
        assert not result.delta[~measured].any()


def test_delta_is_small_on_a_wall_and_outlives_later_calls(fast):
    result = fast(holed_wall())
    fast(speckled(room()))
    assert result.delta.dtype == np.uint16 and result.delta.max() < 15
    assert fast(speckled(room())).delta.max() > 100


def test_views_and_byte_orders_give_the_plain_result(fast):
    depth = speckled(room())
    for other in (np.asfortranarray(depth), depth.astype(">u2"), depth.repeat(2, 1)[:, ::2]):
        assert np.array_equal(fast(other).depth, fast(depth).depth)


def test_fast_fine_is_fast_in_more_detail(fast):
    truth = room(1, 320, 288)
    depth = speckled(truth, 0.3)
    fine = Inpainter(weights="fast_fine")
    assert not np.array_equal(fine(depth).depth, fast(depth).depth)
    assert np.array_equal(fine.with_settings(fill="all")(depth).depth, fast.with_settings(fill="all")(depth).depth)


def test_floats_beyond_the_range_of_millimetres_are_filled(fast):
    assert fast(metres(holed_wall()) * 60).depth[52, 72] == pytest.approx(90, rel=0.01)


def test_higher_confidence_fills_a_subset(fast):
    depth = speckled(room(), 0.5)
    loose, strict = (fast.with_settings(min_confidence=least)(depth).depth > 0 for least in (0.5, 0.99))
    assert (loose >= strict).all() and loose.sum() > strict.sum() > np.count_nonzero(depth)


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        (np.ones((4, 4), np.uint8), "uint16 millimetres or float32 metres, not uint8"),
        (np.ones((4, 4)), "not float64"),
        (np.ones((4, 4, 3), np.uint16), "shape"),
        (np.ones((0, 4), np.uint16), "limits"),
        (np.broadcast_to(np.uint16(1), (50000, 50000)), "4096x3072"),
        (holed_wall().astype(np.float32), "millimetres"),
        ([[1]], "NumPy array"),
    ],
)
def test_bad_arrays_name_the_cause(fast, depth, cause):
    with pytest.raises(InpaintError, match=cause):
        fast(depth)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "best"}, "choose from fast, pconv, gan, unet, lama"),
        ({"min_confidence": 90}, "0 to 1"),
        ({"max_hole": float("nan")}, "0 to 1"),
        ({"fil": "all"}, "unknown setting 'fil'"),
        ({"weights": "a" * 300}, "no weights file"),
        ({"weights": "nowhere"}, "no weights file"),
    ],
)
def test_bad_settings_name_the_choices(settings, cause):
    with pytest.raises(InpaintError, match=cause):
        Inpainter(**settings)


def test_a_thread_that_outlives_the_main_one_can_still_fill():
    program = """
import threading, numpy as np
from depth_inpaint_ros import Inpainter
fill, depth = Inpainter(device="cpu"), np.full((64, 64), 2000, np.uint16)
depth[30:33, 30:33] = 0
fill(depth)
threading.Thread(target=lambda: (threading.main_thread().join(), print(fill(depth).depth.all()))).start()
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120).stdout == "True\n"


def test_a_chore_on_the_second_core_hands_back_its_error_and_the_next_still_runs():
    with pytest.raises(ZeroDivisionError):
        meanwhile(lambda: 1 / 0).result(10)
    assert meanwhile(lambda: 7).result(10) == 7


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_each_caller_has_its_own_helper_which_ends_with_it():
    helpers = []
    for _ in range(2):
        caller = threading.Thread(target=lambda: helpers.append(meanwhile(threading.current_thread).result()))
        caller.start()
        caller.join()
        del caller
        helpers[-1].join(10)
    assert helpers[0] is not helpers[1] and not any(helper.is_alive() for helper in helpers)


def test_inpainters_are_built_and_used_on_several_threads_at_once(fast):
    depth = speckled(room())
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda make: make(device="cpu")(depth).depth.astype(int), [Inpainter, Inpainter.eager] * 2)
    assert all((np.abs(result - fast(depth).depth) <= 1).mean() > 0.999 for result in results)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_a_clear_error(fast):
    def child():
        for work in (lambda: fast(holed_wall()), Inpainter):
            with pytest.raises(InpaintError, match="spawn"):
                work()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(30)
    process.kill()
    assert process.exitcode == 0


def test_the_library_needs_no_pytorch_ros_extras_or_telemetry():
    script = """
import sys, numpy
from depth_inpaint_ros import Inpainter
from depth_inpaint_ros.errors import EXTRAS
for extra in EXTRAS.values():
    sys.modules.update(dict.fromkeys(extra))
assert Inpainter()(numpy.tri(40, k=37, dtype="u2") * 900).depth[0, 0] == 900
assert not [name for name, module in sys.modules.items() if module and name.startswith("openvino_telemetry")]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_lone_fill_on_another_surface_gives_way_and_loses_its_confidence():
    depth = holed_wall()
    index = np.flatnonzero(depth == 0)
    guesses = np.where(np.arange(25) == 12, 4, 1.5).astype(np.float32)
    fills = despeckled(Fills(index, guesses, *np.float32([[0.8] * 25, [0.2] * 25])), Readings.of(depth))
    assert fills.metres == pytest.approx(1.5)
    assert fills.confidence == pytest.approx(np.where(guesses > 2, 0.2, 0.8))


def test_the_median_leaves_a_fill_among_unlit_pixels_as_it_is():
    lone = Fills(np.array([55]), *np.float32([[2], [0.8], [0.2]]))
    assert despeckled(lone, Readings.of(np.zeros((10, 10), np.uint16))).metres == [2]
