import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scenes import BLUE, RUST, disc, painted
from scipy import ndimage
from scipy.spatial import ConvexHull, QhullError
from skimage import measure
from skimage.color import rgb2lab

import chromaseg
from chromaseg import InputError
from chromaseg.imaging.scale import Scale
from chromaseg.measuring.objects import find_instances, measure_objects
from chromaseg.measuring.shapes import Shapes

Y, X = np.mgrid[-120:120, -160:160] + 0.3
RADIUS, ANGLE = np.hypot(X, Y), np.arctan2(Y, X)


def count(mask):
    instances = find_instances(mask.view(np.uint8), split=True)
    assert_array_equal(instances > 0, mask)
    assert measure.label(instances, connectivity=1).max() == instances.max()
    return instances.max()


def discs(centers, radius):
    return np.any([disc(x, y, radius) for x, y in centers], axis=0)


@given(st.integers(1, 14), st.integers(1, 14), st.floats(0, 1), st.integers(0, 99))
def test_rows_agree_with_scikit_image_and_qhull(height, width, share, seed):
    rng = np.random.default_rng(seed)
    labels = np.uint8(
        (rng.random((height, width)) < share) * (1 + (rng.random((height, width)) < 0.2))
    )
    rgb = rng.integers(0, 256, (height, width, 3), np.uint8)
    probability = rng.random((height, width), np.float32)
    instances = find_instances(labels)
    assert_array_equal(instances, measure.label(labels, connectivity=1))
    rows = measure_objects(instances, labels, "_ab", rgb=rgb, probability=probability)
    for row, region in zip(rows, measure.regionprops(instances, rgb), strict=True):
        own = instances == row.id
        assert (row.area, (row.y0, row.x0, row.y1, row.x1)) == (region.area, region.bbox)
        assert row.class_name == "_ab"[labels[own][0]]
        assert row.touches_border == (own.sum() > own[1:-1, 1:-1].sum())
        assert_allclose((row.centroid_y, row.centroid_x), region.centroid)
        assert_allclose((row.mean_r, row.mean_g, row.mean_b), region.intensity_mean)
        assert_allclose((row.lab_l, row.lab_a, row.lab_b), rgb2lab(region.intensity_mean / 255))
        assert row.confidence == pytest.approx(probability[own].mean())
        try:
            edges = ConvexHull(region.coords).equations
        except QhullError:  # A straight line.
            assert (row.solidity, row.length, row.width) == (1, row.area, 1)
            continue
        points = np.argwhere(np.ones_like(own))
        inside = (points @ edges[:, :2].T + edges[:, 2] < 1e-9).all(axis=1)
        assert row.solidity == pytest.approx(row.area / inside.sum())
        calipers = np.ptp(region.coords @ edges[:, :2].T, axis=0) + np.abs(edges[:, :2]).max(axis=1)
        assert row.width <= calipers.min() + 1e-9 <= row.length + 2e-9


@pytest.mark.parametrize("degrees", [0, 10, 45, 70])
@pytest.mark.parametrize("scale", [Scale(), Scale(0.6, 1, "mm")])
def test_known_shapes_have_their_sizes_at_any_angle(degrees, scale):
    along, across = np.exp(-1j * np.radians(degrees)) * (X * scale.x + 1j * Y) * [[[1]], [[-1j]]]
    for mask, sizes in (
        ((abs(along.real) < 75) & (abs(across.real) < 35), (440, 150, 70)),
        (abs(along) < 60, (120 * np.pi, 120, 120)),
    ):
        shapes = Shapes.of(mask.astype(np.int32), scale)
        measured = shapes.perimeters, shapes.lengths, shapes.widths, shapes.solidities
        assert_allclose(np.ravel(measured), (*sizes, 1), rtol=0.02 if scale.x == 1 else 0.03)


@given(st.integers(9, 20), st.floats(1.7, 1.98), st.lists(st.floats(-0.6, 0.6), max_size=6))
def test_a_chain_of_discs_has_the_exact_count(radius, spacing, turns):
    steps = np.cumsum([30 + 120j, *(spacing * radius * np.exp(1j * turn) for turn in turns)])
    chain = discs(zip(steps.real, steps.imag, strict=True), radius)
    assert count(chain) == len(steps)


def test_clusters_part_at_their_gaps_and_not_at_highlights():
    centers = [(60 + 29 * (i + j % 2 / 2), 60 + 25 * j) for i in range(4) for j in range(4)]
    assert count(discs(centers, 15)) == 16
    assert count(discs(centers, 15) & ~discs(centers, 4)) == 16
    pair = [(100, 100), (154, 100)]
    assert count(discs(pair, 30) & ~discs(pair, 8)) == 2
    assert count(disc(100, 100, 40) | disc(151, 100, 14)) == 2


@pytest.mark.parametrize(
    "mask",
    [
        np.hypot(X / 8, Y) < 15,
        (abs(Y - 30 * np.sin(X / 30)) < 10 + 3 * np.sin(X / 8)) & (abs(X) < 140),
        60 * (1 + 0.4 * np.cos(3 * ANGLE)) > RADIUS,
        60 * (1 + 0.7 * np.cos(5 * ANGLE)) > RADIUS,
        abs(Y) < 50 * np.sqrt(np.clip(1 - (X / 140) ** 2, 0, 1)) * (1 + 0.3 * np.cos(X / 10)),
        discs([(100, 120), (220, 120)], 30) | (abs(Y) < 8) & (abs(X) < 60),
        (RADIUS < 80) & ~disc(170, 120, 50),
        (RADIUS < 100) & ~discs([(120, 90), (200, 100), (150, 160), (110, 150), (165, 60)], 6),
    ],
    ids=["long", "worm", "three lobes", "five lobes", "oak", "dumbbell", "ring", "holes"],
)
def test_one_object_stays_whole(mask):
    assert count(mask) == 1


@given(st.integers(1, 40), st.integers(1, 40), st.floats(-0.1, 0.1), st.integers(0, 99))
def test_splitting_any_mask_keeps_its_pixels(height, width, level, seed):
    noise = np.random.default_rng(seed).normal(size=(height, width))
    count(ndimage.gaussian_filter(noise, 2) > level)


def test_a_result_measures_in_millimeters_and_knows_what_is_cut_off():
    pair = discs([(60, 60), (114, 60)], 30)
    rgb = painted(BLUE, (pair | disc(200, 160, 30), RUST))
    result = chromaseg.segment(rgb, "#a55023", within=(0, 0, 210, 240))
    assert [row.touches_border for row in result.objects()] == [False, True]
    rows = result.objects(split=True, pixel_size=0.1)
    assert [row.unit for row in rows] == ["mm"] * 3
    assert rows[0].length == pytest.approx(6, rel=0.03)
    assert_allclose(
        [row.area for row in rows], np.bincount(result.instances(True).ravel())[1:] / 100
    )
    assert (result.overlay(numbered=True) != result.overlay()).any()
    assert chromaseg.segment(painted(BLUE), "red").objects(split=True) == []
    with pytest.raises(InputError, match="pixel_size"):
        result.objects(pixel_size=0)


def test_photos_from_other_tools(data):
    beans = np.asarray(Image.open(data / "users/blue/masks/soybeans.png").convert("L")) == 0
    assert count(beans) == 30
    shapes = chromaseg.segment(data / "users/green/images/shapes-300dpi.jpg", "green")
    areas = sorted(row.area / 100 for row in shapes.objects(pixel_size=25.4 / 300))
    assert_allclose(areas, [7, 8, 25, 100], rtol=0.02)
    leaves = chromaseg.segment(data / "users/green/images/leaves-on-blue.jpg", "green")
    assert len(leaves.objects()) == len(leaves.objects(split=True)) == 6
