import numpy as np
from numpy.testing import assert_array_equal
from scenes import BLUE, DARK_SKIN, SKIN, disc, f1, painted

import chromaseg


def test_a_stroke_changes_nothing_that_is_unlike_it(astronaut, tmp_path):
    strokes = np.full((512, 512), 128, np.uint8)
    strokes[300:310, 60:140] = 255
    chromaseg.teach([astronaut], [strokes], base="skin").save(path := tmp_path / "a.target")
    assert chromaseg.segment(astronaut, path).mask[300:310, 60:140].mean() > 0.9
    other = painted(BLUE, (disc(110, 120, 60), SKIN))
    assert_array_equal(chromaseg.segment(other, path).mask, chromaseg.segment(other).mask)


def test_strokes_that_agree_add_no_correction():
    rgb = painted(BLUE, (disc(110, 120, 60), SKIN))
    strokes = np.where(disc(110, 120, 15), 255, 128).astype(np.uint8)
    assert chromaseg.teach([rgb], [strokes], base="skin").prior.corrections == ()


def test_full_masks_fit_classifiers_on_the_network(tmp_path):
    left, right = disc(90, 120, 50), disc(230, 120, 50)
    rgb = painted(BLUE, (left, SKIN), (right, DARK_SKIN))
    chromaseg.teach([rgb], [right], base="skin", quick=True).save(path := tmp_path / "a.target")
    assert f1(chromaseg.segment(rgb, path).mask, right) > 0.95


def test_strokes_need_not_leave_any_skin():
    rgb = painted(BLUE, (disc(110, 120, 60), SKIN))
    strokes = np.where(disc(110, 120, 62), 0, 128).astype(np.uint8)
    assert chromaseg.segment(rgb, chromaseg.teach([rgb], [strokes], base="skin")).coverage < 0.005
