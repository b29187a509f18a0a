"""Runs the studio, and drives its page in headless Chromium."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

CHROMIUM = shutil.which("chromium")
PATIENCE = 90_000  # Milliseconds, enough for kernels to compile.


@contextmanager
def studio_address(folder: Path, home: Path) -> Iterator[str]:
    words = [sys.executable, "-m", "chromaseg", "studio", folder, "--port", "0", "--no-browser"]
    environment = os.environ | {"XDG_CONFIG_HOME": str(home)}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)


@contextmanager
def open_browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        expect.set_options(timeout=PATIENCE)
        with closing(playwright.chromium.launch(executable_path=CHROMIUM)) as browser:
            yield browser


@contextmanager
def blank_page(browser: Browser | None = None) -> Iterator[Page]:
    """In a new profile, with storage of its own."""
    with nullcontext(browser) if browser else open_browser() as browser:
        context = browser.new_context(viewport={"width": 1366, "height": 768})
        context.set_default_timeout(PATIENCE)
        with closing(context):
            yield context.new_page()


def place_of(page: Page, aspect: float, x: float, y: float) -> tuple[float, float]:
    """Where these shares of the fitted photo lie on the page."""
    stage = page.locator("#stage").bounding_box()
    width = min(stage["width"] - 32, (stage["height"] - 72) * aspect)
    left = stage["x"] + (stage["width"] - width) / 2
    top = stage["y"] + (stage["height"] + 40 - width / aspect) / 2
    return left + x * width, top + y * width / aspect


def drag(page: Page, keys: str, aspect: float, *points: tuple[float, float]) -> None:
    """Choose a tool and a class by their keys, and drag through these shares of the photo."""
    first, *others = (place_of(page, aspect, *point) for point in points)
    for key in keys:
        page.keyboard.press(key)
    page.mouse.move(*first)
    page.mouse.down()
    for place in others:
        page.mouse.move(*place, steps=3)
    page.mouse.up()
