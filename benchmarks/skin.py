"""Skin accuracy, beside the fixed boxes and Jones-Rehg."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import chromaseg
from benchmarks import peers
from benchmarks.protocol import (
    LIGHTS,
    Labelled,
    darkest_third,
    mean_f1,
    read_set,
    relight,
    relit,
    resized,
    scores,
    skin_lightness,
    table,
)
from chromaseg.measuring.metrics import Score

SETS = ("pratheepan", "ccp", "hgr1", "kit", "sfa")


def default(rgb: np.ndarray) -> np.ndarray:
    return chromaseg.segment(rgb).mask


def paper(rgb: np.ndarray) -> np.ndarray:
    return chromaseg.segment(rgb, method="paper").mask


def run(data: Path) -> None:
    sets = {name: read_set(data / "skin/val" / name) for name in SETS}
    methods = {
        "chromaseg": default,
        "paper": paper,
        "YCrCb box": peers.ycrcb_box,
        "HSV and YCrCb box": peers.hsv_and_ycrcb_box,
        "Jones-Rehg": peers.jones_rehg(data / "jones-rehg-gmm.json"),
    }
    table("Skin: mean F1", ["", *methods], accuracy(data, sets, list(methods.values())))
    table("Skin: pratheepan, changed", ["Change", "F1"], stability(sets["pratheepan"]))

    pairs = [pair for labelled in sets.values() for pair in labelled if (pair[1] == 255).any()]
    results = (chromaseg.segment(rgb) for rgb, _ in pairs)
    rows = [(r.confidence, Score.of(r.mask, p[1]).f1) for r, p in zip(results, pairs, strict=True)]
    confidences, f1s = np.array(rows).T
    title = f"Skin: F1 by confidence (rank correlation {spearmanr(confidences, f1s)[0]:.2f})"
    table(title, ["Confidence", "F1"], _by_quarter(confidences, f1s, ".2f"))
    faces = slice(-len(sets["sfa"]), None)
    lightness = np.array([skin_lightness(pair) for pair in pairs])
    table(
        "Skin: F1 by its median gray level, all sets",
        ["Level", "F1"],
        _by_quarter(lightness, f1s, ".0f"),
    )
    table(
        "The same on sfa alone", ["Level", "F1"], _by_quarter(lightness[faces], f1s[faces], ".0f")
    )


def accuracy(data: Path, sets: dict[str, Labelled], methods: list) -> Iterator[list]:
    sets = sets | {"sfa-dark": darkest_third(sets["sfa"])}
    sets |= {f"pratheepan, {light}": relit(sets["pratheepan"], light) for light in LIGHTS}
    for name, pairs in sets.items():
        yield [name, *(mean_f1(method, pairs) for method in methods)]
    empty = read_set(data / "skin/val/no-skin")
    marked = np.array([[score.cover_error for score in scores(m, empty)] for m in methods])
    yield ["no-skin: share marked", *(f"{share:.4f}" for share in marked.mean(axis=1))]
    yield [
        "no-skin: images under 0.1%",
        *(f"{share:.0%}" for share in (marked < 0.001).mean(axis=1)),
    ]


def stability(pairs: Labelled) -> Iterator[list]:
    rng = np.random.default_rng(0)
    changes = {
        "none": lambda rgb, truth: (rgb, truth),
        "random gains from 0.5 to 1": lambda rgb, truth: (
            relight(rgb, rng.uniform(0.5, 1, 3)),
            truth,
        ),
        "enlarged 4 times": lambda rgb, truth: (
            resized(rgb, 4 * rgb.shape[1], 4 * rgb.shape[0]),
            truth.repeat(4, axis=0).repeat(4, axis=1),
        ),
        "mirrored": lambda rgb, truth: (rgb[:, ::-1], truth[:, ::-1]),
        "turned 90°": lambda rgb, truth: (np.rot90(rgb), np.rot90(truth)),
    }
    for name, change in changes.items():
        yield [name, f"{mean_f1(default, (change(*pair) for pair in pairs)):.4f}"]


def _by_quarter(keys: np.ndarray, f1s: np.ndarray, style: str) -> Iterator[list]:
    for part in np.array_split(np.argsort(keys), 4):
        yield [f"{keys[part].min():{style}} to {keys[part].max():{style}}", f1s[part].mean()]
