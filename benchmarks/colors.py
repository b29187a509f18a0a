"""Color names and vegetation beside thresholds, and what the tree earns for them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from skimage.segmentation import slic

import chromaseg
from benchmarks import peers
from benchmarks.color_scenes import plants_of, shades_found, users_photos
from benchmarks.protocol import Method, mean_f1, read_set, resized, scores, speedup, table
from benchmarks.targets import segmenter
from chromaseg.io.images import load_image
from chromaseg.measuring.metrics import Score
from chromaseg.targets.catalog import find_target

PLANT_RULES = {
    "Canopeo's rule": peers.canopeo,
    "ExG, Otsu": peers.excess_green_otsu,
    "ExGR": peers.excess_green_minus_red,
    "Lab a*, Otsu": peers.lab_a_otsu,
}


def run(data: Path) -> None:
    columns = ["", "chromaseg", "Without the tree", "HSV range"]
    table("Users' photos: F1", columns, _users(data))
    rows = (
        [
            f"{name} on {folder}",
            *(mean_f1(x, read_set(data / "targets" / folder / "val")) for x in _methods(name)),
        ]
        for name, folder in (("blue", "clear-sky"), ("green", "wheat"))
    )
    table("Names on whole sets: mean F1", columns, rows)
    table(
        "Everyday shades",
        ["Asked by", "Found"],
        ([x, shades_found(data, x)] for x in ("term", "hex")),
    )
    table("Vegetation: mean F1, and the worst", ["", "chromaseg", *PLANT_RULES], _plants(data))
    table("Speed of a named color", ["", "Times as fast", "ms"], _speed(data))


def _methods(name: str) -> list[Method]:
    target = find_target(name)
    plain = replace(target.config.color, vote_weight=0, max_shading=1)
    without = replace(target, config=replace(target.config, color=plain))
    return [segmenter(target), segmenter(without), peers.hsv_range(name)]


def _users(data: Path) -> Iterator[list]:
    rows = [
        [f"{target}: {name}", *(Score.of(method(rgb), truth).f1 for method in _methods(target))]
        for target, name, rgb, truth in users_photos(data)
    ]
    yield from rows
    yield ["Mean", *map(fmean, zip(*(row[1:] for row in rows), strict=True))]


def _plants(data: Path) -> Iterator[list]:
    sets = {"wheat": read_set(data / "targets/wheat/val")}
    sets |= {name: plants_of(data / "classes" / name / "val") for name in ("weeds", "coffee")}
    for name, pairs in sets.items():
        methods = (segmenter("vegetation"), *PLANT_RULES.values())
        f1s = ([score.f1 for score in scores(method, pairs)] for method in methods)
        yield [name, *(f"{fmean(x):.3f}, {min(x):.2f}" for x in f1s)]


def _speed(data: Path) -> Iterator[list]:
    def threshold(rgb: np.ndarray) -> np.ndarray:
        return cv2.inRange(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV), *peers.HSV_RANGES["red"][0])

    photos = [resized(rgb, 640, 480) for rgb, _ in read_set(data / "skin/val/pratheepan")]
    large = [load_image(data / "large/pexels-fauxels-3184398.jpg").rgb] * 11
    for name, peer, inputs in (
        ("640×480, against slic", slic, photos),
        ("23 MP, against cvtColor and inRange", threshold, large),
    ):
        ratio, milliseconds = speedup(lambda rgb: chromaseg.segment(rgb, "red"), peer, inputs)
        yield [name, f"{ratio:.2f}", f"{milliseconds:.1f}"]
