"""Runs the studio, and drives its page in headless Chromium."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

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
def blank_page(width: int = 1366, height: int = 768) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        yield page


def drag(page: Page, key: str, aspect: float, *points: tuple[float, float]) -> None:
    """Choose a tool by its key, and drag it through points given as shares of the fitted photo."""
    stage = page.locator("#stage").bounding_box()
    width = min(stage["width"] - 32, (stage["height"] - 72) * aspect)
    left = stage["x"] + (stage["width"] - width) / 2
    top = stage["y"] + (stage["height"] + 40 - width / aspect) / 2
    page.keyboard.press(key)
    for index, (x, y) in enumerate(points):
        page.mouse.move(left + x * width, top + y * width / aspect, steps=4 if index else 1)
        if not index:
            page.mouse.down()
    page.mouse.up()
