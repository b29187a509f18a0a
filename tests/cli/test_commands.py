import io
import sys

import pytest
from scenes import rust_scene, save

import chromaseg


@pytest.fixture
def photos(tmp_path):
    return [save(rust_scene(seed, (60, 80))[0], tmp_path / f"{seed}.jpg") for seed in range(2)]


def test_explain_replaces_only_its_own_picture_of_the_same_image(photos, tmp_path, command):
    first, second = photos
    before = second.read_bytes()
    status, _, errors = command("explain", first, "-o", second)
    assert (status, "--force" in errors, second.read_bytes()) == (1, True, before)
    assert command("explain", second, "-o", second, "--force")[0] == 1
    words = ("-o", tmp_path / "why.png")
    assert [command("explain", x, *words)[0] for x in (first, first, second)] == [0, 0, 1]
    assert command("explain", second, *words, "--force")[0] == 0
    assert not (tmp_path / "edited").exists()


def test_teaching_again_keeps_the_earlier_file(photos, tmp_path, command, monkeypatch, rust):
    monkeypatch.setattr(chromaseg, "teach", lambda *_, **__: rust, raising=False)
    path = tmp_path / "a.target"
    for number in (1, 2):
        path.write_text(f"target {number}")
        status, _, errors = command("teach", *photos, "-o", path)
        assert (status, f"a.{number}.target" in errors) == (0, True)
        assert (tmp_path / f"a.{number}.target").read_text() == f"target {number}"
    command("teach", *photos, "-o", path)
    assert chromaseg.Target.load(path).name == "rust"
    path.write_text("unwanted")
    command("teach", *photos, "-o", path, "--force")
    assert len(list(tmp_path.glob("*.target"))) == 3


@pytest.mark.parametrize("name", ["segment", "video", "explain"])
def test_a_repeated_target_gives_classes(photos, tmp_path, command, name):
    words = [name, photos[0].parent if name == "video" else photos[0], "-o", tmp_path / "a.png"]
    assert command(*words, "-t", "red", "-t", "blue")[0] == 0
    assert "two classes are named 'red'" in command(*words, "-t", "red", "-t", "red")[2]


def test_a_path_outside_the_consoles_code_page(photos, tmp_path, command, monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert command("segment", photos[0], "-o", tmp_path / "小麦", "-t", "red")[0] == 0
    console.flush()
    assert b"\\u5c0f" in console.buffer.getvalue()
