"""The speed of `segment` through the API, as ratios to peers in the same run."""

import io
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.segmentation import slic

import chromaseg
from benchmarks.commands import command
from benchmarks.protocol import read_set, resized, speedup, table


def run(data: Path) -> None:
    table("Array to mask, one thread", ["", "Times as fast as slic", "ms"], _against_slic(data))
    columns = ["", "Time, relative to Pillow's decode", "ms", "Extra bytes a pixel"]
    table(
        "Array to mask at 12 MP",
        columns,
        map(_against_decoding, sorted((data / "large").iterdir())),
    )


def jpeg_of_12_megapixels(path: Path) -> bytes:
    file = io.BytesIO()
    Image.open(path).resize((4000, 3000), Image.Resampling.BICUBIC).save(file, "JPEG", quality=92)
    return file.getvalue()


def decode(jpeg: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(jpeg))
    image.load()
    return image


def _against_slic(data: Path) -> Iterator[list]:
    people = read_set(data / "skin/val/pratheepan")
    plants = data / "targets/cauliflower"
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "plants.target")
        command("teach", plants / "teach/images", plants / "teach/masks", "-o", file)
        taught = chromaseg.Target.load(file)
    for name, photos, size, options in (
        ("skin, 640×480", people, (640, 480), {}),
        ("taught, on the same photos", people, (640, 480), {"target": taught}),
        ("taught, on plants", read_set(plants / "val"), (640, 480), {"target": taught}),
        ("vegetation, on plants", read_set(plants / "val"), (640, 480), {"target": "vegetation"}),
        ("a named color, 640×480", people, (640, 480), {"target": "red"}),
        ("the paper's method, 250×250", people, (250, 250), {"method": "paper"}),
    ):
        arrays = [resized(rgb, *size) for rgb, _ in photos]
        ratio, milliseconds = speedup(partial(chromaseg.segment, **options), slic, arrays)
        yield [name, f"{ratio:.1f}", f"{milliseconds:.1f}"]


def _against_decoding(path: Path) -> list:
    jpeg = jpeg_of_12_megapixels(path)
    rgb = np.asarray(decode(jpeg))
    ratio, milliseconds = speedup(chromaseg.segment, lambda _: decode(jpeg), [rgb] * 7)
    tracemalloc.start()
    chromaseg.segment(rgb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [path.stem, f"{1 / ratio:.2f}", f"{milliseconds:.0f}", f"{peak / 12e6:.1f}"]
