"""Ablation: each stage of the default method is taken out in turn."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.protocol import mean_f1, read_set, scores, table
from benchmarks.skin import SETS
from benchmarks.targets import segmenter
from benchmarks.teaching import f1, read_classes, taught
from chromaseg.targets.catalog import load_builtin
from chromaseg.targets.config import PipelineConfig

TAUGHT = PipelineConfig.for_head()
TAUGHT_CONFIGS = {
    "Nothing": TAUGHT,
    "The tree: a grid in its place": replace(TAUGHT, superpixels="grid"),
    "Adaptation to the image": replace(TAUGHT, head=replace(TAUGHT.head, adaptation_weight=0)),
}
# The sets of one class that are seen in the whole frame, which is where the tree is used.
DOMAINS = ("cauliflower", "clear-sky", "street-sky", "wheat", "wound", "rust", "flood", "grapes")


def run(data: Path) -> None:
    table("Ablation: mean F1", ["Taken out", *SETS, "no-skin, marked"], _rows(data))
    rows = ([name, _taught(data, config)] for name, config in TAUGHT_CONFIGS.items())
    table("Ablation of taught targets", ["Taken out", "Mean F1"], rows)


def _rows(data: Path) -> Iterator[list]:
    skin = load_builtin("skin")
    config, passes = skin.config, skin.config.coarse_to_fine
    one_pass = replace(config, coarse_to_fine=replace(passes, min_gain=100))
    for name, target in {
        "Nothing": skin,
        "The fine pass": replace(skin, config=one_pass),
        "Refinement by color": replace(skin, refinement=None),
        "Presence": replace(skin, presence=None),
        "Guided upsampling": replace(skin, config=replace(config, upsampling_ridge=1e12)),
    }.items():
        find, folder = segmenter(target), data / "skin/val"
        marked = fmean(s.cover_error for s in scores(find, read_set(folder / "no-skin")))
        yield [name, *(mean_f1(find, read_set(folder / one)) for one in SETS), f"{marked:.4f}"]


def _taught(data: Path, config: PipelineConfig) -> float:
    folders = (data / "targets" / name for name in DOMAINS)
    return fmean(f1(taught(x, config=config), read_classes(x / "val")) for x in folders)
