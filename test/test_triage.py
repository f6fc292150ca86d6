"""Which pixels reach the chooser."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import noisy, wall

from depth_inpaint_ros.core import sharing, triage
from depth_inpaint_ros.runtimes.cpu import CpuSession

SIZE = (640, 640)
ROW, COLUMN = np.indices(SIZE)
RADIUS = np.hypot(ROW - 320, COLUMN - 320)
OUTLINE = (RADIUS >= 100) & (RADIUS < 102)


@pytest.fixture
def asking(fast, monkeypatch):
    """Gives the filled depth, and the columns of the pixels that the chooser was asked about."""
    asked, choose = [], CpuSession.choose
    monkeypatch.setattr(CpuSession, "choose", lambda self, rows, columns: asked.append(columns) or choose(self, rows, columns))
    return lambda depth: (fast.with_settings(device="cpu")(depth).depth.astype(int), asked.pop())


@pytest.fixture
def nothing_settled(monkeypatch):
    monkeypatch.setattr(triage, "SMOOTH", 0)
    monkeypatch.setattr(triage, "SAFE_OUTLINE", 0)


def assert_alike(quick, thorough):
    both = (quick > 0) & (thorough > 0)
    assert both.mean() > 0.5 and (np.abs(quick - thorough)[both] < 40).mean() > 0.95


def test_settling_outlines_without_the_chooser_saves_work_and_moves_no_fill(asking, monkeypatch):
    depth = noisy(np.where(RADIUS < 100, 2000, 2800), OUTLINE)
    quick, few = asking(depth)
    monkeypatch.setattr(triage, "SAFE_OUTLINE", 0)
    thorough, many = asking(depth)
    assert len(few) < len(many)
    assert_alike(quick[OUTLINE], thorough[OUTLINE])


def test_sharing_along_an_outline_saves_work_and_moves_no_fill(asking, nothing_settled, monkeypatch):
    depth = noisy(np.where(RADIUS < 100, 2000, 2800), OUTLINE)
    quick, few = asking(depth)
    monkeypatch.setattr(sharing, "ALIKE", -1)
    thorough, many = asking(depth)
    assert len(few) < len(many) / 3
    assert_alike(quick[OUTLINE], thorough[OUTLINE])


def test_pixels_that_share_a_choice_keep_a_slope_smooth(asking, nothing_settled):
    floor, hole = 1e6 / (200 + 0.7 * ROW), np.s_[300:324, 300:324]
    depth = floor.astype(np.uint16)
    depth[hole] = 0
    filled, asked = asking(depth)
    assert 0 < len(asked) < 12 * 12 and np.abs(filled[hole] / floor[hole] - 1).max() < 0.01
    assert (np.diff(filled[hole], axis=0) < 0).mean() > 0.9


@pytest.mark.parametrize("width", [640, 642])
def test_a_hole_in_the_middle_is_asked_about_evenly_on_both_sides(asking, nothing_settled, width):
    depth = wall(2000, (640, width))
    depth[300:324, 308:-308] = 0
    _, asked = asking(depth)
    assert 0 < len(asked) < 12 * 12 and sorted(asked) == sorted(width - 1 - asked)


@given(st.integers(1, 30), st.integers(1, 30), st.floats(0, 1), st.floats(0, 0.1), st.integers(0, 999))
def test_a_leader_is_a_like_pixel_close_by_that_follows_no_other(height, width, share, spread, seed):
    rng = np.random.default_rng(seed)
    rows, columns = (axis.astype(np.int32) for axis in np.nonzero(rng.random((height, width)) < share))
    kind, alone, depth = rng.random(len(rows)) < 0.5, rng.random(len(rows)) < 0.2, 1 + spread * rng.random(len(rows))
    leader = sharing.leaders(rows, columns, depth, width, kind, alone)
    assert np.array_equal(leader[leader], leader) and np.array_equal(kind[leader], kind)
    assert (np.abs(rows[leader] - rows) < 4).all() and (np.abs(columns[leader] - columns) < 4).all()
    assert (np.abs(depth[leader] / depth - 1) <= 0.0201).all()
    assert np.array_equal(leader[alone[leader] | alone], np.flatnonzero(alone))


def test_speckle_on_a_steep_wall_is_not_filled_too_near(fast):
    slanted = 1e6 / (200 + 3.0 * np.abs(COLUMN - 320))
    holes = (np.random.default_rng(0).random(SIZE) < 0.4) & (np.abs(COLUMN - 345) < 20)
    filled = fast(noisy(slanted, holes)).depth[holes]
    assert (filled > 0).mean() > 0.9 and abs(np.median(filled / slanted[holes]) - 1) < 0.005
