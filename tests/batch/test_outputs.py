"""Nothing is replaced unless chromaseg wrote it for the same input and it is unedited."""

import hashlib
import json
import ntpath
import os
import sqlite3
import zlib
from contextlib import closing

import pytest
from scenes import BLUE, contents, painted, rows_of, rust_scene, save

import chromaseg
from chromaseg import InputError
from chromaseg.io import journal
from chromaseg.io.layout import JOURNAL
from chromaseg.io.search import find_images

COLOR = "#a55023"
NAMES = ["a/0.png", "a/1.png", "b/0.png"]


@pytest.fixture
def photos(tmp_path):
    for seed, name in enumerate(NAMES):
        save(rust_scene(seed, (60, 80))[0], tmp_path / "photos" / name)
    return tmp_path / "photos"


@pytest.fixture
def out(photos, tmp_path):
    """A finished batch."""
    extras = ["coco-components", "report"]
    chromaseg.segment_files(photos, tmp_path / "out", COLOR, extras=extras, category="rust")
    return tmp_path / "out"


def paths(out):
    return [row["path"] for row in rows_of(out / "results.csv")]


def test_one_photo_again_leaves_the_batch_whole(photos, out):
    before = contents(out)
    assert chromaseg.segment_files(photos / "b/0.png", out, COLOR).reused == 1
    assert contents(out) == before
    chromaseg.segment_files(photos / "b/0.png", out, COLOR, within=(0, 0, 1, 1))
    changed = {name for name, content in contents(out).items() if content != before[name]}
    assert changed == {
        *("masks/b/0.png", "thumbnails/b/0.jpg", "tints/b/0.png"),
        *("results.csv", "coco.json", "report.html", "settings.json"),
    }
    assert paths(out) == NAMES
    coco = json.loads((out / "coco.json").read_text())
    assert (len(coco["images"]), coco["categories"][0]["name"]) == (3, "rust")
    assert {one["image_id"] for one in coco["annotations"]} == {1, 2}
    (earlier,) = json.loads((out / "settings.json").read_text())["earlier"]
    assert (earlier["within"], earlier["paths"]) == (None, NAMES[:2])


def test_a_wider_search_or_a_new_name_lists_no_photo_twice(photos, tmp_path):
    chromaseg.segment_files(photos / "a", out := tmp_path / "out", COLOR)
    chromaseg.segment_files(photos, out, COLOR)
    assert paths(out) == sorted(contents(out / "masks")) == NAMES
    (photos / "b").rename(photos / "c")
    chromaseg.segment_files(photos, out, COLOR)
    assert paths(out) == sorted(contents(out / "masks")) == [*NAMES[:2], "c/0.png"]


def test_another_command_or_target_does_not_take_over_the_table(photos, out):
    before = contents(out)
    with pytest.raises(InputError, match=r"results\.csv is the output of chromaseg segment"):
        chromaseg.regions_files(photos, out)
    with pytest.raises(InputError, match=f"results for the target {COLOR}"):
        chromaseg.segment_files(photos / "b", out, "blue")
    assert contents(out) == before
    chromaseg.segment_files(photos / "b", out, "blue", force=True)
    assert paths(out) == ["b/0.png"]
    chromaseg.regions_files(photos, out, force=True)
    assert "palette" in rows_of(out / "results.csv")[0]


def test_a_second_card_at_the_same_path_replaces_nothing(photos, out, command):
    before = contents(out)
    for name in NAMES:
        (photos / name).unlink()
    save(painted(BLUE), photos / "a/0.png")
    status, _, errors = command("segment", photos, "-o", out, "-t", COLOR)
    assert (status, "earlier, different" in errors, "--force" in errors) == (1, True, True)
    assert contents(out) == before
    (photos / "a/0.png").rename(photos / "a/0.jpg")
    assert command("segment", photos, "-o", out, "-t", COLOR)[0] == 0
    assert paths(out) == ["a/0.jpg", *NAMES]
    assert (out / "masks/a/0.png").read_bytes() == before["masks/a/0.png"]


def test_force_replaces_a_file_of_the_users_but_never_an_input(photos, tmp_path):
    save(painted(BLUE), mine := tmp_path / "masks/a/0.png")
    with pytest.raises(InputError, match="among the outputs"):
        chromaseg.segment_files(tmp_path / "masks", tmp_path, COLOR, force=True)
    before = mine.read_bytes()
    assert not chromaseg.segment_files(photos, tmp_path, COLOR, force=True).edited
    assert mine.read_bytes() != before


def test_the_error_of_a_file_that_is_gone_leaves_the_table(photos, out):
    (photos / "bad.jpg").write_text("no image")
    assert list(chromaseg.segment_files(photos, out, COLOR).errors) == ["bad.jpg"]
    (photos / "bad.jpg").unlink()
    chromaseg.segment_files(photos, out, COLOR)
    assert paths(out) == NAMES


def write_journal_as_0_3_0(photos, out):
    """In place of the present one, with the same rows and annotations."""
    with journal.open_journal(out) as present:
        records = {name: present.get("segment", name) for name in NAMES}
    (out / JOURNAL).unlink()
    digest = hashlib.sha256((out / "settings.json").read_bytes()).hexdigest()

    def stamp(name):
        status = (out / name).stat()
        return [status.st_size, status.st_mtime_ns, zlib.crc32((out / name).read_bytes())]

    entries = {name: stamp(name) for name in contents(out) if "/" not in name}
    for name, (_, _, row, files, annotations, _) in records.items():
        status = (path := photos / name).stat()
        source = f"{digest} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {path}"
        crowds = [{**one, "iscrowd": 1} for one in annotations]
        entries[f"segment {name}"] = [source, row, {x: stamp(x) for x in files}, crowds]
        entries |= {f"origin {file}": str(path) for file in files}
    (bad := photos / "bad.jpg").touch()
    row = {"path": bad.name, "status": "error", "error": "empty"}
    entries["segment bad.jpg"] = [f"{digest} 0 1 1 {bad}", row, {}, []]
    with closing(sqlite3.connect(out / JOURNAL)) as database, database:
        database.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE owned (name BLOB PRIMARY KEY);"
            "CREATE TABLE records (name BLOB PRIMARY KEY, record, checksum);"
        )
        database.executemany("INSERT INTO owned VALUES (?)", [[x.encode()] for x in contents(out)])
        for key, value in entries.items():
            text = json.dumps(value).encode()
            row = [key.encode(), text, zlib.crc32(text)]
            database.execute("INSERT INTO records VALUES (?, ?, ?)", row)


def test_a_folder_of_0_3_0_opens_whole(photos, out, tmp_path):
    before = contents(out)
    write_journal_as_0_3_0(photos, out)
    listed = [*NAMES, "bad.jpg"]
    assert find_images(tmp_path)[1] == [f"photos/{x}" for x in listed]
    (out / "masks/a/.killed.chromaseg-partial").touch()
    with pytest.raises(InputError, match="chromaseg segment"):
        chromaseg.regions_files(photos, out)
    summary = chromaseg.segment_files(photos / "b", out, COLOR)
    assert (summary.reused, summary.edited, paths(out)) == (1, [], listed)
    assert {x for x, content in contents(out).items() if content != before[x]} == {
        "results.csv",
        "report.html",
    }
    (out / "masks/a/1.png").write_text("mine")
    (kept,) = chromaseg.segment_files(photos, out, COLOR, sensitivity=0.6).edited
    assert kept.read_text() == "mine"


def test_a_file_system_without_locks_is_named_and_used(photos, tmp_path, monkeypatch):
    locked = journal._locked

    def refuse(uri):
        if "-none" in uri:
            return locked(uri)
        error = sqlite3.OperationalError("database is locked")
        error.sqlite_errorname = "SQLITE_BUSY"  # What SQLite makes of ENOLCK.
        raise error

    monkeypatch.setattr(journal, "_locked", refuse)
    for reused in (0, 3):
        with pytest.warns(UserWarning, match="without locks"):
            assert chromaseg.segment_files(photos, tmp_path / "out", COLOR).reused == reused


def test_inputs_on_two_drives_get_a_reason(photos, monkeypatch):
    monkeypatch.setattr(os.path, "commonpath", lambda _: ntpath.commonpath(["C:/a", "D:/b"]))
    with pytest.raises(InputError, match="several drives"):
        find_images([photos / "a", photos / "b"])
