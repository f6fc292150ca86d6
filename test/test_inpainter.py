import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import holed_wall, metres, room, speckled, wall

from depth_inpaint_ros import Inpainter, InpaintError, Validity
from depth_inpaint_ros.core.lit_area import lit_area
from depth_inpaint_ros.core.wide_holes import wide_holes

SIDES = st.integers(1, 128)


@pytest.fixture(scope="module", params=["", "fast"], ids=["default", "half_resolution"])
def fast(request):
    """The default, and the weights that it uses on all but small frames."""
    return Inpainter(weights=request.param, device="cpu")


@given(
    SIDES,
    st.integers(1, 64),
    st.integers(0, 999),
    st.floats(0, 1),
    st.booleans(),
    st.sampled_from(["confident", "all"]),
    st.data(),
)
def test_promises_hold_for_any_size_encoding_and_holes(fast, width, height, seed, share, floats, fill, data):
    rng = np.random.default_rng(seed)
    depth = speckled(
        rng.integers(1, data.draw(st.sampled_from([3, 2000, 65536])), (height, width)).astype(np.uint16), share, seed
    )
    if floats:
        odd = rng.choice(np.array([np.nan, np.inf, -np.inf, -1, 1e-20], np.float32), depth.shape)
        depth = np.where(rng.random(depth.shape) < 0.05, odd, metres(depth))
    before, measured = depth.copy(), (depth != 0) & ~np.isnan(depth)
    inpainter = fast.with_settings(fill=fill, fov=data.draw(st.sampled_from(["auto", "hexagon", "circle"])), temporal="on")
    for result in (inpainter(depth), inpainter(depth)):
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


@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 999), st.integers(0, 8))
def test_wide_holes_are_a_morphological_opening(height, width, seed, half):
    side = min(2 * half + 1, width - (width + 1) % 2)
    blank = cv2.dilate((np.random.default_rng(seed).random((height, width)) < 0.02).view(np.uint8), np.ones((7, 7), np.uint8))
    expected = cv2.morphologyEx(blank, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    assert np.array_equal(wide_holes(blank > 0, side / width, "full"), expected)


@pytest.mark.parametrize(("side", "stays"), [(63, False), (64, True)])
def test_max_hole_is_a_tenth_of_the_width(side, stays):
    blank = np.zeros((576, 640), bool)
    blank[200 : 200 + side, 300 : 300 + side] = True
    assert np.array_equal(wide_holes(blank, 0.1, "auto"), blank & stays)


def test_an_outline_takes_a_real_surface(fast):
    radius = np.hypot(*(np.indices((576, 640)) - np.array([288, 320])[:, None, None]))
    outline = np.abs(radius - 100) < 2
    fills = fast(np.where(radius < 100, 2000, 4000).astype(np.uint16) * ~outline).depth[outline].astype(int)
    assert (fills > 0).mean() >= 0.5
    assert ((fills > 0) & (np.abs(fills - 2000) > 40) & (np.abs(fills - 4000) > 80)).mean() <= 0.01


@pytest.mark.parametrize("band", [12, 24, 40])
@pytest.mark.parametrize("turns", range(4))
def test_the_dark_side_of_an_obstacle_is_not_shown_as_free_space(fast, band, turns, request):
    if (band, turns) == (12, 0):
        request.applymarker(pytest.mark.xfail(reason="a known limit: it passes for an emitter's shadow", strict=True))
    depth, dark = wall(3000, (640, 640)), np.zeros((640, 640), bool)
    depth[200:400, 250:400], dark[200:400, 250 : 250 + band] = 1000, True
    fills = fast(np.rot90(depth * ~dark, turns)).depth[np.rot90(dark, turns)]
    assert (fills > 1100).mean() <= 0.01


def test_a_doorway_and_the_unlit_corners_stay_blank(fast):
    lit = lit_area("hexagon", np.ones((576, 640), bool))
    depth = wall(2500, lit.shape) * lit
    depth[100:480, 245:395], depth[0, 0] = 0, 777
    result = fast(depth)
    assert np.array_equal(result.depth, depth)
    assert (result.validity[100:480, 245:395] == Validity.BLANK).all()
    assert (result.validity[570, 5], result.validity[0, 0]) == (Validity.UNLIT, Validity.MEASURED)
    everything = fast.with_settings(fill="all")(depth).depth
    assert everything[lit].all() and np.count_nonzero(everything[~lit]) == 1


def test_a_thin_unlit_border_of_a_colour_aligned_frame_stays_blank(fast):
    lit = cv2.fillConvexPoly(
        np.zeros((720, 1280), np.uint8), np.array([(300, 5), (990, 20), (1200, 400), (900, 715), (20, 380)]), 1
    )
    assert np.array_equal(fast(wall(2000, lit.shape) * lit).depth > 0, lit)


def test_the_hexagon_follows_the_camera():
    y, x = np.indices((576, 640)) + 0.5
    for offset in (128, 150):
        camera = x + 0.565 * y > offset
        lit = lit_area("auto", ~camera)[:200, :300]
        assert (lit & ~camera[:200, :300]).sum() <= 200 and (camera[:200, :300] & ~lit).sum() <= 600


def test_delta_is_small_on_a_wall_and_outlives_later_calls(fast):
    result = fast(holed_wall())
    fast(speckled(room()))
    assert result.delta.dtype == np.uint16 and result.delta.max() < 15
    assert fast(speckled(room())).delta.max() > 100


def test_views_and_byte_orders_give_the_plain_result(fast):
    depth = speckled(room())
    for other in (np.asfortranarray(depth), depth.astype(">u2"), depth.repeat(2, 1)[:, ::2]):
        assert np.array_equal(fast(other).depth, fast(depth).depth)


@pytest.mark.parametrize(("size", "weights"), [((320, 288), "fast_fine"), ((640, 576), "fast")])
def test_small_frames_are_seen_at_full_resolution(size, weights):
    depth = speckled(room(1, *size))
    assert np.array_equal(Inpainter()(depth).depth, Inpainter(weights=weights)(depth).depth)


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
        ({"weights": "nowhere"}, "no weights file"),
    ],
)
def test_bad_settings_name_the_choices(settings, cause):
    with pytest.raises(InpaintError, match=cause):
        Inpainter(**settings)


def test_the_library_needs_no_ros_extras_or_telemetry():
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
