"""Objects, the diseased share of a leaf, pulses, and mosaics."""

import csv
import os
import runpy
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import av
import numpy as np
import rasterio
import tifffile
from PIL import Image
from skimage import data as samples
from skimage import draw, measure

import chromaseg
from benchmarks.commands import command
from benchmarks.protocol import table
from benchmarks.pulse import RATES, two_faces
from chromaseg.io.images import load_image
from chromaseg.measuring.metrics import Score
from chromaseg.measuring.objects import find_instances, measure_objects

_COLUMNS = (
    *("label", "area", "perimeter", "axis_major_length", "axis_minor_length", "solidity"),
    *("centroid", "bbox", "intensity_mean"),
)
_MAP = {"crs": "EPSG:32632", "transform": rasterio.Affine(0.01, 0, 5e5, 0, -0.01, 5e6)}


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table("Measures", ["", "Measured", "Right"], [*answers(data, folder), pulses(folder)])
        table("5,000 objects at 12 MP", ["Times as fast as scikit-image", "ms"], speed())
        table(
            "Tiles against one piece",
            ["Target", "F1", "Tiles against truth", "One piece against truth"],
            seams(data, folder),
        )
        table("Mosaics on one core", ["Megapixels", "CPU s", "Peak MB"], sizes(data, folder))


def answers(data: Path, folder: Path) -> Iterator[list]:
    with Image.open(data / "users/blue/images/soybeans.jpg") as photo:
        crops = {"paper": (700, 100, 800, 200), "bean": (70, 195, 98, 220)}
        target = chromaseg.teach_colors({name: photo.crop(box) for name, box in crops.items()})
        yield ["Beans, from two swatches", len(chromaseg.segment(photo, target).objects(True)), 30]
    shapes = chromaseg.segment(data / "users/green/images/shapes-300dpi.jpg", "green")
    areas = sorted((row.area / 100 for row in shapes.objects(pixel_size=25.4 / 300)), reverse=True)
    yield ["Shapes, cm²", ", ".join(f"{area:.2f}" for area in areas), "100, 25, 8, 7"]
    leaves = chromaseg.segment(data / "users/green/images/leaves-on-blue.jpg", "green")
    yield ["Leaves, whole and split", f"{len(leaves.objects())}, {len(leaves.objects(True))}", 6]
    names = ("background", "healthy", "lesion")
    words = [f"--sample={name}={data}/swatches/{name}.jpg" for name in names]
    command("teach", *words, "-o", folder / "leaf.target")
    command(
        "segment", data / "swatches/leaf.jpg", "-o", folder / "leaf", "-t", folder / "leaf.target"
    )
    with (folder / "leaf/results.csv").open() as file:
        yield ["Diseased share", float(next(csv.DictReader(file))["lesion_of_mask"]), "about 0.1"]


def pulses(folder: Path) -> list:
    with av.open(folder / "faces.mp4", "w") as container:
        stream = container.add_stream("libx264", 30, {"crf": "18"}, width=400, height=240)
        for rgb in two_faces(samples.astronaut(), seconds=12, fps=30):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb)))
        container.mux(stream.encode())
    chromaseg.trace_video(folder / "faces.mp4", folder / "faces", objects=True, min_area=500)
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/pulse.py"))
    rates = sorted(example["pulses"](folder / "faces/objects.csv").values())
    return ["Two faces' pulses, in H.264", ", ".join(f"{x:.1f}" for x in rates), str(RATES)[1:-1]]


def speed() -> Iterator[list]:
    rng, labels = np.random.default_rng(0), np.zeros((3000, 4000), np.uint8)
    for y, x in np.ndindex(50, 100):
        labels[draw.ellipse(30 + 60 * y, 20 + 40 * x, *rng.uniform(6, 18, 2), rotation=x)] = 1
    rgb = np.array([(60, 90, 170), (70, 140, 70)], np.uint8)[labels]
    probability = labels.astype(np.float32)

    def ours() -> None:
        measure_objects(find_instances(labels), labels, "_a", rgb=rgb, probability=probability)

    def peer() -> None:
        measure.regionprops_table(measure.label(labels, connectivity=1), rgb, _COLUMNS)

    ours()
    timers = [timeit.Timer(call, timer=time.process_time) for call in (ours, peer)]
    pairs = [[timer.timeit(1) for timer in timers] for _ in range(3)]
    yield [f"{median(b / a for a, b in pairs):.1f}", f"{1000 * median(a for a, _ in pairs):.0f}"]


def seams(data: Path, folder: Path) -> Iterator[list]:
    photo = min((data / "classes/weeds/val/images").iterdir())
    path = _write_mosaic(folder / "seams.tif", load_image(photo).rgb, 2448)
    truth = np.asarray(Image.open(photo.parents[1] / f"masks/{photo.stem}.png"))[:2448, :2448] > 0
    for target in ("green", "vegetation"):
        chromaseg.segment_files(path, folder / "seams", target, tile=1024, workers=1)
        tiled = tifffile.imread(folder / "seams/masks/seams.tif") > 0
        whole = chromaseg.segment(path, target).mask
        pairs = (tiled, whole), (tiled, truth), (whole, truth)
        yield [target, *(Score.of(a, b * np.uint8(255)).f1 for a, b in pairs)]


def sizes(data: Path, folder: Path, sides: tuple[int, ...] = (8192, 32000)) -> Iterator[list]:
    photo = load_image(min((data / "classes/weeds/val/images").iterdir())).rgb
    for side in sides:
        path = _write_mosaic(folder / "large.tif", photo, side)
        before = sum(os.times()[2:4])
        cost = command("segment", path, "-o", folder / str(side), "-t", "vegetation", "-j", 1)
        yield [side**2 // 10**6, f"{sum(os.times()[2:4]) - before:.0f}", f"{cost.megabytes:.0f}"]


def _write_mosaic(path: Path, photo: np.ndarray, side: int) -> Path:
    """A tiled GeoTIFF of mirrored copies of the photo."""
    ys, xs = (np.pad(np.arange(n), (0, side), "symmetric")[:side] for n in photo.shape[:2])
    with rasterio.open(
        path, "w", "GTiff", side, side, 3, dtype="uint8", tiled=True, **_MAP
    ) as file:
        for top in range(0, side, 512):
            band = photo[ys[top : top + 512]].transpose(2, 0, 1).take(xs, axis=2)
            file.write(band, window=((top, top + band.shape[1]), (0, side)))
    return path
