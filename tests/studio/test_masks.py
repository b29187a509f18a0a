"""From marks to masks, targets and exports."""

import io
import shlex
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scenes import BLUE, RUST, contents, disc, f1, painted, read, rows_of, save
from studio.client import LEFT, ON_RUST, ON_THE_REST, RIGHT, TOP, studio

import chromaseg
from chromaseg.studio.marks_file import NAME

CLICK = {"kind": "click", "points": [[0.28, 0.5]]}
BOX = {"kind": "box", "points": [[0.47, 0.75], [0.1, 0.25]]}


def eraser(x, y):
    return {"kind": "erase", "points": [[x, y]], "radius": 0.02}


def exported(client):
    archive = client.export()
    assert archive.read("results.csv").count(b",ok,") == 2
    return [read(archive.open(f"masks/{name}.png")) > 0 for name in "ab"]


def test_strokes_teach_win_and_survive_a_restart(folder, tmp_path, command):
    before = contents(folder)
    with studio(folder) as client:
        assert client.measures("a.png")["coverage"] == 0
        for mark in (ON_RUST, ON_THE_REST):
            client.mark("a.png", mark)
            assert client.measures("a.png")["coverage"] == pytest.approx(LEFT.mean(), abs=0.01)
        client.mark("a.png", {"kind": "background", "points": [[0.28, 0.62]], "radius": 0.006})
        client.edit("settings", sensitivity=0.6)
        masks = exported(client)
    assert not masks[0][149, 90]
    assert f1(masks[0], LEFT) > 0.9
    assert contents(folder) == before | {NAME: (folder / NAME).read_bytes()}

    with studio(folder) as client:
        assert len(client.marks("a.png")) == 3
        assert_array_equal(exported(client), masks)
        words = shlex.split(client.post("target", json={"name": "my rust"}).json()["command"])
        assert command(*words[1:], "-o", tmp_path / "out")[0] == 0
        assert_array_equal(read(tmp_path / "out/masks/b.png") > 0, masks[1])
        assert_array_equal(client.mask("b.png"), masks[1])


@pytest.mark.parametrize(("mark", "handle"), [(CLICK, (0.28, 0.5)), (BOX, (0.1, 0.5))])
def test_a_selection_gives_a_first_mask_and_undo_or_erase_takes_it_back(folder, mark, handle):
    with studio(folder) as client:
        selection = client.mark("a.png", mark)
        assert client.mask("a.png").mean() == pytest.approx(LEFT.mean(), abs=0.01)
        for view in ("cutout", "probability", "regions", "objects"):
            assert read(io.BytesIO(client.layer("a.png", view=view).content)).std() > 0
        client.edit("switch", mark=selection, undone=True)
        assert not client.mask("a.png").any()
        client.edit("switch", mark=selection, undone=False)
        assert client.photos()["a.png"]["status"] == "marked"
        client.mark("a.png", eraser(*handle))
        assert client.photos()["a.png"]["status"] == ""
        assert not client.mask("a.png").any()


def test_a_dab_after_a_click_marks_no_more(folder):
    with studio(folder) as client:
        client.mark("a.png", CLICK)
        client.mark("a.png", {"kind": "background", "points": [[0.72, 0.5]], "radius": 0.01})
        assert f1(client.mask("a.png"), LEFT) > 0.95


def test_a_box_shows_what_segment_finds_in_it(folder):
    other = disc(230, 120, 9)
    rgb = painted(150, (disc(80, 60, 9), RUST), (other, RUST), noise=4)
    save(rgb, folder / "c.png")
    with studio(folder) as client:
        client.mark("c.png", {"kind": "box", "points": [[0.2, 0.1875], [0.3, 0.3125]]})
        assert_array_equal(client.mask("c.png"), chromaseg.segment(rgb, box=(64, 45, 97, 76)).mask)
        client.mark("c.png", {"kind": "click", "points": [[0.25, 0.25]]})
        assert client.mask("c.png")[other].mean() > 0.9


@pytest.mark.parametrize(
    ("mark", "reason"),
    [
        (eraser(0.28, 0.5), "no mark there"),
        ({"kind": "box", "points": [[-0.1, 0.2], [-0.02, 0.3]]}, "outside the photo"),
    ],
)
def test_a_mark_that_labels_nothing_is_refused(folder, mark, reason):
    with studio(folder) as client:
        client.edit("start", name="blue")
        assert reason in client.attempt("mark", photo=client.id_of("a.png"), **mark).text
        assert (client.marks("a.png"), client.state()["examples"]) == ([], 0)


def test_a_run_of_background_strokes_keeps_the_target(folder):
    for seed in range(3):
        save(painted(150, noise=4, seed=seed), folder / f"{seed}.png")
    with studio(folder) as client:
        client.mark("a.png", ON_RUST)
        for seed in range(3):
            client.mark(f"{seed}.png", ON_THE_REST)
        assert client.measures("b.png")["ready"]


def test_a_start_outlasts_its_file_and_is_not_overwritten(folder, rust):
    rust.save(folder / "rust.target")
    with studio(folder) as client:
        client.edit("start", name="rust.target")
        mask = client.mask("a.png")
        assert f1(mask, LEFT) > 0.95
        assert "already exists" in client.post("target", json={"name": "rust"}).json()["detail"]
    (folder / "rust.target").unlink()
    with studio(folder) as client:
        assert_array_equal(client.mask("a.png"), mask)


def test_a_target_file_is_replaced_only_while_it_is_the_studios(folder, rust):
    with studio(folder) as client:
        client.edit("start", name="blue")
        for name in ("Kohl-grün", "Kohl-grün.target"):
            assert client.post("target", json={"name": name}).json()["name"] == "Kohl-grün.target"
        rust.save(folder / "Kohl-grün.target")
        assert "already exists" in client.post("target", json={"name": "Kohl-grün"}).text


def test_classes_reach_the_page_the_exports_and_teach(folder, tmp_path, command):
    with studio(folder) as client:
        client.edit("class", class_id="target", name="rust")
        client.mark("a.png", ON_RUST)
        for name, point in (("unused", None), ("sky", (0.72, 0.5)), ("moss", (0.5, 0.12))):
            client.edit("class", class_id=name, name=name)
            if point:
                client.mark("a.png", {"kind": "click", "points": [point]}, class_id=name)
        client.mark(
            "a.png", {"kind": "background", "points": [[0.05, 0.1], [0.1, 0.9], [0.9, 0.9]]}
        )
        measures = client.measures("a.png")["classes"]
        for class_id, truth in {"target": LEFT, "sky": RIGHT, "moss": TOP}.items():
            assert measures[class_id] == {"share": pytest.approx(truth.mean(), 0.1), "objects": 1}

        client.export(extras=["objects", "yolo"]).extractall(tmp_path / "export")
        words = shlex.split(client.post("target", json={"name": "three"}).json()["command"])
        client.export(marks=True).extractall(tmp_path / "marks")
        client.edit("class", class_id="sky", deleted=True)
        assert set(client.measures("a.png")["classes"]) == {"target", "moss"}
        client.edit("class", class_id="sky", deleted=False)
        assert client.measures("a.png")["classes"]["sky"]["objects"] == 1

    assert command(*words[1:], "-o", tmp_path / "out")[0] == 0
    assert_array_equal(read(tmp_path / "out/masks/b.png"), read(tmp_path / "export/masks/b.png"))
    rows = [row for row in rows_of(tmp_path / "export/objects.csv") if row["path"] == "a.png"]
    assert sorted(row["class"] for row in rows) == ["moss", "rust", "sky"]
    classes = {"background": 0, "rust": 1, "sky": 2, "moss": 3}
    examples = tmp_path / "marks/pictures", tmp_path / "marks/masks"
    target = chromaseg.teach(*examples, classes=classes, quick=True)
    assert f1(chromaseg.segment(folder / "a.png", target)["sky"].mask, RIGHT) > 0.9


def test_a_start_stands_for_the_first_of_several_classes(folder):
    with studio(folder) as client:
        client.edit("start", name="blue")
        client.edit("class", class_id="rust", name="target")
        client.mark("a.png", ON_RUST, class_id="rust")
        assert [one["name"] for one in client.state()["classes"]] == ["target", "target 2"]
        shares = [one["share"] for one in client.measures("a.png")["classes"].values()]
        assert shares == pytest.approx([RIGHT.mean(), LEFT.mean()], abs=0.01)


def test_an_accepted_mask_is_the_one_seen_and_serves_as_an_example(folder):
    with studio(folder) as client:
        client.edit("start", name="blue")
        client.session.trainer.settled_model()
        seen, mask = client.measures("a.png")["revision"], client.mask("a.png")
        client.edit("start", name="")
        photo = client.id_of("a.png")
        assert "has changed" in client.attempt("accept", photo=photo, seen="another").text
        client.edit("accept", photo=photo, seen=seen)
    with studio(folder) as client:
        assert client.photos()["a.png"]["status"] == "accepted"
        assert_array_equal(client.mask("a.png"), mask)
        assert f1(client.mask("b.png"), chromaseg.segment(folder / "b.png", "blue").mask) > 0.9


def test_ratings_are_the_confidences_shown_and_cover_new_photos(folder):
    with studio(folder) as client:
        client.edit("start", name="blue")
        large = painted(150, (disc(500, 400, 3, (800, 1000)), BLUE), shape=(800, 1000))
        save(large, folder / "new.png")
        (folder / "broken.png").write_bytes(b"junk")
        while not all(photo["rated"] for photo in client.photos().values()):
            time.sleep(0.05)
        photos = client.photos()
        assert photos.pop("broken.png")["confidence"] is None
        for name, photo in photos.items():
            assert photo["confidence"] == client.measures(name)["confidence"]


def test_an_export_names_failures_and_does_not_come_back_as_photos(folder):
    (folder / "broken.png").write_bytes(b"junk")
    with studio(folder) as client:
        client.edit("start", name="blue")
        archive = client.export(extras=["overlays", "coco"], grid=[2, 2])
        assert {"overlays/a.jpg", "coco.json", "zones.csv"} < set(archive.namelist())
        assert [x.split(":")[0] for x in client.state()["export"]["failures"]] == ["broken.png"]
        for place in (folder, folder / "unpacked"):
            archive.extractall(place)
        assert list(client.photos()) == ["a.png", "b.png", "broken.png"]


def test_a_box_of_a_photo_has_its_own_pixels_and_shows_transparency(folder):
    rgba = np.random.default_rng(0).integers(0, 256, (40, 60, 4), np.uint8)
    rgba[..., 3] = 255 * (np.arange(60) < 30)
    save(rgba, folder / "c.png")
    with studio(folder) as client:
        response = client.get(
            f"photos/{client.id_of('c.png')}/image", params={"box": [9, 5, 50, 30]}
        )
    shown = read(io.BytesIO(response.content))
    assert_array_equal(shown[:, :21], rgba[5:30, 9:30, :3])
    assert len(np.unique(shown[:, 21:])) == 2
