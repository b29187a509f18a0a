"""Writes the HTML page on which a batch is reviewed."""

import os
from collections.abc import Iterable
from html import escape
from pathlib import Path
from urllib.parse import quote

from chromaseg.io.files import atomic

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>chromaseg results</title>
<style>
body { margin: 24px; font: 14px/1.4 system-ui, sans-serif; background: #16181d; color: #e8eaf0 }
main { display: grid; gap: 16px; grid-template-columns: repeat(auto-fill, minmax(240px, 1fr)) }
figure { margin: 0; padding: 8px; border-radius: 8px; background: #22252d; overflow-wrap: anywhere }
img { display: block; width: 100%; height: 200px; object-fit: contain; margin-bottom: 6px }
small { display: block; color: #a3a9b8 }
</style>
<h1>Least confident first</h1>
<main>
"""


def write_contact_sheet(path: Path, cards: Iterable[tuple[str, str, str | None]]) -> None:
    """Each card is a title, a caption and the relative path of its picture, if it has one."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
        file.write(_HEAD)
        for title, caption, picture in cards:
            image = f'<img loading="lazy" alt="" src="{quote(os.fsencode(picture or ""))}">'
            file.write(
                f"<figure>{image if picture else ''}<figcaption>{escape(title)}"
                f"<small>{escape(caption)}</small></figcaption></figure>\n"
            )
        file.write("</main>\n</html>\n")
