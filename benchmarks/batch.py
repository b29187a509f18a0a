"""How batches scale with cores and with the number of files."""

import os
import tempfile
from pathlib import Path

from PIL import Image

import chromaseg
from benchmarks.commands import command
from benchmarks.protocol import speedup, table
from benchmarks.speed import decode, jpeg_of_12_megapixels

_FILES = 16  # In each batch that is timed against decoding.


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch, rows = Path(name), []
        for path in sorted((data / "large").iterdir()):
            (photo := scratch / path.name).write_bytes(jpeg := jpeg_of_12_megapixels(path))
            ratio, milliseconds = speedup(
                lambda folder: chromaseg.segment_files(folder, folder / "out", workers=1),
                lambda _, jpeg=jpeg: [decode(jpeg).size for _ in range(_FILES)],
                [_copies(photo, _FILES, scratch) for _ in range(6)],
            )
            rows.append([path.stem, f"{1 / ratio:.2f}", f"{milliseconds / _FILES:.0f}"])
        table(
            "A 12 MP JPEG to its mask file and row",
            ["", "Time, relative to Pillow's decode", "ms"],
            rows,
        )

        small = scratch / "small.jpg"
        Image.open(photo).resize((160, 120)).save(small)
        rows = []
        for source, count, workers in (
            (photo, 400, 1),
            (photo, 400, 2),
            (small, 2000, 1),
            (small, 2000, 2),
            (small, 20_000, 2),
        ):
            folder = _copies(source, count, scratch)
            cost = command("segment", folder, "-o", folder / "out", "--workers", workers)
            size = "12 MP" if source is photo else "160×120"
            rows.append(
                [f"{count:,} of {size}", workers, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}"]
            )
        table(
            "The whole command",
            ["Photos", "Workers", "Seconds", "Peak MB of the main process"],
            rows,
        )


def _copies(photo: Path, count: int, scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for index in range(count):
        os.link(photo, folder / f"{index}.jpg")
    return folder
