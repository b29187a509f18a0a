import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw
from scenes import BLUE, RUST, disc, f1, painted

import chromaseg
from chromaseg.targets.config import PipelineConfig
from chromaseg.teaching.scale import LabelShape, ScaleConfig, with_scale

WHOLE = PipelineConfig.for_head()


def scale_for(*masks):
    shapes = [LabelShape.of(m.view(np.uint8), np.ones_like(m), 2) for m in masks]
    return with_scale(WHOLE, shapes, ScaleConfig())


def stripes(side, width):
    return np.tile(np.arange(side) % (side // 4) < width, (side, 1))


def scan(seed, shape):
    """Thin rusty and blue lines, and their classes."""
    rng, canvas = np.random.default_rng(seed), Image.new("L", shape[::-1])
    for index in (1, 2):
        points = rng.random((sum(shape) // 100, 2)) * canvas.size
        ImageDraw.Draw(canvas).line(points.ravel().tolist(), index, 3)
    labels = np.array(canvas)
    return painted(170, (labels == 1, RUST), (labels == 2, BLUE), shape=shape, noise=6), labels


@pytest.fixture(scope="module")
def lines():
    crops = [scan(seed, (320, 320)) for seed in range(2)]
    return chromaseg.teach(*zip(*crops, strict=True), classes={"paper": 0, "rust": 1, "blue": 2})


def with_head(target, **changes):
    head = replace(target.config.head, **changes)
    return replace(target, config=replace(target.config, head=head))


def labels_of(rgb, target, **options):
    return chromaseg.segment(rgb, target, **options).labels


def test_a_large_thing_is_seen_in_the_whole_frame():
    assert scale_for(disc(500, 400, 150, (900, 1200))) == WHOLE


def test_a_thin_target_goes_with_the_pixel_unless_the_examples_say_otherwise():
    assert scale_for(stripes(2000, 10)).head.pixel_scale == pytest.approx(0.5, abs=0.1)
    assert scale_for(*(stripes(side, 4) for side in (600, 1200, 2400))).head.pixel_scale == 1
    by_frame = scale_for(*(stripes(side, side // 200) for side in (600, 1200, 2400)))
    assert by_frame.head.pixel_scale == 0
    assert 800 < by_frame.working_side < 1100


def test_many_small_parts_go_with_the_pixel():
    assert scale_for(np.tile(disc(16, 16, 9, (32, 32)), (8, 8))).head.pixel_scale == 1


def test_a_target_taught_on_crops_works_on_the_whole_scan(lines):
    rgb, truth = scan(5, (1100, 1500))
    labels = labels_of(rgb, lines)
    assert min(f1(labels == k, truth == k) for k in (1, 2)) > 0.95
    result = chromaseg.segment(rgb[:400, :400], lines)
    assert_array_equal(result["blue"].probability > 0.5, result.labels == 2)
    assert chromaseg.explain(result).width >= 1500
    inside = labels_of(rgb, lines, within=(300, 200, 700, 500))[200:500, 300:700]
    assert f1(inside == 2, truth[200:500, 300:700] == 2) > 0.95


@pytest.mark.parametrize("scale", [1, 0.7])
def test_tiles_have_no_seams(lines, scale):
    rgb, _ = scan(6, (530, 650))
    whole, tiled, with_all_context = (
        chromaseg.segment(rgb, with_head(lines, pixel_scale=scale, **tiles))
        for tiles in ({}, {"tile_side": 128}, {"tile_side": 192, "tile_margin": 176})
    )
    assert np.abs(whole.probability - with_all_context.probability).max() < 0.01
    assert f1(whole.mask, tiled.mask) > 0.999


def test_memory_grows_only_with_the_labels(lines):
    def peak(rows):
        rgb = np.tile(scan(7, (256, 768))[0], (rows, 1, 1))
        tracemalloc.start()
        chromaseg.segment(rgb, with_head(lines, tile_side=256))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak(1)
    assert peak(8) - peak(3) < 8 * 5 * 256 * 768


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (17, 5)])
def test_any_shape_can_be_tiled(lines, shape):
    assert not labels_of(painted(170, shape=shape), with_head(lines, pixel_scale=0.3)).all()


def test_a_saved_target_keeps_its_scale_and_classes(lines, tmp_path):
    lines.save(path := tmp_path / "lines.target")
    loaded, (rgb, _) = chromaseg.Target.load(path), scan(8, (200, 300))
    assert (loaded.config, loaded.classes) == (lines.config, ("paper", "rust", "blue"))
    assert_array_equal(labels_of(rgb, loaded), labels_of(rgb, lines))
