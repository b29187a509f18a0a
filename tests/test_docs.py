"""Runs the manual's Python and console examples, and follows its links."""

import doctest
import json
import re
import shlex
from pathlib import Path

import pytest
import rasterio
from scenes import rust_scene, save

import chromaseg
from benchmarks.commands import write_h264

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(
        re.findall(r"```(python|console)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    )
]


@pytest.fixture(scope="module")
def desk(tmp_path_factory, astronaut, rust):
    """The files that the examples speak of."""
    folder = tmp_path_factory.mktemp("desk")
    save(astronaut, folder / "portrait.jpg")
    write_h264(folder / "clip.mp4", [astronaut.copy()] * 3)
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(0.01, 0, 5e5, 0, -0.01, 5e6)}
    with rasterio.open(
        folder / "field.tif", "w", "GTiff", 320, 240, 3, dtype="uint8", **place
    ) as file:
        file.write(rust_scene(0)[0].transpose(2, 0, 1))
    plot = [[5e5, 5e6], [5e5 + 2, 5e6], [5e5 + 2, 5e6 - 2], [5e5, 5e6]]
    (folder / "plots.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [plot]}))
    rust.save(folder / "rust.target")
    for seed in range(5):
        rgb, mask = rust_scene(seed)
        save(rgb, folder / f"examples/images/{seed}.jpg")
        save(mask, folder / f"examples/masks/{seed}.png")
        save(rust_scene(10 + seed)[0], folder / f"photos/{seed}.jpg")
    return folder


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_examples_run(desk, monkeypatch, command, language, code):
    monkeypatch.chdir(desk)
    if language == "python":
        exec(code, {})
    for line in re.findall(r"^\$ chromaseg (.*)", code, re.MULTILINE):
        status, _, errors = command(*shlex.split(line, comments=True))
        assert status == 0, errors


@pytest.mark.parametrize(
    "name", [name for name in chromaseg.__all__ if name.islower()] + ["Result", "Tracker"]
)
def test_docstring_examples_run(desk, monkeypatch, name):
    monkeypatch.chdir(desk)
    tests = doctest.DocTestFinder().find(getattr(chromaseg, name), globs={"chromaseg": chromaseg})
    outcomes = list(map(doctest.DocTestRunner().run, tests))
    assert sum(x.failed for x in outcomes) == 0 < sum(x.attempted for x in outcomes)


def test_the_demo_leaves_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec((ROOT / "examples/demo.py").read_text(), {})
    assert {path.name for path in tmp_path.glob("out/*")} == {"overlay.png", "explanation.png"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
