import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import holed_wall, noisy, room, speckled

from depth_inpaint_ros import InpaintError
from depth_inpaint_ros.core.depth import to_uint16
from depth_inpaint_ros.core.guide_evidence import Fit, fit_of
from depth_inpaint_ros.evaluation.scores import hole_scores
from depth_inpaint_ros.simulation import guides
from depth_inpaint_ros.simulation.holes import hidden_pixels
from depth_inpaint_ros.simulation.scenes import random_view


@pytest.fixture(scope="module")
def rooms():
    """The truth, hidden pixels and both guides of rooms that no training saw."""
    cases = []
    for seed in range(6):
        rng, (metres, surface) = np.random.default_rng(seed), random_view(5_000_000 + seed, 512, 384, 450)
        truth, colour = to_uint16(metres, 1000), guides.painted(rng, metres, surface)
        infrared = guides.infrared_image(guides.infrared_signal(colour, metres, rng), rng)
        cases.append(
            (truth, hidden_pixels(("shadows", "flanks", "rims")[seed % 3], truth, 3), {"colour": colour, "infrared": infrared})
        )
    return cases


def scores(inpainter, rooms, guide_of):
    """Over all the rooms as one image."""
    filled = [inpainter(truth * ~hidden, guide=guide_of(images)).depth for truth, hidden, images in rooms]
    return hole_scores(np.vstack([case[0] for case in rooms]), np.vstack([case[1] for case in rooms]), np.vstack(filled))


@pytest.mark.parametrize("kind", ["colour", "infrared"])
def test_a_guide_lowers_the_error_and_fills_more(fast, rooms, kind):
    alone, guided = (scores(fast.with_settings(fill="all"), rooms, pick) for pick in (lambda _: None, lambda x: x[kind]))
    assert guided["mae_mm"] < 0.8 * alone["mae_mm"]
    alone, guided = (scores(fast, rooms, pick) for pick in (lambda _: None, lambda x: x[kind]))
    assert guided["filled_pct"] > alone["filled_pct"] and max(guided["floating_pct"], guided["behind_pct"]) < 2


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: np.roll(x, 8, 1),
        lambda x: x[::-1, ::-1],
        lambda x: np.random.default_rng(0).permutation(x.ravel()).reshape(x.shape),
    ],
    ids=["shifted", "another_scene", "noise"],
)
def test_a_bad_guide_does_no_harm(fast, rooms, spoil):
    spoiled = scores(fast, rooms, lambda images: spoil(images["colour"]))
    assert max(spoiled["floating_pct"], spoiled["behind_pct"]) < 4


@pytest.mark.parametrize("kind", ["colour", "infrared"])
def test_a_rooms_own_guide_is_proven_and_a_shifted_one_is_wrong(rooms, kind):
    def fits(shift):
        return [fit_of(truth, np.roll(images[kind], shift, (0, 1))) for truth, _, images in rooms]

    assert fits((0, 0)).count(Fit.PROVEN) >= 5
    for shift in ((0, 8), (0, -8), (8, 0), (-8, 0), (6, -6)):
        assert fits(shift).count(Fit.WRONG) >= 5 and Fit.PROVEN not in fits(shift)


def test_edges_that_all_run_one_way_prove_nothing():
    depth = np.where(np.indices((240, 320))[1] < 160, 1000, 3000).astype(np.uint16)
    assert fit_of(depth, depth) is Fit.UNPROVEN
    depth[120:] = 2000
    assert fit_of(depth, depth) is Fit.PROVEN and fit_of(depth, 0 * depth) is Fit.UNPROVEN


@given(st.integers(1, 60), st.integers(1, 60), st.sampled_from([(), (3,), (4,)]), st.integers(0, 999))
def test_a_uniform_guide_of_any_size_proves_nothing(height, width, channels, seed):
    depth = np.random.default_rng(seed).integers(0, 4, (height, width), np.uint16) * np.uint16(1000)
    assert fit_of(depth, np.full((height, width, *channels), 90, np.uint8)) is Fit.UNPROVEN


def test_a_shifted_guide_gives_the_depth_of_none(fast, rooms):
    truth, hidden, images = rooms[0]
    alone, shifted = (fast(truth * ~hidden, guide=guide).depth for guide in (None, np.roll(images["colour"], 8, 1)))
    assert (np.abs(alone - shifted.astype(int)) <= 1)[hidden].mean() > 0.999


@pytest.mark.parametrize("width", [1, 3, 8])
def test_a_guide_does_not_paint_over_a_dark_cable(fast, width):
    row, column = np.indices((480, 640))
    box, cable = np.hypot(row - 240, column - 160) < 90, (column >= 420) & (column < 420 + width)
    depth, guide = noisy(np.where(box, 1200, 3000), cable), np.select([box, cable], [200, 20], 110).astype(np.uint8)
    assert fit_of(depth, guide) is Fit.PROVEN
    assert (fast(depth, guide=guide).depth[cable] > 0).mean() < 0.1


def test_a_black_guide_is_none_and_each_form_of_one_picture_is_the_same(fast):
    inpainter, depth, grey = fast.with_settings(fill="all"), speckled(room(), 0.4), (room() // 20).astype(np.uint8)
    assert np.abs(inpainter(depth, guide=0 * grey).depth - inpainter(depth).depth.astype(int)).max() <= 1
    expected = inpainter(depth, guide=grey).depth
    assert not np.array_equal(expected, inpainter(depth).depth)
    for form in (grey[..., None], np.dstack([grey] * 3), np.dstack([grey] * 3 + [grey[::-1]]), np.asfortranarray(grey)):
        assert np.array_equal(inpainter(depth, guide=form).depth, expected)


@pytest.mark.parametrize(
    ("guide", "cause"),
    [
        (np.ones((60, 80), np.uint8), "the guide is 80x60 and the depth 160x120"),
        (np.ones((120, 160), np.float32), "not float32"),
        (np.ones((120, 160, 3), np.uint16), "uint16 infrared, or uint8"),
        ("ir.png", "NumPy array"),
    ],
)
def test_a_wrong_guide_names_the_cause(fast, guide, cause):
    with pytest.raises(InpaintError, match=cause):
        fast(holed_wall(), guide=guide)
