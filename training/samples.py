"""The labelled scenes on which the classifiers of the shipped targets are fitted."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from rich.progress import track

from chromaseg.imaging.resizing import resize_plane
from chromaseg.nn.unet import UNet
from chromaseg.pipeline.coarse_to_fine import prepare_image
from chromaseg.targets.config import PipelineConfig
from chromaseg.teaching.configs import TrainingConfig
from chromaseg.teaching.perceptron import MLPConfig
from chromaseg.teaching.samples import TrainingSample, make_sample
from training.scenes import Scene
from training.skin_scenes import SkinScenes

# Where the subject sits in the training photos says nothing about users' photos. And the prior
# has already weighed the light; a classifier that does so again rejects skin on vivid backgrounds.
_LEFT_TO_THE_PRIOR = (
    *("position", "leaf_extent", "far_context"),
    *("chroma_vs_white_patch", "chroma_vs_gray_edge", "color_vs_image", "whitened"),
)
# One fit varies with its seed by about 0.005 of F1, so three are averaged.
_REGIONS = MLPConfig(
    hidden=(32, 16), steps=5000, l2_penalty=0.05, excluded_features=_LEFT_TO_THE_PRIOR
)
TRAINING = TrainingConfig(
    regions=tuple(replace(_REGIONS, seed=seed) for seed in range(3)),
    pixels=MLPConfig(hidden=(16,), steps=4000, l2_penalty=0.02, positive_weight=1.25),
)
_FLAT_WEIGHT = 0.22  # The least weight of a flat target, which the U-Net has no cue for.
UNSEEN = 10**8  # Seeds from here on were not used for a network.


def skin_samples(
    data: Path, prior: UNet | None, config: PipelineConfig, count: int = 2200
) -> list[TrainingSample]:
    """Half come from photos that the network never saw, on which it is as unsure as in use."""
    sources = _skin_sources(data)
    return samples_of(
        lambda i, flat: (
            sources[1].draw_flat(size=256, seed=UNSEEN + i)
            if flat
            else sources[i % 2].draw(size=448, seed=UNSEEN + i)
        ),
        count,
        prior,
        config,
    )


@cache
def _skin_sources(data: Path) -> list[SkinScenes]:
    return [SkinScenes(data / "skin/train", set_aside=aside, side=448) for aside in (True, False)]


def samples_of(
    draw: Callable[[int, bool], Scene], count: int, prior: UNet | None, config: PipelineConfig
) -> list[TrainingSample]:
    """A flat scene has only a few regions to learn from, so extra ones are drawn."""
    rng, samples = np.random.default_rng(0), []
    for index in track(range(count), "Samples", disable=not sys.stdout.isatty()):
        is_flat = index % 5 < 2
        rgb, cover, known = draw(index, is_flat)
        window, image, logits = prepare_image(rgb, None, prior, config)
        labels = (
            resize_plane(plane[window.slices], logits.shape) for plane in (cover * known, known)
        )
        sample = make_sample(image, logits, *labels, rng)
        if is_flat:
            np.maximum(sample.weights, _FLAT_WEIGHT, out=sample.weights, where=sample.is_target)
        samples.append(sample)
    return samples
