"""No kind of target may lose to a threshold, on scenes that a threshold gets right."""

import colorsys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_scenes import color_unlike, plain_scene, rngs
from scenes import BLUE, DARK_SKIN, RUST, SKIN, disc, f1, painted

import chromaseg

SHADES = {
    "black": [(8, 8, 8), (30, 30, 32)],
    "white": [(255, 255, 255), (232, 232, 228)],
    "gray": [(100, 100, 102), (160, 160, 160)],
    "red": [(220, 20, 25), (140, 15, 20)],
    "orange": [(250, 130, 20), (255, 170, 80)],
    "yellow": [(245, 230, 40), (255, 250, 160)],
    "green": [(40, 160, 50), (20, 80, 25), (180, 240, 170), (100, 130, 60)],
    "blue": [(30, 60, 210), (10, 20, 90), (140, 200, 245)],
    "purple": [(130, 40, 160), (200, 160, 240)],
    "pink": [(250, 150, 195), (255, 205, 220)],
    "brown": [(115, 70, 35), (160, 125, 85)],
}
NOT_GREEN = [color for term in SHADES.keys() - {"green", "yellow"} for color in SHADES[term]]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def score(rgb, truth, *target, **options):
    return f1(chromaseg.segment(rgb, *target, **options).mask, truth)


@given(rngs, st.sampled_from(sorted(SHADES)))
@settings(max_examples=250)
def test_a_color_name(rng, term):
    rest = [color for name, colors in SHADES.items() if name != term for color in colors]
    others = [pick(rng, rest) for _ in range(rng.integers(3))]
    assert score(*plain_scene(rng, pick(rng, SHADES[term]), pick(rng, rest), others), term) > 0.95


@given(rngs)
@settings(max_examples=100)
def test_a_hex_code(rng):
    color = rng.integers(0, 256, 3)
    ground, *others = (color_unlike(rng, color) for _ in range(rng.integers(1, 7)))
    assert score(*plain_scene(rng, color, ground, others), "#" + bytes(color.tolist()).hex()) > 0.95


@given(rngs)
def test_listed_colors(rng):
    color = rng.integers(0, 256, 3)
    ground = color_unlike(rng, color, levels=40)
    target = chromaseg.teach_colors({"ground": [ground], "thing": [color]})
    assert score(*plain_scene(rng, color, ground), target) > 0.95


@given(rngs)
@settings(max_examples=80)
def test_vegetation(rng):
    hue, saturation, value = rng.uniform([80, 0.5, 0.35], [135, 0.9, 0.85])
    green = 255 * np.array(colorsys.hsv_to_rgb(hue / 360, saturation, value))
    ground, *others = (pick(rng, sorted(NOT_GREEN)) for _ in range(rng.integers(1, 4)))
    assert score(*plain_scene(rng, green, ground, others), "vegetation") > 0.95


@given(rngs, st.sampled_from([SKIN, DARK_SKIN]))
@settings(max_examples=20)
def test_skin(rng, tone):
    ground = pick(rng, SHADES["blue"] + SHADES["green"] + SHADES["gray"])
    assert score(*plain_scene(rng, tone, ground, smallest=24, shape=(240, 320))) > 0.9


@given(rngs)
@settings(max_examples=20)
def test_a_taught_target(rust, rng):
    scene = plain_scene(
        rng, RUST, [rng.uniform(110, 190)] * 3, [BLUE], smallest=12, shape=(240, 320)
    )
    assert score(*scene, rust) > 0.9


@pytest.mark.parametrize("prompt", ["box", "whole frame", "click"])
@given(rngs)
@settings(max_examples=15)
def test_a_prompt(prompt, rng):
    color, radius = rng.integers(0, 256, 3), rng.uniform(6, 80)
    x, y = rng.uniform(radius + 12, [308 - radius, 228 - radius])
    thing, reach = disc(x, y, radius), 1.2 * radius
    options = {
        "box": {"box": (x - reach, y - reach, x + reach, y + reach)},
        "whole frame": {"box": (0, 0, 320, 240)},
        "click": {"points": [(x, y)]},
    }
    assert score(painted(color_unlike(rng, color), (thing, color)), thing, **options[prompt]) > 0.9


@pytest.mark.parametrize("target", ["green", "#3c9632", "vegetation"])
def test_specks_and_hairlines_survive_in_a_large_scan(target):
    truth = np.zeros((3000, 4000), bool)
    truth[1500:1502, 100:3900] = truth[100:1400:131, 100:3900:97] = True
    rgb = np.where(truth[..., None], np.uint8([60, 150, 50]), np.uint8([240, 238, 235]))
    assert score(rgb, truth, target) > 0.99
