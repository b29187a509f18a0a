"""Usage: python -m benchmarks.figures. Redraws the pictures in docs/ from public-domain photos."""

import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect
from skimage import data

import chromaseg
from benchmarks.browser import blank_page, drag, studio_address
from benchmarks.peers import hsv_and_ycrcb_box
from benchmarks.protocol import LIGHTS, relight
from chromaseg.drawing.canvas import MUTED, Canvas
from chromaseg.drawing.overlays import cutout
from chromaseg.imaging.geometry import Box
from chromaseg.io.encoding import save_image

DOCS = Path(__file__).parents[1] / "docs"


def four_lights() -> None:
    canvas = Canvas(width=1412, height=262)
    for column, (name, gains) in enumerate(LIGHTS.items()):
        rgb, left = relight(data.astronaut(), gains), 12 + 350 * column
        canvas.picture(Box(left, 12, left + 222, 234), rgb)
        canvas.text(left + 111, 248, f"{name} light", 15, anchor="mm")
        masks = {"chromaseg": chromaseg.segment(rgb).mask, "fixed box": hsv_and_ycrcb_box(rgb)}
        for row, (label, mask) in enumerate(masks.items()):
            top = 12 + 124 * row
            canvas.picture(
                Box(left + 228, top, left + 326, top + 98), cutout(rgb, mask)[..., [3, 3, 3]]
            )
            canvas.text(left + 277, top + 111, label, 14, MUTED, "mm")
    canvas.finish().save(DOCS / "four-lights.jpg", quality=90)


def studio() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "photos")
        for sample in ("astronaut", "hubble_deep_field", "rocket"):
            save_image(getattr(data, sample)(), folder / f"{sample}.jpg")
        with studio_address(folder, Path(name)) as address, blank_page() as page:
            page.goto(address)
            page.wait_for_selector("#stage[data-revision]")
            page.fill("#classes [type=text]", "suit")
            page.click("#add-class")
            page.keyboard.type("skin\n")
            drag(page, "n", 1, (0.06, 0.68), (0.04, 0.45), (0.14, 0.3), (0.3, 0.12), (0.45, 0.08))
            drag(page, "n", 1, (0.82, 0.1), (0.8, 0.45), (0.85, 0.85))
            drag(page, "n", 1, (0.32, 0.44), (0.44, 0.54), (0.54, 0.52))
            drag(page, "bq", 1, (0.22, 0.52), (0.16, 0.7), (0.22, 0.86), (0.4, 0.84), (0.43, 0.66))
            drag(page, "bw", 1, (0.4, 0.17), (0.47, 0.17), (0.48, 0.26))
            expect(page.locator("#status")).to_contain_text("Learning")
            expect(page.locator("#status")).to_contain_text("Brush where")
            expect(page.locator("#rated")).to_contain_text("3 rated")
            page.mouse.move(0, 0)
            time.sleep(2)
            page.screenshot(path=DOCS / "studio.jpg", quality=88)


if __name__ == "__main__":
    four_lights()
    studio()
