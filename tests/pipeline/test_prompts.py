import numpy as np
import pytest
from scenes import BLUE, RUST, SKIN, disc, f1, painted, rust_scene

import chromaseg
from chromaseg.pipeline.prompts import _at_best_threshold

LEFT, RIGHT = disc(90, 120, 50), disc(230, 120, 50)


@pytest.mark.parametrize("radius", [3, 6, 10, 25])
@pytest.mark.parametrize("place", [(300, 200), (1000, 750)])
def test_a_click_on_a_speck_of_a_large_photo(place, radius):
    speck = disc(*place, radius, (1500, 2000))
    rgb = np.where(speck[..., None], np.uint8(RUST), np.uint8(BLUE))
    assert f1(chromaseg.segment(rgb, points=[place]).mask, speck) > 0.95


def test_a_box_finds_its_thing_and_stays_inside():
    rgb = painted(BLUE, (LEFT | RIGHT, RUST))
    assert f1(chromaseg.segment(rgb, box=(30, 60, 150, 180)).mask, LEFT) > 0.98
    half = chromaseg.segment(rgb, box=(30, 60, 100, 180))
    assert half.found
    assert not half.mask[:, 100:].any()
    assert not (half.probability[:, 100:] > 0.5).any()


@pytest.mark.parametrize("sureness", [0.2, 0.35, 0.99])
def test_a_box_marks_its_best_guess_however_unsure(sureness):
    probability = _at_best_threshold(np.where(LEFT, sureness, 0.01).astype(np.float32))
    assert f1(probability > 0.5, LEFT) == 1


def test_clicks_find_the_things_under_them():
    rgb = painted(BLUE, (LEFT | RIGHT, RUST))
    assert f1(chromaseg.segment(rgb, points=[(90, 120)]).mask, LEFT) > 0.97
    assert f1(chromaseg.segment(rgb, points=[(90, 120), (230, 120)]).mask, LEFT | RIGHT) > 0.97
    assert f1(chromaseg.segment(rgb, points=[(160, 20)]).mask, ~(LEFT | RIGHT)) > 0.97


def test_a_click_can_rule_a_part_out():
    touching = disc(170, 120, 50) & ~LEFT
    rgb = painted(BLUE, (LEFT, RUST), (touching, (185, 105, 45)))
    result = chromaseg.segment(
        rgb, box=(30, 60, 230, 180), points=[(80, 120)], not_points=[(185, 120)]
    )
    assert f1(result.mask, LEFT) > 0.9


def test_a_prompts_result_becomes_a_target():
    first = painted(150, (LEFT, RUST), (RIGHT, BLUE), (disc(160, 30, 25), (70, 140, 70)), noise=4)
    target = chromaseg.segment(first, points=[(90, 120)]).to_target()
    rgb, truth = rust_scene(9)
    assert f1(chromaseg.segment(rgb, target).mask, truth) > 0.95


def test_a_click_on_a_spot_takes_the_spot_and_not_what_it_is_on():
    spot = disc(150, 110, 16)
    rgb = painted(BLUE, (disc(160, 120, 100), SKIN), (spot, (170, 80, 70)), noise=4)
    assert f1(chromaseg.segment(rgb, points=[(150, 110)]).mask, spot) > 0.9


def test_a_click_on_the_background_shrinks_the_mask():
    inner = disc(160, 120, 40)
    rgb = painted(BLUE, (disc(160, 120, 90), (200, 150, 120)), (inner, (190, 135, 110)), noise=4)
    result = chromaseg.segment(rgb, points=[(160, 120)], not_points=[(160, 50)])
    assert f1(result.mask, inner) > 0.9
