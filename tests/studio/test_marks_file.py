"""No mark is ever lost."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from scenes import BLUE, contents, painted, save
from studio.client import ON_RUST, ON_THE_REST, studio

from chromaseg.errors import InputError
from chromaseg.studio.marks_file import NAME

OLD_MARKS = Path(__file__).parents[1] / "stored/marks-0.3.0.json"  # As that release wrote them.


def kinds(client, name):
    return [mark["kind"] for mark in client.marks(name)]


def test_marks_follow_a_photos_content(folder):
    with studio(folder) as client:
        client.mark("a.png", ON_RUST)
        key = client.state()["project"]
    (folder / "inner").mkdir()
    (folder / "a.png").rename(folder / "inner/z.png")
    save(painted(BLUE), folder / "a.png")
    with studio(folder := folder.rename(folder.with_name("moved"))) as client:
        assert (kinds(client, "inner/z.png"), kinds(client, "a.png")) == (["target"], [])
        assert client.state()["project"] == key
        photo = client.id_of("inner/z.png")
        (folder / "inner/z.png").rename(folder.parent / "z.png")
        assert "no longer in the folder" in client.get(f"photos/{photo}/image").text
        client.edit("mark", photo=photo, **ON_THE_REST)
        assert client.get("photos").json()["absent"] == 1
        (folder.parent / "z.png").rename(folder / "back.png")
        assert kinds(client, "back.png") == ["target", "background"]


def test_an_operation_counts_once_and_only_for_its_project(folder):
    for _ in range(2):
        with studio(folder) as client:
            client.mark("a.png", ON_RUST, id="one")
            client.mark("a.png", ON_RUST, id="one")
            assert kinds(client, "a.png") == ["target"]
            edit = {"type": "settings", "id": "two"}
            assert client.post("operations?project=other", json=edit).status_code == 409


def test_two_studios_on_one_folder_keep_each_others_marks(folder):
    with studio(folder) as first, studio(folder) as second:
        first.mark("a.png", ON_RUST)
        second.mark("a.png", ON_THE_REST)
        assert kinds(first, "a.png") == kinds(second, "a.png") == ["target", "background"]


def test_a_torn_line_or_a_deleted_file_costs_no_other_mark(folder):
    with studio(folder) as client:
        client.mark("a.png", ON_RUST)
        (folder / NAME).unlink()
        client.mark("a.png", ON_THE_REST)
    with (folder / NAME).open("a") as file:
        file.write('{"kind":"targ')
    with studio(folder) as client:
        client.mark("a.png", ON_RUST)
    with studio(folder) as client:
        assert kinds(client, "a.png") == ["target", "background", "target"]
        assert "damaged" in client.state()["notices"][0]


def test_a_newer_file_is_left_alone(folder):
    (folder / NAME).write_text('{"type": "header", "id": "a", "version": 3}\n')
    with pytest.raises(InputError, match="newer"), studio(folder):
        pass


def test_a_read_only_folders_marks_wait_elsewhere(folder, monkeypatch):
    with studio(folder) as client:
        client.mark("a.png", ON_RUST)
    before = contents(folder)
    with monkeypatch.context() as patch:  # Permissions do not bind root.
        patch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
        with studio(folder) as client:
            client.mark("a.png", ON_THE_REST)
            assert "read-only" in client.state()["notices"][0]
    assert contents(folder) == before
    with studio(folder) as client:
        client.mark("b.png", ON_RUST)
    shutil.rmtree(folder.parent / "home")
    with studio(folder) as client:
        assert kinds(client, "a.png") == ["target", "background"]


def test_the_marks_of_the_last_release_are_taken_over_whole_and_once(folder, rust):
    old = json.loads(OLD_MARKS.read_bytes())
    digest = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    (home := folder.parent / "home").mkdir()
    shutil.copy(OLD_MARKS, home / f"{digest}.json")
    rust.save(folder / "rust.target")
    (folder / "mine.target").write_bytes(b"saved by the studio")

    def drawn(client, name):
        return [{x: mark[x] for x in ("kind", "points", "radius")} for mark in client.marks(name)]

    with studio(folder) as client:
        state = client.state()
        assert {key: state[key] for key in old["settings"]} == old["settings"]
        assert "gone.png" in state["notices"][0]
        for name in ("a.png", "b.png"):
            assert drawn(client, name) == old["marks"][name]
            assert client.photos()[name]["status"] == "marked"
        for mark in client.marks("a.png") + client.marks("b.png"):
            client.edit("switch", mark=mark["id"], undone=True)
        assert client.post("target", json={"name": "mine"}).status_code == 200
    save(painted(BLUE), folder / "gone.png")
    save(painted(150), folder / "b.png")
    with studio(folder) as client:
        assert drawn(client, "a.png") == drawn(client, "b.png") == []
        assert drawn(client, "gone.png") == old["marks"]["gone.png"]
    assert (home / f"{digest}.json").read_bytes() == OLD_MARKS.read_bytes()
