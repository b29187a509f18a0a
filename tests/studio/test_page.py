import shlex

import pytest
from playwright.sync_api import expect
from scenes import BLUE, RUST, disc, f1, painted, read, rust_scene, save

from benchmarks.browser import CHROMIUM, blank_page, drag, studio_address


@pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on the PATH")
def test_from_dropped_photos_to_a_target_that_the_command_runs(tmp_path, command):
    first = painted(
        150,
        (disc(90, 120, 50), RUST),
        (disc(230, 120, 50), BLUE),
        (disc(160, 30, 22), (70, 140, 70)),
        noise=4,
    )
    second, truth = rust_scene(3)
    files = [save(first, tmp_path / "<i>a.png"), save(second, tmp_path / "b.png")]
    (folder := tmp_path / "photos").mkdir()
    problems, requests = [], []
    with studio_address(folder, tmp_path / "home") as address, blank_page() as page:
        page.on("pageerror", problems.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        expect(page.locator("#welcome")).to_be_visible()
        page.set_input_files("#photo-picker", files)
        expect(page.locator("#filmstrip span")).to_have_text(["<i>a.png", "b.png"])
        expect(page.locator("#coverage")).to_have_text("0.0%")

        drag(page, "n", 4 / 3, (0.05, 0.12), (0.7, 0.12), (0.7, 0.5))
        drag(page, "b", 4 / 3, (0.2, 0.5), (0.35, 0.5))
        expect(page.locator("#coverage")).to_contain_text("10.")
        page.reload()
        expect(page.locator("#coverage")).to_contain_text("10.")
        page.click("#next")
        expect(page.locator("#title")).to_have_text("photos / b.png")
        page.click("#save")
        expect(page.locator("#saved")).to_be_visible()
        words = shlex.split(page.locator("#command").text_content())

    assert command(*words[1:], "-o", tmp_path / "out")[0] == 0
    assert f1(read(tmp_path / "out/masks/b.png") > 0, truth) > 0.95
    assert not problems
    assert all(url.startswith(address) for url in requests)


@pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on the PATH")
def test_a_dropped_folder_adds_its_photos(tmp_path):
    for name in ("a.png", "inner/b.JPG", ".hidden.png"):
        save(painted(BLUE), tmp_path / "dropped" / name)
    (tmp_path / "dropped/notes.txt").write_text("no photo")
    (folder := tmp_path / "photos").mkdir()
    with studio_address(folder, tmp_path / "home") as address, blank_page() as page:
        page.goto(address)
        expect(page.locator("#welcome")).to_be_visible()
        browser = page.context.new_cdp_session(page)
        data = {"items": [], "files": [str(tmp_path / "dropped")], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            browser.send(
                "Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 400, "data": data}
            )
        expect(page.locator("#filmstrip span")).to_have_text(["a.png", "b.JPG"])
