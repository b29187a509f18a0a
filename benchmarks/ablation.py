"""Ablation: each stage of the default method is taken out, and the classifiers are refitted."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import chromaseg
from benchmarks.protocol import mean_f1, read_set, scores, table
from benchmarks.skin import SETS
from benchmarks.targets import DOMAINS, segmenter
from chromaseg.targets.catalog import load_builtin
from chromaseg.targets.config import CoarseToFine, PipelineConfig
from chromaseg.teaching.fitting import fit_classifiers
from training.samples import TRAINING, skin_samples

FULL = PipelineConfig()
CONFIGS = {
    "Nothing": FULL,
    "The tree: a grid in its place": replace(FULL, superpixels="grid"),
    "Eq. 2": replace(FULL, tree=replace(FULL.tree, spatial=False)),
    "The image's color histogram": replace(
        FULL, pixel_features=tuple(x for x in FULL.pixel_features if x != "color_histogram")
    ),
    "Guided upsampling": replace(FULL, upsampling_ridge=1e12),
}
_ONE_SCALE = replace(FULL, coarse_to_fine=CoarseToFine(margin=1, min_side=256, max_side=256))


def run(data: Path) -> None:
    columns = ["Taken out", *SETS, "no-skin, marked", "Taught, mean of five"]
    table("Ablation: mean F1", columns, _rows(data))


def _rows(data: Path) -> Iterator[list]:
    for name, config in CONFIGS.items():
        yield [name, *_skin(data, config), _taught(data, config.with_backbone())]
    no_backbone = replace(FULL.with_backbone(), region_features=FULL.region_features)
    yield ["Backbone features", *[""] * (len(SETS) + 1), _taught(data, no_backbone)]
    yield ["The region of interest", *_skin(data, _ONE_SCALE), ""]
    yield ["The U-Net", *_skin(data, FULL, with_prior=False), ""]


def _skin(data: Path, config: PipelineConfig, with_prior: bool = True) -> list:
    skin = load_builtin("skin")
    skin = replace(skin, config=config, prior=skin.prior if with_prior else None)
    regions, pixels = fit_classifiers(skin_samples(data, skin.prior, config, count=900), TRAINING)
    find = segmenter(replace(skin, region_classifier=regions, pixel_classifier=pixels))
    marked = fmean(s.cover_error for s in scores(find, read_set(data / "skin/val/no-skin")))
    return [*(mean_f1(find, read_set(data / "skin/val" / one)) for one in SETS), f"{marked:.4f}"]


def _taught(data: Path, config: PipelineConfig) -> float:
    def f1(folder: Path) -> float:
        target = chromaseg.teach(*zip(*read_set(folder / "teach"), strict=True), config=config)
        return mean_f1(segmenter(target), read_set(folder / "val"))

    return fmean(f1(data / "targets" / name) for name in DOMAINS)
