"""Skin on the pools' set-aside photos, by tone; on things; in large frames; and under strokes."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.ndimage import binary_dilation, distance_transform_edt
from skimage.color import rgb2lab

import chromaseg
from benchmarks.protocol import Labelled, read_set, resized, scores, table
from chromaseg.imaging.geometry import Box
from chromaseg.io.images import load_image
from chromaseg.measuring.metrics import Score
from training.pools import THINGS, set_aside_labels

# The least individual typology angle of each tone, in degrees.
TONES = {"Light": 41, "Intermediate": 28, "Tan": 10, "Brown": -30, "Dark": -90}


def run(data: Path) -> None:
    columns = ["Tone", "PASCAL: photos", "F1", "CelebAMask-HQ: photos", "F1"]
    table("Skin by model-labelled tone", columns, _by_tone(data))
    table("Photos without people", ["", "Photos", "Share marked"], _things(data))
    table("Faces 20 pixels wide in 12 MP", ["", "Found"], [_small_faces(data)])
    columns = ["Stroke", "Photos", "Share of it obeyed", "Largest loss of another photo"]
    table("One stroke on a photo of pratheepan", columns, _strokes(data))


def _segment(rgb: np.ndarray) -> np.ndarray:
    return chromaseg.segment(rgb).mask


def _tone(rgb: np.ndarray, truth: np.ndarray) -> str:
    lightness, _, yellowness = rgb2lab(np.median(rgb[truth == 255], axis=0) / 255)
    angle = np.degrees(np.arctan2(lightness - 50, max(yellowness, 1)))
    return next(name for name, least in TONES.items() if angle >= least)


def _by_tone(data: Path) -> Iterator[list]:
    pools = []
    for name in ("pascal", "celebamask"):
        pairs = [pair for pair in set_aside_labels(data, name) if np.mean(pair[1] == 255) > 0.01]
        pools.append([(_tone(*x), Score.of(_segment(x[0]), x[1]).f1) for x in pairs])
    for tone in TONES:
        groups = [[f1 for own, f1 in pool if own == tone] for pool in pools]
        yield [tone, *(cell for f1s in groups for cell in (len(f1s), fmean(f1s) if f1s else ""))]


def _things(data: Path) -> Iterator[list]:
    """In the pools, the people that the teacher sees are left out."""

    def empty(paths: list[Path]) -> Labelled:
        return [(rgb := load_image(x).rgb, np.zeros(rgb.shape[:2], np.uint8)) for x in paths]

    sets = {
        "Animals, food and things": [x for name in THINGS for x in set_aside_labels(data, name)],
        "Other tools' users": empty(sorted(data.glob("users/*/images/*"))),
        "Blood cells": empty(sorted(data.glob("classes/blood/val/images/*"))),
        "A desktop": empty([data / "faults/images/desktop.png"]),
    }
    for name, pairs in sets.items():
        yield [name, len(pairs), f"{fmean(x.cover_error for x in scores(_segment, pairs)):.4f}"]


def _small_faces(data: Path, count: int = 12) -> list:
    """Portraits, shrunk and pasted one at a time into enlarged scenes without people."""
    rng, found = np.random.default_rng(0), 0
    faces, scenes = set_aside_labels(data, "celebamask"), read_set(data / "skin/val/no-skin")
    for (portrait, truth), (scene, _) in zip(faces, scenes[:count], strict=False):
        side = round(20 * len(truth) / Box.around(truth == 255).shape[1])
        rgb, (y, x) = resized(scene, 4000, 3000).copy(), rng.integers(2900, size=2)
        rgb[y : y + side, x : x + side] = resized(portrait, side, side)
        mask = _segment(rgb)[y : y + side, x : x + side]
        found += Score.of(mask, 255 * (resized(truth, side, side) > 191).astype(np.uint8)).f1 > 0.5
    return ["With an F1 over 0.5", f"{found} of {count}"]


def _strokes(data: Path, count: int = 6) -> Iterator[list]:
    """A dab in the middle of the thickest errors of each kind."""
    photos = read_set(data / "skin/val/pratheepan")
    masks = [_segment(rgb) for rgb, _ in photos]
    before = np.array([Score.of(m, truth).f1 for m, (_, truth) in zip(masks, photos, strict=True)])
    for name, value in (("On a false positive", 0), ("On a false negative", 255)):
        errors = [
            (t == value) & (m != bool(value)) for m, (_, t) in zip(masks, photos, strict=True)
        ]
        depths = [distance_transform_edt(one) for one in errors]
        obeyed, losses = [], []
        for index in np.argsort([-x.max() / x.size**0.5 for x in depths])[:count]:
            rgb, depth = photos[index][0], depths[index]
            dab = binary_dilation(depth == depth.max(), iterations=12) & (depth > depth.max() / 3)
            target = chromaseg.teach(
                [rgb], [np.where(dab, value, 128).astype(np.uint8)], base="skin"
            )
            after = [chromaseg.segment(other, target).mask for other, _ in photos]
            obeyed.append(np.mean(after[index][dab] == bool(value)))
            f1s = [Score.of(m, truth).f1 for m, (_, truth) in zip(after, photos, strict=True)]
            losses.append(np.delete(before - f1s, index).max())
        yield [name, count, f"{fmean(obeyed):.0%}", max(losses)]
