from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import BLUE, RUST, disc, f1, painted, read, rows_of, save
from scipy.io import loadmat
from skimage.measure import label, regionprops

import chromaseg
from benchmarks.region_metrics import agreement, summarize
from chromaseg import InputError
from training.bsds import read_segmentations

BALL = disc(160, 120, 80)
YS, XS = np.mgrid[:240, :320]


def is_connected_from_1(labels):
    return (label(labels, connectivity=1) == labels).all()


@pytest.mark.parametrize(
    "rgb",
    [
        painted(BLUE, noise=0),
        painted(XS[..., None] * [0.7, 0.3, -0.4] + [10, 60, 200], noise=0),
        painted(XS[..., None] * 0.79, noise=0),
        np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8),
        painted(128, noise=25),
        np.uint8([[BLUE]]),
    ],
)
def test_an_image_without_borders_is_one_region(rgb):
    assert (chromaseg.regions(rgb).labels == 1).all()


def shaded_ball():
    depth = np.sqrt((1 - np.hypot(XS - 160, YS - 120) ** 2 / 80**2).clip(0))
    lit = 0.25 + 0.75 * (0.8 * depth - (XS - 160) / 200 - (YS - 120) / 200).clip(0)
    return painted(BLUE, (BALL, lit[BALL][:, None] * (240, 110, 50)))


@pytest.mark.parametrize(
    "rgb",
    [
        shaded_ball(),
        painted((100, 140, 100), (BALL, (160, 108, 110))),
        painted(90, (BALL, 140))[..., 0],
    ],
)
def test_a_ball_and_its_background_are_two(rgb):
    labels = chromaseg.regions(rgb).labels
    assert labels.max() == 2
    assert f1(labels == 2, BALL) > 0.99


def test_more_detail_only_divides_regions(astronaut):
    levels = [chromaseg.regions(astronaut, detail=d).labels for d in (0, 0.5, 0.75, 1)]
    assert all(map(is_connected_from_1, levels))
    for coarse, fine in pairwise(levels):
        assert len(np.unique(fine * 10**4 + coarse)) == fine.max() > coarse.max()


@pytest.mark.parametrize("count", [1, 7, 300])
def test_count_is_exact(astronaut, count):
    assert len(chromaseg.regions(astronaut, count=count)) == count


def test_impossible_requests_get_a_reason():
    with pytest.raises(InputError, match="1 to 1 regions"):
        chromaseg.regions(painted(BLUE, noise=0), count=3)
    with pytest.raises(InputError, match="only one of"):
        chromaseg.regions(painted(BLUE), count=3, detail=1)


@pytest.mark.parametrize("options", [{}, {"method": "paper"}])
def test_the_table_agrees_with_regionprops(astronaut, options):
    regions = chromaseg.regions(astronaut[:200, 130:330], **options)
    assert is_connected_from_1(regions.labels)
    for row, known in zip(regions.table, regionprops(regions.labels, regions.image), strict=True):
        top, left, bottom, right = known.bbox
        assert (row.label, row.area, row.box) == (
            known.label,
            known.area,
            (left, top, right, bottom),
        )
        assert_allclose(
            [*row.centroid[::-1], *row.mean_color], [*known.centroid, *known.intensity_mean]
        )
        colors = known.image_intensity[known.image].T
        assert_allclose(row.covariance, np.cov(colors, bias=True), atol=1e-6)


def test_the_palette_joins_separate_regions_of_one_color():
    spots = disc(80, 120, 50) | disc(240, 120, 50)
    regions = chromaseg.regions(painted(BLUE, (spots, RUST)))
    assert [row.cluster for row in regions.table] == [0, 1, 1]
    assert_allclose([swatch.color for swatch in regions.palette], [BLUE, RUST], atol=1)
    assert regions.palette[1].share == pytest.approx(spots.mean(), abs=0.002)
    assert repr(regions) == "<Regions 320×240: 3 regions, 2 colors>"
    assert regions._repr_png_().startswith(b"\x89PNG")


@given(
    st.tuples(*[st.sampled_from([1, 2, 9, 60, 300])] * 2),
    st.floats(0, 1),
    st.sampled_from(["default", "paper"]),
)
def test_only_transparent_pixels_are_zero(shape, share, method):
    rng = np.random.default_rng(0)
    opaque = rng.random(shape) < share
    rgba = np.dstack([rng.integers(0, 256, (*shape, 3), np.uint8), opaque * np.uint8(255)])
    regions = chromaseg.regions(rgba, method=method)
    assert_array_equal(regions.labels > 0, opaque)
    assert is_connected_from_1(regions.labels)
    assert sum(swatch.share for swatch in regions.palette) == pytest.approx(int(opaque.any()))


def test_the_command_keeps_more_than_255_labels(astronaut, tmp_path, command):
    path = save(astronaut, tmp_path / "a.png")
    assert command("regions", path, "-o", tmp_path / "out", "--count", 300)[0] == 0
    assert_array_equal(
        read(tmp_path / "out/labels/a.png"), chromaseg.regions(path, count=300).labels
    )
    assert len(rows_of(tmp_path / "out/tables/a.csv")) == 300
    assert read(tmp_path / "out/pictures/a.png").shape == astronaut.shape


def test_our_measures_reproduce_the_official_benchmark(data):
    reference = data / "bsds500/reference"
    covering = np.loadtxt(reference / "test_5/eval_cover_th.txt")
    others = np.loadtxt(reference / "test_5/eval_RI_VOI_thr.txt")
    for level in range(5):
        measures = summarize(
            agreement(
                loadmat(path)["segs"][0, level],
                read_segmentations(reference / "groundTruth" / path.name),
            )
            for path in (reference / "segs").iterdir()
        )
        assert_allclose(
            list(measures.values()), [covering[level, 1], *others[level, 1:]], atol=1e-4
        )
