"""Time and peak memory of every feature, through the API and the command."""

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np

import chromaseg
from benchmarks.commands import command, write_h264
from benchmarks.protocol import resized, seconds, table
from benchmarks.video import read_frames
from chromaseg.io.encoding import save_image
from chromaseg.io.images import lift_pillow_limit, load_image

SIZES = {
    "96×72": (96, 72),
    "VGA": (640, 480),
    "12 MP": (4000, 3000),
    "Panorama, 12 MP": (12_000, 1000),
    "Noise, 12 MP": (4000, 3000),
    "100 MP": (11_548, 8660),
}


def run(data: Path) -> None:
    lift_pillow_limit()
    photo = load_image(data / "large/pexels-fauxels-3184398.jpg").rgb
    skin = chromaseg.segment(photo).mask * np.uint8(255)
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name, str(index)) for index in range(len(SIZES))]
        for folder, (label, size) in zip(folders, SIZES.items(), strict=True):
            rgb = resized(photo, *size)
            if label.startswith("Noise"):
                rgb = np.random.default_rng(0).integers(0, 256, rgb.shape, np.uint8)
            save_image(rgb, folder / "images/a.jpg")
            save_image(resized(skin, *size) > 127, folder / "masks/a.png")
        table("API, from an array: ms, and peak MB", ["", *SIZES], _api(folders))
        table("Command, from a JPEG: seconds, and peak MB", ["", *SIZES], _commands(folders))
        table("Start-up and video", ["", "Seconds"], _others(data, folders[1]))


def _api(folders: list[Path]) -> Iterator[list]:
    arrays = [load_image(folder / "images/a.jpg").rgb for folder in folders]
    tracker = chromaseg.Tracker()
    taught = chromaseg.teach(folders[1] / "images", folders[1] / "masks")
    features: dict[str, Callable] = {
        "segment": chromaseg.segment,
        "the paper's method": lambda rgb: chromaseg.segment(rgb, method="paper"),
        "a taught target": lambda rgb: chromaseg.segment(rgb, taught),
        "a named color": lambda rgb: chromaseg.segment(rgb, "blue"),
        "a box": lambda rgb: chromaseg.segment(
            rgb, box=np.multiply(rgb.shape[1::-1] * 2, [0.3, 0.3, 0.6, 0.6])
        ),
        "a click": lambda rgb: chromaseg.segment(rgb, points=[np.divide(rgb.shape[1::-1], 2)]),
        "with BGR": lambda rgb: chromaseg.segment(rgb, bgr=True),
        "with min_area": lambda rgb: chromaseg.segment(rgb, min_area=50),
        "with probability": lambda rgb: chromaseg.segment(rgb).probability,
        "with overlay": lambda rgb: chromaseg.segment(rgb).overlay(),
        "regions": chromaseg.regions,
        "explain": lambda rgb: chromaseg.explain(chromaseg.segment(rgb)),
        "Tracker.update": tracker.update,
    }
    for name, feature in features.items():
        cells = []
        for rgb in arrays:
            tracemalloc.start()
            feature(rgb)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            elapsed = median(seconds(feature, rgb) for _ in range(1 if rgb.size > 1e8 else 3))
            cells.append(f"{1000 * elapsed:.0f}, {peak / 1e6:.0f}")
        yield [name, *cells]


def _commands(folders: list[Path]) -> Iterator[list]:
    extras = ("--overlays", "--cutouts", "--probabilities", "--coco-components", "--report")
    for words in (
        "segment images -o out",
        *(f"segment images -o out {extra}" for extra in extras),
        "regions images -o out",
        "explain images/a.jpg -o out.png",
        "evaluate images masks",
        "teach images masks -o out.target",
    ):
        costs = []
        for folder in (folders[0], *folders):  # The first run compiles what is missing.
            out = tempfile.mkdtemp(dir=folder) + "/out"
            paths = (folder / w if w.startswith(("images", "masks")) else w for w in words.split())
            costs.append(
                command(
                    *(
                        str(word).replace("out", out, 1) if str(word).startswith("out") else word
                        for word in paths
                    )
                )
            )
        name = words.split()[0] + words.partition(" -o out ")[2].replace("--", " --")
        yield [name, *(f"{cost.seconds:.1f}, {cost.megabytes:.0f}" for cost in costs[1:])]


def _others(data: Path, folder: Path) -> Iterator[list]:
    yield ["--help", f"{median(command('--help').seconds for _ in range(5)):.2f}"]
    cold = command(
        "segment", folder / "images", "-o", folder / "cold", NUMBA_CACHE_DIR=str(folder / "cache")
    )
    yield ["The first segment, with compilation", f"{cold.seconds:.1f}"]
    frames = [
        resized(rgb, width=1920, height=1080)
        for rgb in read_frames(data / "video/clips/book.mkv", 100)
    ]
    clip = write_h264(folder / "clip.mp4", frames + frames[::-1] + frames)
    command("video", data / "video/clips/thanks.mkv", "-o", folder / "warm-up")
    for options in ("", "--masks png", "--masks none --no-overlay"):
        cost = command("video", clip, "-o", folder / "video", *options.split())
        yield [f"10 s of 1080p at 30 fps: video {options}", f"{cost.seconds:.1f}"]
