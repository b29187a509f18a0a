"""The server's guards, and uploads."""

import mimetypes
import socket

from scenes import BLUE, contents, painted, save
from studio.client import ON_RUST, studio

from chromaseg.io.encoding import encode
from chromaseg.studio import server
from chromaseg.studio.marks_file import NAME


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
    outside = save(painted(BLUE), tmp_path / "private/photo.png")
    rust.save(tmp_path / "private/my.target")
    before = contents(outside.parent)
    (folder / "link.png").symlink_to(outside)
    (folder / "linked").symlink_to(outside.parent)
    (folder / NAME).symlink_to(outside)
    with studio(folder) as client:
        assert list(client.photos()) == ["a.png", "b.png"]
        assert client.get("photos/link.png/image").status_code == 400
        for start in (
            "../private/my.target",
            "linked/my.target",
            str(outside.parent / "my.target"),
        ):
            assert "no target" in client.attempt("start", name=start).text
        assert "cannot hold" in client.post("target", json={"name": "a/../../out"}).text
        assert "outside" in client.post("photos?name=linked/c.png", content=b"").text
        client.post("photos?name=../a.png", content=outside.read_bytes())
        assert list(client.photos()) == ["a-2.png", "a.png", "b.png"]
        client.mark("a.png", ON_RUST)
    assert not (tmp_path / "a.png").exists()
    assert contents(outside.parent) == before


def test_an_upload_keeps_its_subfolder_and_is_added_once(folder):
    with studio(folder) as client:
        photo = encode(painted(BLUE))
        assert client.post("photos?name=day/1/c.png", content=photo).status_code == 204
        assert "as day/1/c.png" in client.post("photos?name=d.png", content=photo).text
        assert list(client.photos()) == ["a.png", "b.png", "day/1/c.png"]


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
