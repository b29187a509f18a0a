import io
import mimetypes
import shlex
import socket
import zipfile
from contextlib import closing, contextmanager

import pytest
from fastapi.testclient import TestClient
from numpy.testing import assert_array_equal
from scenes import BLUE, RUST, contents, disc, f1, painted, read, rust_scene, save

from chromaseg.studio import server
from chromaseg.studio.session import Session

LEFT, RIGHT = disc(90, 120, 50), disc(230, 120, 50)
ON_RUST = {"kind": "target", "points": [[0.2, 0.5], [0.35, 0.5]], "radius": 0.02}
ON_THE_REST = {
    "kind": "background",
    "points": [[0.05, 0.1], [0.7, 0.1], [0.7, 0.5]],
    "radius": 0.02,
}


@pytest.fixture
def folder(tmp_path):
    save(painted(150, (LEFT, RUST), (RIGHT, BLUE), noise=4), tmp_path / "photos/a.png")
    save(rust_scene(3)[0], tmp_path / "photos/b.png")
    return tmp_path / "photos"


@contextmanager
def studio(folder):
    with closing(Session(folder, folder.parent / "home")) as session:
        yield TestClient(server.make_app(session, 8765), base_url="http://127.0.0.1:8765/api")


def exported(client):
    archive = zipfile.ZipFile(io.BytesIO(client.post("export").content))
    assert archive.read("results.csv").count(b",ok,") == 2
    return [read(archive.open(f"masks/{name}.png")) > 0 for name in "ab"]


def coverage(client, number=0):
    return float(client.get(f"photos/{number}/layer").headers["X-Coverage"])


def test_strokes_teach_win_and_survive_a_restart(folder, tmp_path, command):
    before = contents(folder)
    with studio(folder) as client:
        assert coverage(client) == 0
        for mark in (ON_RUST, ON_THE_REST):
            client.post("photos/0/marks", json=mark)
            assert coverage(client) == pytest.approx(LEFT.mean(), abs=0.01)
        client.post(
            "photos/0/marks", json={"kind": "background", "points": [[0.28, 0.62]], "radius": 0.006}
        )
        client.put("settings", json={"sensitivity": 0.6})
        masks = exported(client)
    assert not masks[0][149, 90]
    assert f1(masks[0], LEFT) > 0.9
    assert contents(folder) == before

    with studio(folder) as client:
        assert len(client.get("photos/0/marks").json()) == 3
        assert_array_equal(exported(client), masks)
        words = shlex.split(client.post("target", json={"name": "my rust"}).json()["command"])
        assert command(*words[1:], "-o", tmp_path / "out")[0] == 0
        assert_array_equal(read(tmp_path / "out/masks/b.png") > 0, masks[1])
        assert coverage(client, 1) == masks[1].mean()


@pytest.mark.parametrize(
    "mark",
    [
        {"kind": "click", "points": [[0.28, 0.5]]},
        {"kind": "box", "points": [[0.47, 0.75], [0.1, 0.25]]},
    ],
)
def test_a_selection_gives_a_first_mask_and_undo_takes_it_back(folder, mark):
    with studio(folder) as client:
        assert client.post("photos/0/marks", json=mark).json()["marked"] == [0]
        assert coverage(client) == pytest.approx(LEFT.mean(), abs=0.01)
        for view in ("cutout", "probability", "regions"):
            assert read(io.BytesIO(client.get(f"photos/0/layer?view={view}").content)).std() > 0
        assert client.delete("photos/0/marks").json()["marked"] == []
        assert coverage(client) == 0


def test_a_saved_target_is_a_start_and_is_not_overwritten(folder, rust):
    rust.save(folder / "rust.target")
    with studio(folder) as client:
        client.put("settings", json={"start": "rust.target"})
        assert coverage(client) == pytest.approx(LEFT.mean(), abs=0.01)
        assert "already exists" in client.post("target", json={"name": "rust"}).json()["detail"]


def test_a_target_file_is_replaced_only_while_it_is_the_studios(folder, rust):
    with studio(folder) as client:
        client.put("settings", json={"start": "skin"})
        for _ in range(2):
            assert client.post("target", json={"name": "a"}).status_code == 200
        rust.save(folder / "a.target")
        assert "already exists" in client.post("target", json={"name": "a"}).json()["detail"]


def test_a_second_studio_does_not_erase_the_marks_of_the_first(folder):
    with studio(folder) as first, studio(folder) as second:
        first.post("photos/0/marks", json=ON_RUST)
        assert "another studio" in second.post("photos/1/marks", json=ON_RUST).json()["detail"]
    with studio(folder) as client:
        assert client.get("state").json()["marked"] == [0]


def test_a_run_of_background_strokes_keeps_the_target(folder):
    for name in "cde":
        save(painted(150, noise=4), folder / f"{name}.png")
    with studio(folder) as client:
        client.post("photos/0/marks", json=ON_RUST)
        for number in (2, 3, 4):
            assert not client.post(f"photos/{number}/marks", json=ON_THE_REST).json()["hint"]


def test_only_its_own_page_is_answered(folder):
    with studio(folder) as client:
        assert client.get("state", headers={"Origin": "http://127.0.0.1:8765"}).status_code == 200
        for header in (
            {"Host": "other.test:8765"},
            {"Origin": "http://other.test"},
            {"Origin": "null"},
        ):
            assert client.get("state", headers=header).status_code == 403


def test_nothing_outside_the_folder_is_read_or_written(folder, tmp_path, rust):
    outside = save(painted(BLUE), tmp_path / "private.png")
    rust.save(tmp_path / "private.target")
    (folder / "link.png").symlink_to(outside)
    with studio(folder) as client:
        assert client.get("photos").json()["names"] == ["a.png", "b.png"]
        assert client.get("photos/2/photo").status_code == 404
        assert client.put("settings", json={"start": "../private.target"}).status_code == 400
        assert client.post("target", json={"name": "../out"}).status_code == 422
        names = client.post("photos?name=../a.png", content=outside.read_bytes()).json()["names"]
    assert names == ["a.png", "b.png", "a-2.png"]
    assert not (tmp_path / "a.png").exists()


def test_bad_and_large_uploads_are_refused(folder, monkeypatch):
    monkeypatch.setattr(server, "MAX_UPLOAD_BYTES", 100)
    with studio(folder) as client:
        assert (
            "c.jpg: empty, or not an image"
            in client.post("photos?name=c.jpg", content=b"junk").json()["detail"]
        )
        assert client.post("photos?name=c.jpg", content=bytes(101)).status_code == 413
        assert client.post("photos?name=c.jpg", content=iter([bytes(101)])).status_code == 411
    assert set(contents(folder)) == {"a.png", "b.png"}


def test_a_taken_port_gets_a_reason(folder, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, errors = command(
            "studio", folder, "--port", taken.getsockname()[1], "--no-browser"
        )
    assert (status, "--port" in errors) == (1, True)


def test_scripts_are_served_as_scripts_whatever_the_registry_says(folder):
    mimetypes.add_type("text/plain", ".js")
    with studio(folder) as client:
        kind = client.get("http://127.0.0.1:8765/app.js").headers["Content-Type"]
    assert kind.startswith("text/javascript")
