"""Several classes, sparse labels, and what teaching says of bad ones."""

import sys

import numpy as np
import pytest
from scenes import BLUE, RUST, disc, f1, painted, rust_scene, save

import chromaseg
from chromaseg import InputError
from chromaseg.nn import dinov2
from chromaseg.targets.report import Report

LEFT, RIGHT = disc(90, 120, 50), disc(230, 120, 50)


def test_classes_by_color_are_exclusive_and_other_colors_are_unlabelled():
    rgb = painted(150, (LEFT, RUST), (RIGHT, BLUE))
    mask = painted(0, (LEFT, (255, 0, 0)), (RIGHT, (0, 0, 255)), noise=0)
    mask[100:110] = (0, 255, 0)
    classes = {"ground": "black", "rust": "#ff0000", "paint": (0, 0, 255)}
    target = chromaseg.teach([rgb], [mask], classes=classes, quick=True)
    result = chromaseg.segment(rgb[:, ::-1], target)
    labels = result.labels[:, ::-1]
    assert target.classes == ("ground", "rust", "paint")
    assert min(f1(labels == 1, LEFT), f1(labels == 2, RIGHT)) > 0.95


def test_thirty_two_classes():
    truth = np.arange(32, dtype=np.uint8).reshape(4, 8).repeat(48, axis=0).repeat(48, axis=1)
    palette = np.indices((4, 4, 2)).reshape(3, -1).T * (70, 70, 160) + 20
    rgb = palette[truth].astype(np.uint8)
    target = chromaseg.teach([rgb], [truth], classes={f"c{k}": k for k in range(32)}, quick=True)
    result = chromaseg.segment(rgb, target)
    assert np.mean(result.labels == truth) > 0.95


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"classes": {"a": 0}}, "2 to 32"),
        ({"classes": {str(k): k for k in range(33)}}, "2 to 32"),
        ({"classes": {"a": 0, "b": 0}}, "two classes have"),
        ({"classes": {"a": 0, "b": 1, "c": 7}}, "value 7 of the class c"),
        ({"classes": {"a": 0, "b": 1}, "base": "skin"}, "cannot be combined"),
        ({"backbone": "resnet"}, "'mobilenet' or 'dinov2'"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_named(options, reason):
    with pytest.raises(InputError, match=reason):
        chromaseg.teach([painted(150, (LEFT, RUST))], [LEFT.astype(np.uint8)], **options)


def test_a_dab_of_background_does_not_flood_the_rest():
    orange = disc(160, 200, 30)
    rgb = painted(140, (LEFT, RUST), (RIGHT, BLUE), (orange, (200, 160, 60)))
    strokes = np.where(LEFT, 255, 128).astype(np.uint8)
    for dab in (disc(230, 120, 2), disc(20, 20, 8), RIGHT):
        strokes[dab] = 0
        target = chromaseg.teach([rgb], [strokes], quick=True)
        assert f1(chromaseg.segment(rgb, target).mask, LEFT) > 0.95


def test_a_selection_that_spills_over_its_edge_does_not_flood():
    rgb = painted(140, (LEFT, RUST))
    selection = np.where(disc(90, 120, 51), 255, 128).astype(np.uint8)
    target = chromaseg.teach([rgb], [selection], quick=True)
    assert f1(chromaseg.segment(rgb, target).mask, LEFT) > 0.95


def test_the_seed_decides_the_target():
    first, again, other = (
        chromaseg.teach(*rust_scene(0), quick=True, seed=seed).to_json() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_the_report_names_a_wrong_mask():
    images, masks = map(list, zip(*map(rust_scene, range(5)), strict=True))
    masks[3] = masks[3][::-1, ::-1]
    assert chromaseg.teach(images, masks).report.outliers == ("mask 4",)


def test_evenly_poor_examples_are_no_outliers():
    assert Report(3, 0.3, 0, (("a", 0.25), ("b", 0.3), ("c", 0.35))).outliers == ()


def test_examples_that_contradict_each_other_fail():
    rgb = painted(150, (LEFT, RUST), (RIGHT, BLUE))
    with pytest.raises(InputError, match="teaching failed"):
        chromaseg.teach([rgb, rgb], [LEFT, RIGHT])


def test_a_photo_unlike_the_examples_is_flagged(rust, astronaut):
    known, unknown = (chromaseg.segment(rgb, rust) for rgb in (rust_scene(9)[0], astronaut))
    assert "unfamiliar" not in known.flags
    assert "unfamiliar" in unknown.flags
    assert unknown.confidence < 0.5 < known.confidence


def test_dinov2_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    dinov2._load.cache_clear()
    with pytest.raises(InputError, match=r"chromaseg\[deep\]"):
        chromaseg.teach(*rust_scene(0), backbone="dinov2")


def test_dinov2_names_a_failed_download(monkeypatch, tmp_path):
    pytest.importorskip("transformers")
    monkeypatch.setattr(dinov2, "MODEL", str(tmp_path / "missing"))
    dinov2._load.cache_clear()
    with pytest.raises(InputError, match="could not be downloaded"):
        chromaseg.teach(*rust_scene(0), backbone="dinov2")


def test_dinov2_teaches_a_target_that_can_be_saved(tmp_path):
    pytest.importorskip("transformers")
    chromaseg.teach(*rust_scene(0), backbone="dinov2", quick=True).save(tmp_path / "a.target")
    rgb, truth = rust_scene(1)
    assert f1(chromaseg.segment(rgb, tmp_path / "a.target").mask, truth) > 0.9


def test_the_command_teaches_classes_that_run_through_results(tmp_path, command):
    rgb, truth = painted(150, (LEFT, RUST), (RIGHT, BLUE)), LEFT + RIGHT * np.uint8(9)
    folders = (
        save(rgb, tmp_path / "images/a.png").parent,
        save(truth, tmp_path / "masks/a.png").parent,
    )
    path = tmp_path / "two.target"
    assert command("teach", *folders, "-o", path, "--classes", "wall=0,rust")[0] == 2
    assert command("teach", *folders, "-o", path, "--classes", "wall=0,rust=1,paint=9")[0] == 0
    assert chromaseg.Target.load(path).class_values == {"wall": 0, "rust": 1, "paint": 9}

    tracker = chromaseg.Tracker([path, "green"])
    for result in (chromaseg.segment(rgb, path), tracker.update(rgb), tracker.update(rgb)):
        assert result.classes[1:3] == ("rust", "paint")
        assert min(f1(result["rust"].mask, LEFT), f1(result.labels == 2, RIGHT)) > 0.95
        assert result["paint"].probability[RIGHT].mean() > 0.9
        assert result["paint"].confidence > 0.9
    assert chromaseg.explain(rgb, target=path).width >= 1500
