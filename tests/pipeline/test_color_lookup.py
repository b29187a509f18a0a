import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose
from reference import colors, rngs
from scenes import disc, f1, painted
from scipy.special import expit

import chromaseg
from chromaseg.pipeline.color_lookup import ColorLookup, defer_to_color, table_logits


def slow_logits(table, gains, rgb, shading=1):
    def code(color):
        scaled = color * 255 / np.maximum(color.max(axis=-1, keepdims=True), 255)
        return table.codes[*np.moveaxis((scaled + 0.5).astype(int) // 4, -1, 0)] / 8

    balanced = code(rgb * gains * shading)
    return np.maximum(balanced, code(rgb * 1.0)) if table.white_balance == "either" else balanced


@pytest.mark.parametrize("target", ["red", "#506070"])
@given(rngs)
@settings(max_examples=10)
def test_the_look_up_is_its_formula(astronaut, target, rng):
    fitted = chromaseg.segment(astronaut[rng.integers(300) :], target).evidence.colors
    table, gains, surfaces = (
        fitted.table,
        rng.uniform(1, 1.5, 3).astype(np.float32),
        fitted.surfaces,
    )
    rgb = np.vstack([colors(rng, (9, 512)), astronaut[::40]])
    assert np.mean(table_logits(table, gains, rgb) != slow_logits(table, gains, rgb)) < 0.002

    centers, whitening = rgb // 4 * 4 + 1.5, surfaces[3:12].T.reshape(-1, 3, 3)
    z = np.einsum("kij,yxkj->yxki", whitening, centers[:, :, None] - surfaces[:3].T)
    shares = surfaces[12] * (1 + (z**2).sum(axis=3) / 13) ** -8
    shares /= shares.sum(axis=2, keepdims=True) + 2e-7
    value = centers.max(axis=2, keepdims=True)
    shading = (shares * ((surfaces[13] / value).clip(1, 1.5) - 1)).sum(axis=2, keepdims=True)
    shading = 1 + shading * ((value * gains[1] - 50) / 40).clip(0, 1)
    expected = expit(slow_logits(table, gains, centers, shading) + shares @ surfaces[14])
    lookup = ColorLookup(table, gains, surfaces, max_shading=1.5)
    for _ in range(2):  # The second time, every color is cached.
        assert np.mean(np.abs(lookup.probability(rgb) - expected) > 1e-3) < 0.002
    assert (lookup.mask(rgb, 0.3) == (lookup.probability(rgb) > 0.3)).all()


def test_a_network_decides_only_unclear_colors():
    color = np.float32([[0.001, 0.1, 0.5, 0.9, 0.999]])
    assert_allclose(defer_to_color(1 - color, color), [[0.001, 0.7, 0.5, 0.3, 0.999]], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "color"),
    [("orange", (248, 135, 30)), ("yellow", (245, 225, 35)), ("white", (250, 250, 248))],
)
def test_shade_does_not_break_a_thing_apart(name, color):
    thing, shade = disc(160, 120, 80), np.tile(np.linspace(0.45, 1.15, 320), (240, 1))
    rgb = painted((40, 70, 160), (thing, shade[thing][:, None] * color))
    assert f1(chromaseg.segment(rgb, name).mask, thing) > 0.97
