import pytest
from playwright.sync_api import expect
from scenes import rust_scene, save

import chromaseg
from benchmarks.browser import CHROMIUM, blank_page
from chromaseg.io.report.page import Card, write_report

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on the PATH")


def test_a_mask_can_be_judged_offline_in_a_batch_of_any_size(tmp_path):
    odd = "<img src=x> #$%é.png"
    for seed, name in enumerate(["2.png", "10.png", odd]):
        save(rust_scene(seed)[0], tmp_path / "in" / name)
    (tmp_path / "in/broken.jpg").write_text("not an image")
    chromaseg.segment_files(tmp_path / "in", tmp_path, ["#a55023", "green"], extras=["report"])
    cards = (
        Card(f"{n}.jpg", None, [n / 1e5], 0.9, "", f"2024-05-{1 + n % 28:02}T12:00:00")
        for n in range(20_000)
    )
    write_report(tmp_path / "large.html", "</div>", {"rust": (255, 0, 200)}, cards)

    problems, requests = [], []
    with blank_page() as page:
        page.on("pageerror", problems.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.locator("h1")).to_have_text("Target: #a55023+green")
        expect(page.locator("#counts")).to_contain_text("4 photos · 3 done")
        expect(page.locator(".card.error")).to_contain_text("broken.jpgError: empty")
        page.select_option("#sort", "Name")
        expect(page.locator(".card")).to_contain_text(["broken.jpg", "2.png", "10.png", odd])
        page.click(".card >> nth=2")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#caption")).to_contain_text(odd)
        for name in ("#photo", "#tint"):
            expect(page.locator(name)).to_have_js_property("naturalWidth", 320)
        assert page.locator("#photo").bounding_box()["height"] > 600
        page.keyboard.press("t")
        expect(page.locator("#tint")).to_be_hidden()

        page.goto((tmp_path / "large.html").as_uri())
        expect(page.locator("h1")).to_have_text("Target: </div>")
        expect(page.locator("#chart-title")).to_contain_text("over time, in 20,000")
        page.select_option("#sort", "Most cover")
        page.click("#next-page")
        expect(page.locator(".card").first).to_contain_text("19879.jpg")
        page.fill("#filter", "12345")
        expect(page.locator(".card")).to_have_count(1)
        page.click("#plot")
        expect(page.locator("#caption")).to_contain_text("12345.jpg")
    assert problems == []
    assert all(url.startswith("file:") for url in requests)
