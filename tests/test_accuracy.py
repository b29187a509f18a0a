"""Floors under the figures in docs/results.md. These tests need the research data."""

import numpy as np
import pytest

import chromaseg
from benchmarks.color_scenes import shades_found, users_photos
from benchmarks.protocol import mean_f1, read_set
from benchmarks.region_metrics import agreement, summarize
from benchmarks.video import tracking_f1
from chromaseg.measuring.metrics import Score
from training.bsds import image_paths, read_segmentations


def f1_on(folder, **options):
    return mean_f1(lambda rgb: chromaseg.segment(rgb, **options).mask, read_set(folder))


@pytest.mark.parametrize(("name", "floor"), [("pratheepan", 0.43), ("hgr1", 0.65), ("sfa", 0.72)])
def test_the_paper_method(data, name, floor):
    assert f1_on(data / "skin/val" / name, method="paper") > floor


@pytest.mark.parametrize(
    ("name", "floor"),
    [("pratheepan", 0.85), ("ccp", 0.8), ("hgr1", 0.92), ("kit", 0.91), ("sfa", 0.95)],
)
def test_skin(data, name, floor):
    assert f1_on(data / "skin/val" / name) > floor


def test_no_crowd_is_lost_when_mirrored(data):
    """A glance can miss every small face, and the second look must then be a close one."""
    for rgb, truth in read_set(data / "skin/val/pratheepan"):
        assert Score.of(chromaseg.segment(rgb[:, ::-1]).mask, truth[:, ::-1]).f1 > 0.3


def test_vegetation(data):
    assert f1_on(data / "targets/wheat/val", target="vegetation") > 0.81


def test_users_photos(data):
    f1s = [
        Score.of(chromaseg.segment(rgb, target).mask, truth).f1
        for target, _, rgb, truth in users_photos(data)
    ]
    assert np.mean(f1s) > 0.95
    assert min(f1s) > 0.8


def test_everyday_shades(data):
    assert shades_found(data, "term") > 0.95
    assert shades_found(data, "hex") == 1


@pytest.mark.parametrize(
    ("name", "floor"), [("cauliflower", 0.93), ("street-sky", 0.94), ("wound", 0.48)]
)
def test_teaching(data, name, floor):
    folder = data / "targets" / name
    target = chromaseg.teach(folder / "teach/images", folder / "teach/masks")
    assert f1_on(folder / "val", target=target) > floor


def test_regions(data):
    measures = summarize(
        agreement(chromaseg.regions(image).labels, read_segmentations(truth))
        for image, truth in image_paths(data, "val")
    )
    assert measures["covering"] > 0.56
    assert measures["PRI"] > 0.79
    assert measures["VI"] < 1.85


@pytest.mark.parametrize(("name", "floor"), [("davis-blackswan", 0.93), ("davis-dog", 0.82)])
def test_tracking_under_drift(data, name, floor):
    assert tracking_f1(read_set(data / "video" / name, "frames"), drift=1) > floor
