"""The promises under default settings. The rules are also tested alone, on a model that is always fairly sure."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import noisy, room, wall

from depth_inpaint_ros import Settings, Validity
from depth_inpaint_ros.core.fills import Fills
from depth_inpaint_ros.core.gate import Gate
from depth_inpaint_ros.core.hole_map import HoleMap
from depth_inpaint_ros.core.lit_area import lit_area
from depth_inpaint_ros.core.readings import Readings
from depth_inpaint_ros.core.wide_holes import wide_holes
from depth_inpaint_ros.simulation.holes import hidden_pixels

SIZE = (640, 640)
ROW, COLUMN = np.indices(SIZE)
GREY = np.full(SIZE, 120, np.uint8)


def admitted(depth, millimetres, risk=0.05, confidence=0.972, guide=None, **settings):
    """Where the gate lets that depth through."""
    gate = Gate(HoleMap(Readings.of(depth), Settings(**settings)), rated=True, guide=guide)
    index = gate.holes.worth_deciding
    metres = np.broadcast_to(millimetres / 1000, depth.shape).take(index)
    fills = Fills(index, *(np.full(len(index), value, np.float32) for value in (metres, confidence, risk)))
    passed = np.zeros(depth.shape, bool)
    passed.ravel()[index] = gate.admits(fills)
    return passed


def box_with_dark_side(band):
    truth, dark = wall(3000, SIZE), np.zeros(SIZE, bool)
    truth[200:400, 250:400], dark[200:400, 250 : 250 + band] = 1000, True
    return noisy(truth, dark), dark


def turned(angle):
    """Each pixel's distance from the centre, across and along a direction."""
    down, right = ROW - 320, COLUMN - 320
    return right * np.cos(angle) + down * np.sin(angle), down * np.cos(angle) - right * np.sin(angle)


def wire(width, slope, left=300):
    """Blank for 80 rows, and measured above and below."""
    across = COLUMN - left - np.rint(slope * (ROW - 320))
    thread = (across >= 0) & (across < width) & (np.abs(ROW - 320) < 200)
    gap = thread & (np.abs(ROW - 320) < 40)
    return noisy(np.where(thread, 900, 3000), gap), gap


@given(st.integers(1, 90), st.integers(1, 200), st.integers(0, 999), st.integers(0, 50))
def test_wide_holes_are_a_morphological_opening(height, width, seed, half):
    side = min(2 * half + 1, width - (width + 1) % 2)
    spots = np.random.default_rng(seed).random((height, width)) < 0.02
    blank = cv2.dilate(spots.view(np.uint8), np.ones((7 + half, 7 + half), np.uint8))
    assert np.array_equal(
        wide_holes(blank > 0, side / width), cv2.morphologyEx(blank, cv2.MORPH_OPEN, np.ones((side, side), "u1"))
    )


@pytest.mark.parametrize(("side", "stays"), [(63, False), (64, True)])
def test_max_hole_is_a_tenth_of_the_width(side, stays):
    blank = np.zeros((576, 640), bool)
    blank[200 : 200 + side, 300 : 300 + side] = True
    assert np.array_equal(wide_holes(blank, 0.1), blank & stays)


def test_the_rules_let_a_surface_grow_two_pixels_and_paint_nothing_behind_it():
    depth, dark = box_with_dark_side(12)
    assert admitted(depth, 1000)[300, 250:262].tolist() == [False] * 10 + [True] * 2
    assert not admitted(depth, 3000)[dark].any() and not admitted(depth, 2000).any()


def test_only_a_sure_model_with_a_guide_grows_a_surface_over_a_deep_step():
    depth, _ = box_with_dark_side(12)
    assert admitted(depth, 1000, confidence=0.98, guide=GREY)[210:390, 250:262].all()
    assert admitted(depth, 1000, confidence=0.96, guide=GREY)[300, 250:262].sum() == 2
    assert admitted(depth, 1000, confidence=0.999)[300, 250:262].sum() == 2


def test_growth_into_the_open_takes_more_even_with_a_guide():
    depth = noisy(wall(1000, SIZE), COLUMN < 12)
    assert not admitted(depth, 1000, confidence=0.99, guide=GREY)[:, :10].any()
    assert admitted(depth, 1000, confidence=0.999, guide=GREY)[:, :10].all()


def test_a_guide_lets_the_background_into_a_hole_beside_an_obstacle_unless_it_is_dark():
    depth, hole = box_with_dark_side(12)
    assert not admitted(depth, 3000, risk=0.015)[hole].any()
    assert admitted(depth, 3000, risk=0.015, guide=GREY)[300, 250:256].all()
    assert not admitted(depth, 3000, risk=0.015, guide=np.where(hole, GREY // 3, GREY))[hole].any()


def test_an_obstacle_counts_only_for_a_hole_that_leads_to_it():
    depth, _ = box_with_dark_side(0)
    depth[280:320, 214:240] = 0
    assert admitted(depth, 3000, risk=0.015)[290:310, 214:240].all()
    depth[290:310, 240:250] = 0
    assert not admitted(depth, 3000, risk=0.015)[290:310, 224:250].any()


def test_an_obstacle_does_not_count_for_a_wide_hole_whose_shores_are_all_background():
    depth, _ = box_with_dark_side(0)
    depth[270:330, 192:240] = 0
    assert admitted(depth, 3000, risk=0.015)[270:330, 192:240].all()


@pytest.mark.parametrize("band", [20, 30, 36, 44, 56])
def test_the_far_shore_of_a_wide_dark_side_still_leads_to_its_obstacle(band):
    depth, _ = box_with_dark_side(band)
    assert not admitted(depth, 3000, risk=0.015)[240:360, 250 : 250 + band].any()


@pytest.mark.parametrize("angle", [0.2, 0.5, np.pi / 4, 2.2])
def test_so_does_that_of_a_slanted_one(angle):
    across, along = turned(angle)
    box = (across > 0) & (across < 150) & (np.abs(along) < 130)
    for band in range(20, 60, 4):
        dark = box & (across < band)
        assert not admitted(noisy(np.where(box, 1000, 3000), dark), 3000, risk=0.015)[dark & (np.abs(along) < 80)].any()


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("band", [9, 16, 27, 40])
def test_growth_is_two_pixels_wherever_the_shore_falls_in_its_block(band, shift):
    depth = np.roll(box_with_dark_side(band)[0], shift, 1)
    assert admitted(depth, 1000)[300, 250 + shift : 250 + shift + band].tolist() == [False] * (band - 2) + [True] * 2


@pytest.mark.parametrize("band", range(3, 9))
@pytest.mark.parametrize("shift", range(2))
def test_the_far_shore_of_a_dark_side_is_not_painted_behind_either(band, shift):
    depth, dark = (np.roll(image, shift, 1) for image in box_with_dark_side(band))
    assert not admitted(depth, 3000)[dark].any()


@pytest.mark.parametrize("turns", range(4))
def test_a_hole_in_a_steep_floor_is_not_taken_for_a_step(turns):
    floor = np.rot90(1e6 / (200 + 2.0 * np.maximum(ROW - 200, 0)), turns)
    hole = np.rot90((np.abs(ROW - 250) < 14) & (np.abs(COLUMN - 320) < 100), turns)
    depth = np.ascontiguousarray(noisy(floor, hole))
    assert admitted(depth, floor)[hole].mean() > 0.95
    assert not admitted(depth, 0.6 * floor)[hole].any() and not admitted(depth, 1.5 * floor)[hole].any()


def test_an_obstacle_a_wall_and_a_far_opening_do_not_pass_for_a_slope():
    depth, dark = box_with_dark_side(12)
    depth[depth > 2000] -= 1300
    depth[:, :244] = 6000
    assert admitted(depth, 1700, risk=0.001)[300, 250:256].all()
    assert not admitted(depth, 1700, risk=0.02)[dark].any()


def test_a_thing_far_before_its_background_grows_one_pixel_into_its_shadow():
    depth, _ = box_with_dark_side(16)
    depth[depth > 2000] += 2000
    assert admitted(depth, 1000)[300, 250:266].tolist() == [False] * 15 + [True]


def test_a_slanted_surface_does_not_grow_sideways():
    table = 1e6 / (600 + 1.0 * ROW)
    shadow = (COLUMN >= 301) & (COLUMN < 330)
    depth = noisy(np.where(COLUMN < 301, table, 4000), shadow)
    assert not admitted(depth, table)[:, 303:].any()


def test_a_sure_model_grows_a_surface_over_a_low_step_but_not_into_a_dead_strip():
    hole = (COLUMN >= 300) & (COLUMN < 316)
    depth = noisy(np.where(COLUMN < 308, 2000, 2500), hole | (COLUMN < 12))
    sure = admitted(depth, 2000, confidence=0.985)
    assert sure[:, 300:308].all() and not sure[:, :10].any()
    assert not admitted(depth, 2000, confidence=0.975)[:, 302:316].any()


def test_a_step_is_not_low_because_its_background_is_across_a_wide_hole():
    radius = np.hypot(ROW - 320, COLUMN - 320)
    depth = noisy(np.where(radius < 100, 1000, 3000), (radius >= 100) & (radius < 144))
    assert not admitted(depth, 1000, confidence=0.999)[radius > 103].any()


@pytest.mark.parametrize("width", [6, 12, 24])
@pytest.mark.parametrize("background", [1750, 2150])
@pytest.mark.parametrize("turns", range(4))
def test_nothing_grows_into_the_shadow_of_a_low_step(fast, width, background, turns):
    box, moved = ((np.abs(ROW - 320) < 100) & (np.abs(COLUMN - 320 - shift) < 80) for shift in (0, width))
    filled = np.rot90(fast(np.rot90(noisy(np.where(box, 1500, background), moved & ~box), turns)).depth, -turns)[:, 403:]
    assert np.count_nonzero((filled > 0) & (filled < 1600)) <= 20


def test_a_stub_at_an_outline_is_no_slit_but_a_longer_spur_is():
    outline = (COLUMN >= 298) & (COLUMN < 302)
    for length, share in ((18, 1), (40, 0)):
        spur = (COLUMN >= 302) & (length > COLUMN - 302) & (np.abs(ROW - 320.5) < 3)
        passed = admitted(noisy(np.where(COLUMN < 300, 1000, 3000), outline | spur), 3000, risk=0)
        assert passed[spur & (COLUMN >= 310)].mean() == share


def test_a_low_min_confidence_readmits_no_risky_fill():
    depth = wall(2000, SIZE)
    depth[300:310, 300:310] = 0
    assert admitted(depth, 2000, min_confidence=0).sum() == 100
    assert not admitted(depth, 2000, risk=0.1, min_confidence=0).any()


def test_a_notch_that_opens_on_a_void_is_not_narrowed():
    notch = (np.abs(COLUMN - 320) < 7) & (ROW < 225)
    hand = (ROW > 200) & (np.abs(COLUMN - 320) < 100) & ~notch
    passed = admitted(wall(800, SIZE) * hand, 800)
    assert not passed[206:225, 314:327].any()


def test_a_wall_that_fades_out_in_speckle_is_closed_and_a_comb_of_fingers_is_not():
    speckle = np.random.default_rng(0).random(SIZE) < 0.4
    patch = (np.abs(COLUMN - 320) < 5) & (np.abs(ROW - 215) < 5)
    fading = (ROW > 200) & (speckle | (ROW > 240)) & ~patch
    assert admitted(wall(3000, SIZE) * fading, 3000)[patch].all()
    for slant in (0, 0.3, 1):
        across = (COLUMN + slant * ROW) % 24
        comb = (ROW > 200) & ((across < 12) | (ROW > 240))
        assert not admitted(wall(800, SIZE) * comb, 800)[
            (np.abs(across - 17.5) < 1) & (ROW < 225) & (np.abs(COLUMN - 320) < 280)
        ].any()


def test_speckle_beside_an_obstacle_is_filled_at_a_risk_at_which_its_solid_dark_side_is_not():
    depth, dark = box_with_dark_side(24)
    assert not admitted(depth, 3000, risk=0.03)[dark].any()
    speckle = dark & (np.random.default_rng(0).random(SIZE) < 0.6)
    depth[dark] = 3000 * ~speckle[dark]
    by_the_box = speckle & (COLUMN >= 268) & (COLUMN < 271)
    assert admitted(depth, 3000, risk=0.03)[by_the_box].mean() > 0.5
    assert not admitted(depth, 3000, risk=0.05)[by_the_box].any()


def test_a_dark_side_that_still_returns_some_readings_is_not_painted_behind(fast):
    for share in (0.05, 0.2, 0.5):
        depth, dark = box_with_dark_side(24)
        depth[dark & (np.random.default_rng(0).random(SIZE) < share)] = 1000
        assert (fast(depth).depth[dark] > 1100).mean() <= 0.01


def test_the_rules_keep_a_gap_between_fingers_open():
    hand = (ROW > 200) & (np.abs(COLUMN - 320) < 100)
    gap = (np.abs(COLUMN - 320) < 3) & (ROW < 280)
    assert admitted(noisy(np.where(hand & ~gap, 800, 3000), gap & hand), 800)[215:275].sum() == 0
    assert admitted(wall(800, SIZE) * (hand & ~gap), 800)[220:275].sum() == 0
    assert admitted(wall(800, SIZE) * ~(gap & (ROW >= 245)), 800).sum() == 175  # a short crease that leads nowhere


@pytest.mark.parametrize("angle", [0, 0.4, np.pi / 4, np.pi / 2])
@pytest.mark.parametrize(("tooth", "gap"), [(6, 12), (9, 11), (14, 13)])
@pytest.mark.parametrize("closed", [False, True], ids=["fingers", "slats"])
def test_the_gaps_of_a_comb_stay_open_however_sure_the_model_is(angle, tooth, gap, closed):
    across, along = turned(angle)
    gaps = (
        (across % (tooth + gap) < gap) & (np.abs(across) < 5 * (tooth + gap)) & (along > -80) & (along < (80 if closed else 999))
    )
    depth = wall(800, SIZE) * ((np.abs(across) < 160) & (np.abs(along) < 100) & ~gaps)
    assert admitted(depth, 800, risk=0, confidence=1)[gaps & (np.abs(along) < 80)].mean() < 0.05


@pytest.mark.parametrize("angle", [0, 0.4, np.pi / 4, np.pi / 2])
@pytest.mark.parametrize("width", [1, 3, 7])
def test_a_cable_that_returns_no_light_at_all_is_not_painted_over(angle, width):
    across, along = turned(angle)
    cable = (np.abs(across - 0.25) < width / 2) & (np.abs(along) < 60)
    assert admitted(noisy(wall(3000, SIZE), cable), 3000, risk=0, confidence=1)[cable].mean() < 0.02


@pytest.mark.parametrize("angle", [0, 0.3, 0.8, np.pi / 2])
@pytest.mark.parametrize("width", [13, 20, 32, 48])
def test_nor_is_a_dark_pole_short_of_its_very_ends(angle, width):
    across, along = turned(angle)
    pole = (np.abs(across - 0.25) < width / 2) & (np.abs(along) < 120)
    assert not admitted(noisy(wall(3000, SIZE), pole), 3000, risk=0, confidence=1)[pole & (np.abs(along) < 100)].any()


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("band", [4, 12, 24, 40])
def test_the_dark_side_of_an_obstacle_is_not_shown_as_free_space(fast, band, turns):
    depth, dark = (np.rot90(image, turns) for image in box_with_dark_side(band))
    assert (fast(depth).depth[dark] > 1100).mean() <= 0.01


@pytest.mark.parametrize("band", [4, 10, 18])
@pytest.mark.parametrize("near", [800, 1500])
def test_the_dark_rim_of_a_round_thing_is_not_shown_as_free_space(fast, band, near):
    radius = np.hypot(ROW - 320, COLUMN - 320)
    rim = (radius < 100) & (radius >= 100 - band)
    assert (fast(noisy(np.where(radius < 100, near, 3000), rim)).depth[rim] > 1.1 * near).mean() <= 0.02


@pytest.mark.parametrize("turns", range(2))
@pytest.mark.parametrize(("width", "slope", "left"), [(1, 0, 300), (1, 0, 301), (2, 0.3, 300), (3, 1, 303), (8, 0.1, 302)])
def test_a_wire_is_not_painted_over(fast, width, slope, left, turns):
    depth, gap = (np.rot90(image, turns) for image in wire(width, slope, left))
    assert (fast(depth).depth[gap] > 1100).mean() <= 0.02
    assert admitted(np.ascontiguousarray(depth), 3000)[gap].mean() <= 0.02


@pytest.mark.parametrize("slope", [0, 0.3])
def test_a_wires_gap_stays_blank_to_two_pixels_from_its_ends_however_sure_the_model_is(slope):
    depth, gap = wire(2, slope)
    assert not admitted(depth, 3000, risk=0, confidence=1)[gap & (np.abs(ROW - 320) < 38)].any()


def test_nothing_grows_into_a_shadow_or_a_void(fast):
    radius = np.hypot(ROW - 320, COLUMN - 320)
    shadow = (radius >= 100) & (np.hypot(ROW - 320, COLUMN - 340) < 100)
    for holes in (shadow, (radius >= 100) & (radius < 140), radius >= 100):
        filled = fast(noisy(np.where(radius < 100, 1000, 3000), holes)).depth
        assert not ((filled > 0) & (filled < 2800) & (radius > 103)).any()


@pytest.mark.parametrize("angle", [0, 0.5, 0.8, np.pi / 2])
@pytest.mark.parametrize("width", [16, 24])
def test_the_gap_between_two_legs_stays_open(fast, width, angle):
    across, along = turned(angle)
    gap = (np.abs(across) < width / 2) & (along < 40) & (along > -130)
    filled = fast(noisy(wall(1500, SIZE), gap | (np.abs(across) > 55) | (np.abs(along) > 130))).depth
    assert (filled[gap & (np.abs(across) < width / 2 - 3) & (along < 37)] > 0).mean() < 0.05


def test_a_thin_outline_closes_on_real_surfaces(fast):
    radius = np.hypot(ROW - 320, COLUMN - 320)
    outline = np.abs(radius - 100) < 1
    fills = fast(noisy(np.where(radius < 100, 2000, 4000), outline)).depth[outline].astype(int)
    assert (fills > 0).mean() >= 0.9
    assert ((fills > 0) & (np.abs(fills - 2000) > 40) & (np.abs(fills - 4000) > 80)).mean() <= 0.01


@pytest.mark.parametrize("false", [60, 30000, 65535])
def test_false_readings_pass_through_and_seed_nothing(fast, false):
    depth = noisy(wall(2500, SIZE))
    depth[300:340, 300:340], depth[314:326:2, 314:326] = 0, false
    filled = fast(depth).depth
    assert np.array_equal(filled[depth > 0], depth[depth > 0])
    assert np.abs(filled[(depth == 0) & (filled > 0)] - 2500.0).max(initial=0) < 100
    assert not admitted(depth, false, risk=0).any() and admitted(depth, 2500, risk=0).any()


def test_a_blended_rim_seeds_nothing(fast):
    depth, dark = box_with_dark_side(5)
    depth[200:400, 255] = 1800
    fills = fast(depth).depth[dark]
    assert ((fills > 1100) & (fills < 2900)).mean() <= 0.01


def test_mirroring_changes_under_a_tenth_of_the_fills_in_generated_rooms(fast):
    changed = filled = 0
    for seed, kind in enumerate(("blobs", "shadows", "flanks", "rims")):
        truth = room(seed, 640, 480)
        depth = truth * ~hidden_pixels(kind, truth, 2)
        one, other = fast(depth).validity == Validity.FILLED, fast(depth[:, ::-1]).validity[:, ::-1] == Validity.FILLED
        changed, filled = changed + (one ^ other).sum(), filled + (one | other).sum()
    assert changed < 0.1 * filled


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


def test_the_lit_area_follows_the_frames_evidence():
    hexagon = lit_area("hexagon", np.ones((576, 640), bool))
    aligned = cv2.fillConvexPoly(
        np.zeros((720, 1280), "u1"), np.array([(300, 5), (990, 20), (1200, 400), (900, 715), (20, 380)]), 1
    )
    for lit in (hexagon.T, hexagon[40:-40], aligned > 0, np.ones((576, 640), bool), np.ones((512, 512), bool)):
        blank = ~lit
        blank[250:270, 250:270] = True
        assert (lit_area("auto", blank) != lit).mean() < 0.002


def test_the_hexagon_follows_the_camera():
    y, x = np.indices((576, 640)) + 0.5
    for offset in (128, 150):
        camera = x + 0.565 * y > offset
        lit = lit_area("hexagon", ~camera)[:200, :300]
        assert (lit & ~camera[:200, :300]).sum() <= 200 and (camera[:200, :300] & ~lit).sum() <= 600


@pytest.mark.parametrize(("raggedness", "filled"), [(0, False), (5, True)])
def test_a_straight_band_may_be_a_pole_but_a_ragged_one_is_a_wall_that_fades(raggedness, filled):
    wobble = cv2.GaussianBlur(np.random.default_rng(0).normal(size=SIZE), (0, 0), 2)
    band = np.abs(turned(0.3)[0] + raggedness * wobble / wobble.std() / 2.5) < 10
    share = admitted(noisy(wall(3000, SIZE), band), 3000)[band].mean()
    assert share > 0.6 if filled else share < 0.05


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("width", [14, 20, 28])
def test_a_dark_bar_before_a_floor_is_not_painted_over(width, turns):
    floor, bar = (np.rot90(image, turns) for image in (1e6 / (100 + 0.8 * ROW), np.abs(ROW - 321.5) < width / 2))
    assert not admitted(np.ascontiguousarray(noisy(floor, bar)), floor)[bar].any()


def test_a_pole_is_long_for_the_size_of_its_frame():
    pole = (np.abs(COLUMN - 160) < 8) & (ROW > 110)
    assert not admitted(noisy(wall(3000, SIZE), pole)[:240, :320].copy(), 3000)[130:220, 153:168].any()
