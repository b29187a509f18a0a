import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import BLUE, DARK_SKIN, GRAY, SKIN, disc, f1, painted
from skimage import data as samples

import chromaseg
from benchmarks.protocol import LIGHTS, relight
from chromaseg import InputError
from chromaseg.imaging.geometry import Box
from chromaseg.pipeline.working_image import analyze
from chromaseg.targets.config import PipelineConfig

FACE, OTHER, DOT = disc(110, 120, 60), disc(250, 100, 45), disc(200, 80, 5.1)
NOTHING, EVERYTHING = np.zeros_like(FACE), np.ones_like(FACE)
HOT = disc(300, 20, 1)
RAMP = np.linspace(0, 1, 320)[:, None]
ROW = np.arange(200)[None] < 80

HARD_SCENES = {
    "constant skin": (painted(SKIN, noise=0), EVERYTHING),
    "constant blue": (painted(BLUE, noise=0), NOTHING),
    "black": (painted(0, noise=0), NOTHING),
    "white": (painted(255, noise=0), NOTHING),
    "one skin pixel": (np.uint8([[SKIN]]), np.ones((1, 1), bool)),
    "one blue pixel": (np.uint8([[BLUE]]), np.zeros((1, 1), bool)),
    "a lone hot pixel": (painted(BLUE, (HOT, 255), noise=0), NOTHING),
    "one row": (painted(BLUE, (ROW, SKIN), shape=ROW.shape, noise=0), ROW),
    "two flat colors": (painted(BLUE, (FACE, SKIN), noise=0), FACE),
    "red equal to blue": (painted((90, 160, 90), (FACE, (90, 40, 90))), NOTHING),
    "a gradient": (painted((40, 90, 150) + 60 * RAMP, noise=0), NOTHING),
    "noise": (np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8), NOTHING),
    "faint, with a hot pixel": (
        painted((178, 172, 168), (FACE, (200, 164, 145)), (HOT, 255)),
        FACE,
    ),
    "as bright as its background": (painted((130, 190, 200), (FACE, SKIN)), FACE),
    "shaded skin fills the frame": (painted(SKIN * (0.7 + 0.3 * RAMP)), EVERYTHING),
    "a thousandth of the frame": (painted(BLUE, (DOT, SKIN)), DOT),
    "on saturated red": (painted((220, 20, 25), (FACE, SKIN)), FACE),
    "hue around red": (painted(BLUE, (FACE, (215, 155, 150)), noise=5), FACE),
    "two shades": (painted(GRAY, (FACE, SKIN), (OTHER, DARK_SKIN)), FACE | OTHER),
}


@pytest.mark.parametrize("name", HARD_SCENES)
def test_hard_scenes(name):
    rgb, truth = HARD_SCENES[name]
    result = chromaseg.segment(rgb)
    assert f1(result.mask, truth) > 0.9 if truth.any() else not result.found

    paper = chromaseg.segment(rgb, method="paper")
    assert np.isfinite(paper.probability).all()
    assert all(
        np.isfinite([n.alpha or 0, n.border or 0, *n.gaussian.mean]).all() for n in paper.tree.nodes
    )


def test_a_grid_bounds_a_region_and_keeps_its_leaf():
    config, opaque = PipelineConfig(max_region_width=12), np.tile(RAMP.T < 0.9, (240, 1))
    image = analyze(painted(BLUE, (FACE, SKIN), noise=0), config, opaque)
    assert np.bincount(image.regions.ravel() + 1)[1:].max() == 12**2
    assert_array_equal(np.append(image.region_leaves, -1)[image.regions], image.tree.labels())


@pytest.mark.parametrize("light", [None, *LIGHTS])
def test_a_face_is_found_in_any_light_and_an_orange_suit_is_not(astronaut, light):
    result = chromaseg.segment(relight(astronaut, LIGHTS.get(light, (1, 1, 1))))
    assert result.mask[115:135, 195:255].mean() > 0.9
    assert result.mask[260:].mean() < 0.02


def test_a_photo_without_people_has_no_skin():
    result = chromaseg.segment(samples.rocket())
    assert (result.found, result.coverage, result.mean_color, result.box) == (False, 0, None, None)
    assert result.confidence > 0.8


@pytest.mark.parametrize("target", ["skin", "vegetation", "blue", "red"])
def test_a_featureless_frame_is_doubtful(target):
    result = chromaseg.segment(painted(BLUE, noise=5), target)
    assert (result.flags, result.confidence <= 0.5) == (("featureless",), True)


@pytest.mark.parametrize("target", ["skin", "orange", "green"])
def test_an_overexposed_photo_is_doubtful_and_a_white_backdrop_is_not(astronaut, target):
    assert chromaseg.segment((astronaut * 2.0).clip(0, 255) / 255, target).confidence <= 0.5
    assert chromaseg.segment(painted(255, (FACE, (40, 150, 50))), "green").confidence > 0.9


@pytest.mark.parametrize(("target", "near"), [("red", (235, 90, 30)), ("#3c5aaa", (88, 68, 172))])
def test_an_empty_answer_is_doubtful_only_beside_a_near_miss(target, near):
    beside, far = (
        chromaseg.segment(painted(GRAY, (FACE, x)), target) for x in (near, (40, 150, 50))
    )
    assert (beside.found, far.found) == (False, False)
    assert beside.confidence < 0.8 < 0.9 < far.confidence


@pytest.mark.parametrize("method", ["default", "paper"])
def test_within_gets_the_resolution_of_a_crop(astronaut, method):
    portrait, frame = astronaut[:256:2, 100:356:2], np.full((3000, 4000, 3), 90, np.uint8)
    box = Box(1900, 700, 2028, 828)
    frame[box.slices] = portrait
    expected = chromaseg.segment(portrait, method=method).mask
    assert expected.any()
    for within in (box, box.mask(frame.shape)):
        assert_array_equal(
            chromaseg.segment(frame, within=within, method=method).mask[box.slices], expected
        )
    assert_array_equal(
        chromaseg.regions(frame, within=box).labels[box.slices], chromaseg.regions(portrait).labels
    )


def test_a_gray_image_says_that_it_has_no_color(astronaut):
    result = chromaseg.segment(astronaut[..., 1])
    assert "gray" in result.flags
    assert result.confidence <= 0.5
    assert chromaseg.segment(astronaut).flags == ()
    assert "dark" in chromaseg.segment(astronaut // 8).flags


def test_a_result_outlives_its_buffer_and_repeats_exactly(astronaut):
    buffer = astronaut.copy()
    result, again = (
        chromaseg.segment(buffer),
        pickle.loads(pickle.dumps(chromaseg.segment(astronaut))),
    )
    buffer[:] = 0
    assert_array_equal(result.probability, again.probability)
    assert_allclose(result.mean_color, astronaut[result.mask].mean(axis=0))
    assert_allclose(result.centroid, np.argwhere(result.mask).mean(axis=0)[::-1])
    assert result.probability.dtype == np.float32
    assert len(repr(result)) < 80
    assert result._repr_png_().startswith(b"\x89PNG")


def test_higher_sensitivity_marks_more(astronaut):
    low, middle, high = (chromaseg.segment(astronaut, sensitivity=s).mask for s in (0.1, 0.5, 0.9))
    assert (low <= middle).all()
    assert (middle <= high).all()
    assert low.sum() < middle.sum() < high.sum()


@pytest.mark.parametrize("method", ["default", "paper"])
def test_within_and_transparency_limit_the_mask_and_the_coverage(method):
    rgb, left = painted(BLUE, (FACE | OTHER, SKIN)), np.zeros_like(FACE)
    left[:, :180] = True
    rgba = np.dstack([rgb, left * np.uint8(255)])
    for image, within in ((rgb, left), (rgb, (0, 0, 180, 240)), (rgba, None)):
        result = chromaseg.segment(image, within=within, method=method)
        assert f1(result.mask, FACE) > 0.97
        assert result.coverage == result.mask.sum() / left.sum()
        assert not result.probability[~left].any()
    assert chromaseg.segment(rgb, within=NOTHING, method=method).coverage == 0


def test_colors_under_transparency_change_nothing(astronaut):
    rgba = np.dstack([astronaut, disc(230, 150, 140, (512, 512)) * np.uint8(255)])
    blanked = rgba * (rgba[..., 3:] > 0)
    assert_array_equal(chromaseg.segment(rgba).mask, chromaseg.segment(blanked).mask)


def test_min_area_drops_small_parts():
    mask = chromaseg.segment(painted(BLUE, (FACE | OTHER, SKIN)), min_area=8000).mask
    assert f1(mask, FACE) > 0.97


def test_vegetation_is_right_on_bare_soil_and_a_closed_canopy():
    soil = (samples.gravel()[..., None] * [0.95, 0.75, 0.55]).astype(np.uint8)
    canopy = (samples.grass()[..., None] * [0.55, 0.95, 0.4]).astype(np.uint8)
    assert chromaseg.segment(soil, "vegetation").coverage < 0.005
    assert chromaseg.segment(canopy, "vegetation").coverage > 0.95


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"target": "skinn"}, "unknown target .*did you mean skin"),
        ({"target": 5}, "a target is"),
        ({"method": "best"}, "method"),
        ({"sensitivity": 2}, "sensitivity"),
        ({"sensitivity": float("nan")}, "sensitivity"),
        ({"settings": chromaseg.TreeSettings()}, "paper"),
        ({"within": np.ones((5, 5), bool)}, "5×5"),
        ({"box": (50, 50, 10, 10)}, "x0, y0, x1, y1"),
        ({"box": (0, 0, 9, 9), "target": "skin"}, "within"),
        ({"points": [(900, 3)]}, "outside"),
        ({"not_points": [(3, 3)]}, "at least one point"),
    ],
)
def test_bad_options_get_a_reason(options, reason):
    with pytest.raises(InputError, match=reason):
        chromaseg.segment(painted(BLUE), **options)


coordinates = st.integers(-5, 70) | st.floats()
point_lists = st.lists(st.tuples(coordinates, coordinates), max_size=3)


@given(
    st.tuples(*[st.sampled_from([1, 2, 3, 17, 64, 900])] * 2),
    st.sampled_from([(), (1,), (2,), (3,), (4,)]),
    st.sampled_from([np.uint8, np.uint16, np.float32]),
    st.sampled_from([{}, {"method": "paper"}, {"target": "vegetation"}, {"target": "black"}])
    | st.fixed_dictionaries(
        {},
        optional={
            "box": st.tuples(*[coordinates] * 4),
            "points": point_lists,
            "not_points": point_lists,
        },
    ),
)
@settings(max_examples=150)
def test_any_array_and_prompt_give_a_sound_result_or_a_clear_error(shape, channels, dtype, options):
    values = np.random.default_rng(sum(shape)).random(shape + channels)
    image = (values * (1 if dtype is np.float32 else np.iinfo(dtype).max)).astype(dtype)
    try:
        result = chromaseg.segment(image, **options)
    except InputError:
        assert options.keys() & {"box", "points", "not_points"}
        return
    assert result.mask.shape == shape
    assert_array_equal(result.probability > 0.5, result.mask)
    assert 0 <= result.probability.min() <= result.probability.max() <= 1
    assert 0 <= result.confidence <= 1
    assert 0 <= result.coverage <= 1
