"""What each stage of the default method earns. Each is taken out, and the scorers are refitted."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

import chromaseg
from benchmarks.protocol import mean_f1, read_set, scores, table
from benchmarks.targets import DOMAINS, finder
from chromaseg.targets import boundary, features, looks, scene
from chromaseg.targets.catalog import shipped
from chromaseg.targets.fitting import fit_scorers
from chromaseg.tree.division import ColorTree
from training.lessons import EFFORT, skin_lessons

SKIN_SETS = ("pratheepan", "ccp", "hgr1", "kit", "sfa")


def _grid(tree: ColorTree, _nodes: object = None) -> np.ndarray:
    """Squares of 3×3 pixels, about as many as the tree has regions."""
    ys, xs = np.indices(tree.rgb.shape[:2], np.int32) // 3
    return (xs + 3 * ys) % len(tree.leaves)


def _no_patterns(of: scene.Scene) -> list[np.ndarray]:
    return [np.zeros((features.WITH_PATTERNS["patterns"], len(of.region_leaves)))]


REMOVALS = {
    "Nothing": [],
    "The tree: a grid in its place": [patch.object(ColorTree, "labels", _grid)],
    "Eq. 2": [patch.object(scene, "TREE", replace(scene.TREE, spatial=False))],
    "The image's own target color": [patch.object(features, "color_evidence", lambda *_: 0)],
    "Color at full size": [patch.object(boundary, "_NOISE", np.float32(1e12))],
    "Pattern features": [patch.object(features, "describe_regions", _no_patterns)],
    "The closer second look": [patch.multiple(looks, _MARGIN=100, _SIDES=(256, 256))],
    "The shape prior": [],
}


def run(data: Path) -> None:
    columns = ["Taken out", *SKIN_SETS, "no-skin, marked", "Taught, mean of five"]
    table("Ablation: mean F1", columns, _rows(data))


def _rows(data: Path) -> Iterator[list]:
    for name, patches in REMOVALS.items():
        with ExitStack() as stack:
            for one in patches:
                stack.enter_context(one)
            skin = (
                [""] * 6 if name == "Pattern features" else _skin(data, name != "The shape prior")
            )
            applies = name not in ("The shape prior", "The closer second look")
            taught = fmean(_taught(data / "targets" / one) for one in DOMAINS) if applies else ""
        yield [name, *skin, taught]


def _skin(data: Path, with_prior: bool) -> list:
    skin = shipped("skin")
    prior = skin.prior if with_prior else None
    regions, pixels = fit_scorers(skin_lessons(data, prior, 900), EFFORT)
    find = finder(replace(skin, region_scorer=regions, pixel_scorer=pixels, prior=prior))
    marked = fmean(s.cover_error for s in scores(find, read_set(data / "skin/val/no-skin")))
    return [
        *(mean_f1(find, read_set(data / "skin/val" / one)) for one in SKIN_SETS),
        f"{marked:.4f}",
    ]


def _taught(folder: Path) -> float:
    target = chromaseg.teach(*zip(*read_set(folder / "teach"), strict=True))
    return mean_f1(finder(target), read_set(folder / "val"))
