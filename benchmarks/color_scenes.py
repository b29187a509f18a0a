"""The inputs of the color benchmark that the tests use too."""

import csv
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

import chromaseg
from benchmarks.protocol import Labelled
from chromaseg.io.images import load_image
from chromaseg.io.masks import load_mask
from chromaseg.io.pairs import pair_files
from chromaseg.measuring.metrics import Score


def users_photos(data: Path) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """The target to ask for, a name, the photo and its mask."""
    for folder in sorted((data / "users").iterdir()):
        for image, mask in pair_files(folder / "images", folder / "masks"):
            yield folder.name, image.stem, load_image(image).rgb, load_mask(mask)


def plants_of(folder: Path) -> Labelled:
    """A set of classes, in which all but the first are plants."""
    pairs = pair_files(folder / "images", folder / "masks")
    return [(load_image(image).rgb, 255 - load_mask(mask, mask_class=0)) for image, mask in pairs]


def shades_found(data: Path, by: str) -> float:
    """The share of shades that this column finds, each a disc on white or black."""
    disc, found = np.hypot(*np.ogrid[-100:100, -100:100]) < 50, []
    with (data / "color-shades.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            color = np.frombuffer(bytes.fromhex(row["hex"][1:]), np.uint8)
            ground = max((0, 255), key=lambda gray: abs(gray - color.mean()))
            rgb = np.where(disc[..., None], color, np.uint8(ground))
            found.append(
                Score.of(chromaseg.segment(rgb, row[by]).mask, disc * np.uint8(255)).f1 > 0.9
            )
    return fmean(found)
