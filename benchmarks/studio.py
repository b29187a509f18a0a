"""The studio: what a few strokes teach, and how soon the page answers."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import expect
from scipy.ndimage import distance_transform_edt

import chromaseg
from benchmarks.browser import blank_page, drag, studio_address
from benchmarks.protocol import resized, table
from benchmarks.teaching import f1, read_classes, taught
from chromaseg.arrays import NO_CLASS
from chromaseg.io.encoding import save_image
from chromaseg.io.images import load_image
from chromaseg.studio.marks import FIRST_CLASS
from chromaseg.studio.operations import AddMark, EditClass
from chromaseg.studio.session import Session

_RADIUS = 0.012  # Of a stroke, as a share of the width.
_SIZES = {"VGA": (640, 480), "12 MP": (4000, 3000)}


def run(data: Path) -> None:
    rows = (_brushed(data / name) for name in ("targets/cauliflower", "classes/coffee"))
    table("Taught from five photos: F1", ["", "Scripted strokes", "Full masks"], rows)
    photo = load_image(data / "large/pexels-fauxels-3184398.jpg").rgb
    columns = ["", "First of 1,000 photos", "Stroke: median", "Stroke: longest"]
    table("In Chromium, with four classes: ms", columns, (_waits(photo, name) for name in _SIZES))


def scripted_strokes(truth: np.ndarray) -> Iterator[tuple[int, list[tuple[float, float]], float]]:
    """The longest level stroke that fits in each class, and two in the background: one above the
    classes' middle and one below. Each is a class, its two ends and its radius."""
    height, width = truth.shape
    is_class = (truth > 0) & (truth != NO_CLASS)
    middle = int(np.nonzero(is_class)[0].mean())
    wanted = [(index, range(height)) for index in np.unique(truth[is_class]).tolist()]
    wanted += [(0, range(middle // 4, middle)), (0, range(middle, (3 * height + middle) // 4))]
    for index, rows in wanted:
        depth = distance_transform_edt(truth == index)
        radius = min(_RADIUS * width, depth[rows].max() / 2)
        runs = [(y, run) for y in rows for run in _runs(depth[y] > radius)]
        if runs:
            y, run = max(runs, key=lambda x: (np.ptp(x[1]), -abs(x[0] - np.mean(rows))))
            yield index, [(x / width, y / height) for x in run], radius / width


def _runs(row: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(row, prepend=False, append=False)).reshape(-1, 2)


def _brushed(folder: Path) -> list:
    examples, photos = read_classes(folder / "teach"), read_classes(folder / "val")
    with tempfile.TemporaryDirectory() as name:
        for number, (rgb, _) in enumerate(examples):
            save_image(rgb, Path(name, f"{number}.png"))
        with closing(Session(Path(name), Path(name))) as session:
            for number, (_, truth) in enumerate(examples):
                photo = session.images.id_of(f"{number}.png")
                for step, (index, points, radius) in enumerate(scripted_strokes(truth)):
                    class_id = f"class{index}" if index > 1 else FIRST_CLASS
                    session.apply(EditClass(id=class_id, class_id=class_id))
                    kind = "target" if index else "background"
                    mark = {"kind": kind, "points": points, "radius": radius, "class_id": class_id}
                    session.apply(AddMark(id=f"{number}-{step}", photo=photo, **mark))
            session.images.scan()
            session.project()
            target = session.trainer.settled_model().target
    brushed = f1(lambda rgb: chromaseg.segment(rgb, target).labels, photos)
    return [folder.name, brushed, f1(taught(folder), photos)]


def _waits(photo: np.ndarray, size: str) -> list:
    with tempfile.TemporaryDirectory() as name, blank_page() as page:
        folder = Path(name, "photos")
        save_image(resized(photo, *_SIZES[size]), folder / "a.jpg")
        for index in range(999):
            os.link(folder / "a.jpg", folder / f"b{index}.jpg")
        start = time.perf_counter()
        with studio_address(folder, Path(name)) as address:
            page.goto(address)
            page.evaluate(_FIRST_MASK)
            first = 1000 * (time.perf_counter() - start)
            expect(page.locator("#filmstrip button")).to_have_count(1000)
            for _ in range(3):
                page.click("#add-class")
                page.keyboard.press("Enter")
            page.evaluate(_STOPWATCH)
            waits = []
            for index in range(15):
                time.sleep(0.2 if index % 2 else 1.5)  # Before and during the full teaching.
                x, y = 0.1 + 0.2 * (index % 5), 0.2 + 0.25 * (index // 5)
                drag(page, ("bq", "bw", "br", "bt", "n")[index % 5], 4 / 3, (x, y), (x, y + 0.1))
                waits.append(page.evaluate("window.wait"))
    # After five strokes, every class has one.
    return [size, *(round(x) for x in (first, median(waits[5:]), max(waits[5:])))]


# Playwright's own waits poll, at intervals of up to half a second.
_FIRST_MASK = """async () => {
  while (!document.querySelector("#stage[data-revision]")) await new Promise(requestAnimationFrame);
}"""
_STOPWATCH = """() => {
  const stage = document.getElementById("stage");
  stage.addEventListener("pointerup", (event) => {
    window.wait = new Promise((resolve) => {
      new MutationObserver(() => resolve(performance.now() - event.timeStamp))
        .observe(stage, { attributeFilter: ["data-revision"] });
    });
  });
}"""
