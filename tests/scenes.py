"""Made-up images whose right answer is known, and other helpers."""

import csv
import os
import subprocess
import sys

import numpy as np
from PIL import Image

SKIN, DARK_SKIN = (215, 160, 130), (120, 76, 56)
BLUE, GRAY, RUST = (60, 90, 170), (128, 130, 132), (165, 80, 35)


def disc(x, y, radius, shape=(240, 320)):
    ys, xs = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(xs - x, ys - y) < radius


def painted(background, *patches, shape=(240, 320), noise=2, seed=0):
    """Each patch is a mask and a color."""
    rgb = np.zeros((*shape, 3)) + background
    for mask, color in patches:
        rgb[mask] = color
    rgb += np.random.default_rng(seed).normal(0, noise, rgb.shape)
    return rgb.round().clip(0, 255).astype(np.uint8)


def rust_scene(seed, shape=(240, 320)):
    """Two rusty spots among blue and green ones, and their mask."""
    rng = np.random.default_rng(seed)
    size = np.array(shape[::-1])
    spots = [
        disc(*rng.uniform(0.15, 0.85, 2) * size, rng.uniform(0.08, 0.16) * shape[0], shape)
        for _ in range(4)
    ]
    colors = np.array([BLUE, (70, 140, 70), RUST, RUST]) + rng.normal(0, 5, (4, 3))
    rgb = painted(
        rng.uniform(110, 190), *zip(spots, colors, strict=True), shape=shape, noise=4, seed=seed
    )
    return rgb, spots[2] | spots[3]


def f1(mask, truth):
    return 2 * (mask & truth).sum() / max(mask.sum() + truth.sum(), 1)


def save(pixels, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def read(path):
    with Image.open(path) as image:
        return np.asarray(image)


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def contents(folder):
    """Every file but the journal, which holds times."""
    files = (p for p in folder.rglob("*") if p.is_file() and "journal" not in p.name)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def python(code, *words, **environment):
    command = [sys.executable, "-c", code, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
