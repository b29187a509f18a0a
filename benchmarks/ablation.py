"""Ablation: each stage of the default method is taken out, and the classifiers are refitted."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.protocol import mean_f1, read_set, scores, table
from benchmarks.skin import SETS
from benchmarks.targets import segmenter
from benchmarks.teaching import f1, read_classes, taught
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
TAUGHT = PipelineConfig.for_head()
TAUGHT_CONFIGS = {
    "Nothing": TAUGHT,
    "The tree: a grid in its place": replace(TAUGHT, superpixels="grid"),
    "Adaptation to the image": replace(TAUGHT, head=replace(TAUGHT.head, adaptation_weight=0)),
}
# The sets of one class that are seen in the whole frame, which is where the tree is used.
DOMAINS = ("cauliflower", "clear-sky", "street-sky", "wheat", "wound", "rust", "flood", "grapes")
_ONE_SCALE = replace(FULL, coarse_to_fine=CoarseToFine(margin=1, min_side=256, max_side=256))


def run(data: Path) -> None:
    table("Ablation: mean F1", ["Taken out", *SETS, "no-skin, marked"], _rows(data))
    rows = ([name, _taught(data, config)] for name, config in TAUGHT_CONFIGS.items())
    table("Ablation of taught targets", ["Taken out", "Mean F1"], rows)


def _rows(data: Path) -> Iterator[list]:
    for name, config in CONFIGS.items():
        yield [name, *_skin(data, config)]
    yield ["The region of interest", *_skin(data, _ONE_SCALE)]
    yield ["The U-Net", *_skin(data, FULL, with_prior=False)]


def _skin(data: Path, config: PipelineConfig, with_prior: bool = True) -> list:
    skin = load_builtin("skin")
    skin = replace(skin, config=config, prior=skin.prior if with_prior else None)
    regions, pixels = fit_classifiers(skin_samples(data, skin.prior, config, count=900), TRAINING)
    find = segmenter(replace(skin, region_classifier=regions, pixel_classifier=pixels))
    marked = fmean(s.cover_error for s in scores(find, read_set(data / "skin/val/no-skin")))
    return [*(mean_f1(find, read_set(data / "skin/val" / one)) for one in SETS), f"{marked:.4f}"]


def _taught(data: Path, config: PipelineConfig) -> float:
    folders = (data / "targets" / name for name in DOMAINS)
    return fmean(f1(taught(x, config=config), read_classes(x / "val")) for x in folders)
