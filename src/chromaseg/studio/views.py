"""The images and files that the page asks for."""

import shlex
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Literal

import numpy as np

from chromaseg.arrays import Picture
from chromaseg.batch.rows import COLUMNS, row_of
from chromaseg.drawing import overlays
from chromaseg.errors import InputError
from chromaseg.imaging.resizing import mask_coverage, resize, shrunk_shape
from chromaseg.io.encoding import encode
from chromaseg.io.images import load_image
from chromaseg.io.search import output_stems
from chromaseg.io.tables import Row, write_results
from chromaseg.region_merging.regions import regions
from chromaseg.result import Result
from chromaseg.studio.session import Session

View = Literal["overlay", "cutout", "probability", "regions"]
_SHOWN_PIXELS, _THUMBNAIL_PIXELS = 2_000_000, 240 * 180
# RGBA for the background, the target and its outline.
_PALETTES = {
    "overlay": [0, 0, 0, 0, *overlays.TINT, 90, *overlays.TINT, 255],
    "cutout": [13, 14, 18, 255, 0, 0, 0, 0, 0, 0, 0, 0],
}


def photo(picture: Picture) -> bytes:
    return encode(resize(picture.rgb, shrunk_shape(picture.rgb.shape, _SHOWN_PIXELS)), "JPEG")


def layer(result: Result, view: View) -> bytes:
    """A PNG to lay over the photo."""
    rgb = result.picture.rgb
    shape = shrunk_shape(rgb.shape, _SHOWN_PIXELS)
    if view == "regions":
        return encode(regions(resize(rgb, shrunk_shape(shape, 10**6))).picture())
    if view == "probability":
        levels = resize(overlays.to_levels(result.probability)[..., None], shape)[..., 0]
        return encode(levels, palette=overlays.heat_palette())
    mask = mask_coverage(result.mask, shape) > 0.5
    indices = np.maximum(mask.view(np.uint8), 2 * overlays.outline(mask).view(np.uint8))
    return encode(indices, palette=np.array(_PALETTES[view], np.uint8).reshape(-1, 4))


def thumbnail(session: Session, name: str) -> bytes:
    result = session.result(name, load_image(session.images.preview(name)))
    return encode(result.preview(_THUMBNAIL_PIXELS), "JPEG")


def export(session: Session, folder: Path) -> Path:
    """Write a ZIP of every photo's mask and results.csv into a scratch folder."""
    session.settled_target()
    names = list(session.images.names)
    rows: list[Row] = []
    with zipfile.ZipFile(path := folder / "masks.zip", "w") as archive:
        for name, stem in zip(names, output_stems(names), strict=True):
            try:
                result = session.result(name, load_image(session.images.path(name)))
            except InputError as error:
                rows.append({"path": name, "status": "error", "error": str(error)})
                continue
            archive.writestr(f"masks/{as_text(stem)}.png", encode(result.mask))
            rows.append({"path": name, "status": "ok", **row_of(result)})
        table = write_results(folder, COLUMNS, rows)
        archive.write(table, table.name)
    return path


def command(session: Session, target: Path) -> str:
    """The command that runs a saved target on the whole folder."""
    words = ["chromaseg", "segment", str(session.images.folder), "-o", f"{target.stem}-results"]
    words += ["--target", str(target), "--sensitivity", repr(session.project.settings.sensitivity)]
    words += ["--coco", "--report"]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def as_text(name: str) -> str:
    """A file name that is not valid Unicode, made fit for JSON."""
    return name.encode(errors="replace").decode()
