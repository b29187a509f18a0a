import numpy as np
import pytest
from PIL import ImageColor
from scenes import GRAY, disc, f1, painted

import chromaseg
from benchmarks.protocol import LIGHTS, relight
from chromaseg.targets.color_names import TERMS, term_table

LEFT, RIGHT = disc(90, 120, 50), disc(230, 120, 50)
COLORS = {
    "red": (200, 35, 40),
    "orange": (240, 140, 25),
    "yellow": (235, 220, 50),
    "green": (50, 150, 60),
    "blue": (40, 70, 200),
    "purple": (130, 45, 150),
}


SPOTS = {name: disc(55 + 105 * (i % 3), 65 + 110 * (i // 3), 38) for i, name in enumerate(COLORS)}


def varied_scene(light, without=None):
    shading = np.linspace(0.8, 1, 320)[:, None]
    patches = [(SPOTS[name], color) for name, color in COLORS.items() if name != without]
    rgb = painted(np.linspace(90, 220, 240)[:, None, None], *patches, noise=3) * shading
    return relight(rgb.astype(np.uint8), LIGHTS.get(light, (1, 1, 1)))


@pytest.mark.parametrize("light", [None, *LIGHTS])
@pytest.mark.parametrize("name", COLORS)
def test_a_named_color_is_found_in_any_light_and_only_if_present(name, light):
    assert f1(chromaseg.segment(varied_scene(light), name).mask, SPOTS[name]) > 0.95
    assert chromaseg.segment(varied_scene(light, without=name), name).coverage < 0.001


@pytest.mark.parametrize("name", [*COLORS, "white", "black", "cyan"])
def test_the_pure_css_color_goes_by_its_name(name):
    rgb = painted(GRAY, (LEFT, ImageColor.getrgb(name)), (RIGHT, (150, 180, 190)))
    assert f1(chromaseg.segment(rgb, name).mask, LEFT) > 0.95


@pytest.mark.parametrize("ground", [(70, 130, 80), (45, 45, 45)])
@pytest.mark.parametrize("name", ["red", "orange", "yellow", "blue", "purple"])
def test_a_small_bright_thing_on_a_dark_ground(ground, name):
    spot = disc(160, 120, 12)
    assert f1(chromaseg.segment(painted(ground, (spot, COLORS[name])), name).mask, spot) > 0.9


def test_the_terms_divide_all_colors():
    assert (sum(term_table(term).codes > 0 for term in TERMS) == 1).all()


@pytest.mark.parametrize("name", ["pink", "#ffd1df"])
@pytest.mark.parametrize("ground", [0, 128, 255])
def test_a_lone_pale_thing_is_no_cast(name, ground):
    assert f1(chromaseg.segment(painted(ground, (LEFT, (255, 209, 223))), name).mask, LEFT) > 0.99


@pytest.mark.parametrize(
    ("name", "ground"),
    [("blue", (115, 200, 235)), ("pink", (255, 200, 220)), ("green", (120, 200, 110))],
)
def test_a_colored_backdrop_is_no_cast(name, ground):
    patches = [(SPOTS[x], color) for x, color in COLORS.items() if x != name]
    backdrop = ~np.any([spot for spot, _ in patches], axis=0)
    assert f1(chromaseg.segment(painted(ground, *patches), name).mask, backdrop) > 0.99


def test_noise_does_not_hide_black():
    assert f1(chromaseg.segment(painted(240, (LEFT, 12), noise=3), "black").mask, LEFT) > 0.97


def test_red_is_found_on_both_sides_of_the_hue_wrap():
    rgb = painted(GRAY, (LEFT, (205, 30, 60)), (RIGHT, (205, 60, 30)))
    assert f1(chromaseg.segment(rgb, "#D02020").mask, LEFT | RIGHT) > 0.98


def test_a_named_color_in_a_photo(astronaut):
    mask = chromaseg.segment(astronaut, "orange").mask
    assert mask[290:330, 60:140].mean() > 0.8
    assert mask[:150, 120:340].mean() < 0.02
