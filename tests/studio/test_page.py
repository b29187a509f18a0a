"""The page, in a browser."""

import json
import random
import shlex
import socket
import threading
import zipfile
from contextlib import closing

import numpy as np
import pytest
import uvicorn
from playwright.sync_api import expect
from scenes import BLUE, disc, f1, painted, read, rust_scene, save

from benchmarks.browser import (
    CHROMIUM,
    blank_page,
    drag,
    open_browser,
    place_of,
    studio_address,
)
from chromaseg.studio import trainer
from chromaseg.studio.server import make_app
from chromaseg.studio.session import Session

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on the PATH")
ASPECT = 4 / 3


class Server:
    """In this process, where a restart is quick."""

    def __init__(self, folder):
        self.folder, self.port, self.thread = folder, 0, None

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}/"
        self.session = Session(self.folder, self.folder.parent / "home")
        self.app = uvicorn.Server(
            uvicorn.Config(make_app(self.session, self.port), log_config=None)
        )
        self.thread = threading.Thread(target=self.app.run, args=[[listener]])
        self.thread.start()

    def close(self):
        if self.thread:
            self.app.should_exit = True
            self.thread = self.thread.join()
            self.session.close()

    def marks(self, name):
        return self.session.project().marks_on(self.session.images.ids[name]).drawn


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def page(browser):
    problems = []
    with blank_page(browser) as page:
        page.context.on("weberror", lambda event: problems.append(event.error))
        yield page
    assert not problems


@pytest.fixture
def server(folder, monkeypatch):
    monkeypatch.setattr(trainer, "_PAUSE_SECONDS", 600)  # These tests need no full fit.
    with closing(Server(folder)) as server:
        yield server


def visit(page, server):
    if not server.thread:
        server.start()
    page.goto(server.address)
    settle(page)


def settle(page):
    expect(page.locator("#stage[data-revision]")).to_be_visible()
    expect(page.locator("[data-activity=idle], [data-activity=learning]")).to_be_visible()


def stage(page, expression):
    return page.evaluate(f"async () => (await import('/app.js')).stage.{expression}")


def test_from_dropped_photos_to_a_target_that_the_command_runs(page, folder, tmp_path, command):
    files = [(folder / "a.png").rename(tmp_path / "<i>a.png")]
    files.append((folder / "b.png").rename(tmp_path / "b.png"))
    requests = []
    with studio_address(folder, tmp_path / "home") as address:
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        expect(page.locator("#welcome")).to_be_visible()
        page.set_input_files("#photo-picker", files)
        expect(page.locator("#filmstrip span")).to_have_text(["<i>a.png", "b.png"])
        expect(page.locator("#coverage")).to_have_text("0.0%")

        drag(page, "n", ASPECT, (0.05, 0.12), (0.7, 0.12), (0.7, 0.5))
        drag(page, "b", ASPECT, (0.2, 0.5), (0.35, 0.5))
        expect(page.locator("#coverage")).to_contain_text("10.")
        page.reload()
        expect(page.locator("#coverage")).to_contain_text("10.")
        page.click("#next")
        expect(page.locator("#title")).to_have_text("photos / b.png")
        page.fill("#name", "grün.target")
        page.press("#name", "Enter")
        expect(page.locator("#caption")).to_contain_text("Saved grün.target.")
        words = shlex.split(page.locator("#command").text_content())
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#place")).to_have_text("1 of 2")

    assert command(*words[1:], "-o", tmp_path / "out")[0] == 0
    assert f1(read(tmp_path / "out/masks/b.png") > 0, rust_scene(3)[1]) > 0.95
    assert all(url.startswith(address) for url in requests)


def test_a_dropped_folder_keeps_its_subfolders_and_each_bad_file_is_named(page, server, tmp_path):
    for seed, name in enumerate(("c.png", "inner/d.JPG", ".hidden.png")):
        save(painted(BLUE, seed=seed), tmp_path / "dropped" / name)
    for name in ("notes.txt", "bad1.png", "bad2.png"):
        (tmp_path / "dropped" / name).write_text(name)
    visit(page, server)
    protocol = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path / "dropped")], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        protocol.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 400, "data": data})
    names = ["a.png", "b.png", "dropped/c.png", "dropped/inner/d.JPG"]
    expect(page.locator("#filmstrip span")).to_have_text(names)
    expect(page.locator("#messages .error")).to_have_count(2)


def test_classes_are_added_named_brushed_and_deleted(page, server):
    visit(page, server)
    page.click("#add-class")
    page.keyboard.type("<b>sky\n")
    drag(page, "bq", ASPECT, (0.2, 0.5), (0.35, 0.5))
    drag(page, "w", ASPECT, (0.65, 0.5), (0.8, 0.5))
    drag(page, "n", ASPECT, (0.05, 0.12), (0.7, 0.12))
    assert [mark["kind"] for mark in stage(page, "marks")] == ["target", "target", "background"]
    rows = page.locator("#classes li")
    for row in rows.all():
        expect(row.locator("output")).to_contain_text("10.")
    rows.last.locator("[type=color]").fill("#123456")
    rows.last.locator(".delete").click()
    expect(rows).to_have_count(1)
    page.get_by_role("alert").get_by_text("Undo").click()
    settle(page)
    added = server.session.project().classes[1]
    assert (added.name, added.color) == ("<b>sky", "#123456")
    assert len(server.marks("a.png")) == 3


def test_review_from_the_eyedropper_to_an_export(page, server, folder):
    for index, color in enumerate([(75, 100, 160), (100, 115, 160)]):
        save(painted(150, (disc(90, 90, 40), color), noise=6), folder / f"c{index}.png")
    (folder / "d.png").write_bytes(b"junk")
    visit(page, server)
    drag(page, "c", ASPECT, (0.72, 0.5))
    expect(page.locator("#coverage")).to_contain_text("10.")
    expect(page.locator("#rated")).to_contain_text("5 rated")
    page.check("#sort")
    *labels, last = page.locator("#filmstrip b").all_text_contents()
    assert (labels, last) == (sorted(labels), "unreadable")
    order = page.locator("#filmstrip span").all_text_contents()
    for name in [x for x in order if x not in ("a.png", "d.png")]:
        page.keyboard.press("x")
        expect(page.locator("#title")).to_have_text(f"photos / {name}")
        expect(page.locator("#confidence")).to_have_text(labels[order.index(name)])

    page.click("summary")
    page.get_by_label("objects", exact=True).check()
    with page.expect_download() as download:
        page.click("#export")
    assert "objects.csv" in zipfile.ZipFile(download.value.path()).namelist()
    expect(page.locator("#messages")).to_contain_text("Exported 4 photos; 1 failed")

    page.click("[title='d.png']")
    expect(page.locator("#trouble")).to_contain_text("d.png: empty, or not an image")
    page.click("[title='a.png']")
    settle(page)
    page.keyboard.press("a")
    expect(page.locator("[title='a.png']")).to_have_attribute("data-status", "accepted")


def test_gestures_that_mean_nothing_leave_no_mark(page, server):
    visit(page, server)
    drag(page, "s", ASPECT, (-0.05, 0.3), (-0.03, 0.32))
    drag(page, "e", ASPECT, (0.3, 0.3), (0.4, 0.4))
    expect(page.locator("#messages")).to_contain_text("no mark there")
    drag(page, "n", ASPECT, (0.3, 0.3))
    for keys, count in (("Control+Shift+Z", 1), ("Control+z", 0), ("Control+Shift+Z", 1)):
        page.keyboard.press(keys)
        settle(page)
        assert len(server.marks("a.png")) == len(stage(page, "marks")) == count


def test_an_erased_box_is_gone_until_the_eraser_is_undone(page, server):
    visit(page, server)
    drag(page, "s", ASPECT, (0.1, 0.25), (0.47, 0.75))
    expect(page.locator("#coverage")).to_contain_text("10.")
    drag(page, "e", ASPECT, (0.1, 0.5))
    expect(page.locator("#coverage")).to_have_text("0.0%")
    page.keyboard.press("z")
    expect(page.locator("#coverage")).to_contain_text("10.")


def test_a_pinch_zooms_and_does_not_paint(page, server):
    visit(page, server)
    page.keyboard.press("b")
    width, (x, y) = stage(page, "view.width"), place_of(page, ASPECT, 0.5, 0.5)
    protocol = page.context.new_cdp_session(page)
    for kind, places in (("Start", [-40]), ("Start", [-40, 40]), ("Move", [-80, 80]), ("End", [])):
        points = [{"x": x + dx, "y": y, "id": index} for index, dx in enumerate(places)]
        protocol.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    assert (stage(page, "view.width"), stage(page, "marks")) == (pytest.approx(2 * width), [])


def test_the_view_keeps_its_photo_zoom_and_keys_and_fits_a_tablet(page, server, folder):
    save(np.full((1500, 2000, 3), 150, np.uint8), folder / "b.png")
    visit(page, server)
    page.click("#brush")
    page.wait_for_function("() => document.activeElement === document.body")
    page.keyboard.press("ArrowRight")
    page.reload()
    expect(page.locator("#place")).to_have_text("2 of 2")
    settle(page)
    for _ in range(5):
        page.keyboard.press("+")
    width = stage(page, "view.width")
    page.set_viewport_size({"width": 768, "height": 1024})
    while not (box := stage(page, "detail?.box")):
        page.wait_for_timeout(50)
    assert stage(page, "detail.photo.width") <= box[2] - box[0] < 2000
    assert stage(page, "view.width") == width
    controls = page.locator("button:visible, input:visible, select:visible")
    rights = controls.evaluate_all("all => all.map((x) => x.getBoundingClientRect().right)")
    assert max(rights) <= 768


def test_a_stroke_in_an_open_tab_stays_with_its_photo(page, server, folder):
    visit(page, server)
    server.close()
    drag(page, "n", ASPECT, (0.3, 0.3))
    expect(page.locator("#activity")).to_contain_text("keeps 1 change")
    (folder / "a.png").rename(folder / "z.png")
    save(painted(BLUE), folder / "a.png")
    server.start()
    expect(page.locator("#title")).to_have_text("photos / z.png")
    page.mouse.down()
    page.keyboard.press("ArrowLeft")
    page.mouse.up()
    settle(page)
    assert [len(server.marks(name)) for name in ("a.png", "b.png", "z.png")] == [0, 0, 2]


def test_page_and_server_agree_after_a_random_sequence(page, server):
    """A stroke is known by its place. A tab undoes and redoes its own, on its open photo."""
    rng, names, tabs = random.Random(0), ["a.png", "b.png"], [page, page.context.new_page()]
    places = iter(np.linspace(0.1, 0.9, 30).round(2).tolist())
    shown = dict.fromkeys(tabs, "a.png")
    done, undone = ({(tab, name): [] for tab in tabs for name in names} for _ in range(2))
    for tab in tabs:
        visit(tab, server)
    steps = ["stroke"] * 14 + ["undo"] * 8 + ["redo", "turn"] * 4 + ["reload", "stop"] * 3
    rng.shuffle(steps)
    for step in steps:
        tab = rng.choice(tabs)
        tab.bring_to_front()
        own, taken = done[tab, shown[tab]], undone[tab, shown[tab]]
        if step == "stroke":
            own.append(next(places))
            taken.clear()
            drag(tab, rng.choice("nnnb"), ASPECT, (own[-1], 0.4), (own[-1], 0.6))
        elif step == "undo" and own:
            taken.append(own.pop())
            tab.keyboard.press("z")
        elif step == "redo" and taken:
            own.append(taken.pop())
            tab.keyboard.press("y")
        elif step == "stop":
            server.close()
        elif step in ("turn", "reload"):
            if step == "turn":
                tab.keyboard.press("ArrowRight" if shown[tab] == "a.png" else "ArrowLeft")
                shown[tab] = names[shown[tab] == "a.png"]
                if not server.thread:
                    server.start()
                settle(tab)
            else:
                tab.goto("about:blank")
                visit(tab, server)

    if not server.thread:
        server.start()
    for tab in tabs:
        settle(tab)
    for name in names:
        stored = sorted(round(mark.points[0][0], 2) for mark in server.marks(name))
        assert stored == sorted(done[tabs[0], name] + done[tabs[1], name])
    for tab in tabs:
        revision = server.session.trainer.revision
        expect(tab.locator("#stage")).to_have_attribute("data-revision", revision)
        assert stage(tab, "marks.map((x) => x.id)") == [x.id for x in server.marks(shown[tab])]
        assert json.loads(tab.evaluate("JSON.stringify(localStorage)")) == {}
