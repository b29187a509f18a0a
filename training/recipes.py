"""How each shipped model is made: its network first, then the scorers that build on it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from rich.progress import track

from chromaseg.arrays import TARGET, Doubles
from chromaseg.imaging.filters import upsample
from chromaseg.io.images import load_image
from chromaseg.io.masks import load_mask
from chromaseg.nn.layers import Layer
from chromaseg.nn.unet import UNet
from chromaseg.pipeline.adaptation import color_log_ratio
from chromaseg.pipeline.prompts import object_planes
from chromaseg.pipeline.working_image import analyze
from chromaseg.targets.config import PipelineConfig
from chromaseg.targets.paper import whitened_mean
from chromaseg.targets.target import Target
from chromaseg.teaching.fitting import fit_classifiers
from chromaseg.teaching.samples import TrainingSample, make_sample
from training.contour_scenes import ContourScenes
from training.loop import contour_loss, distillation_loss, train
from training.networks import Backbone, TorchUNet, WideUNet
from training.object_scenes import ObjectScenes
from training.photos import mask_path
from training.samples import TRAINING, UNSEEN, samples_of, skin_samples
from training.skin_scenes import SkinScenes
from training.vegetation_scenes import VegetationScenes


def skin_prior(data: Path) -> UNet:
    scenes = SkinScenes(data / "skin/train")
    # Small scenes are cheap, and large ones teach context.
    batches = ((128, 24), (160, 18), (128, 24), (224, 9))
    return UNet(train(WideUNet, lambda *args: scenes.draw(*args).sample(), 27_000, batches))


def skin_target(data: Path, prior: UNet) -> Target:
    # Street photos are left out: the paper's method cannot find skin that small.
    names = ("lfw", "sfa", "fasseg", "hgr1", "hgr2b", "egohands", "ecu", "bahamonde", "cihp")
    sets = (sorted((data / "skin/train" / name / "images").iterdir())[:35] for name in names)
    direction = np.mean(list(map(_direction, sets)), axis=0)
    return replace(
        _fit("skin", direction, skin_samples(data, prior, PipelineConfig()), prior), residual=True
    )


def vegetation_prior(data: Path) -> UNet:
    scenes = VegetationScenes(data)
    return UNet(train(TorchUNet, lambda *args: scenes.draw(*args).sample(), 8000, ((96, 16),)))


def vegetation_target(data: Path, prior: UNet, count: int = 900) -> Target:
    source = VegetationScenes(data)
    samples = samples_of(
        lambda i, flat: source.draw(320, UNSEEN + i, flat),
        count,
        prior,
        PipelineConfig().with_backbone(),
    )
    direction = _direction(sorted((data / "targets/wheat/train/images").iterdir()))
    return _fit("vegetation", direction, samples, prior)


def object_prior(data: Path) -> UNet:
    return UNet(train(TorchUNet, ObjectScenes(data).draw, 8000))


def object_target(data: Path, prior: UNet, count: int = 1000) -> Target:
    source, rng, samples = ObjectScenes(data), np.random.default_rng(0), []
    config = PipelineConfig()
    for index in track(range(count), "Scorers"):
        rgb, cover, hint, seeds = source.prompted(
            config.prompt_side, UNSEEN + index, scale=2, masks=0
        )
        scene = analyze(rgb, config, shape=rgb.shape[:2])
        small = scene.tree.rgb
        logits = prior.logits(object_planes(small, hint, color_log_ratio(small, seeds)))
        samples.append(
            make_sample(scene, upsample(logits[None])[0], cover, np.ones_like(cover), rng)
        )
    return _fit("object", np.zeros(3), samples, prior)


def contour_network(data: Path) -> tuple[Layer, ...]:
    scenes = ContourScenes(data)
    return train(
        TorchUNet, lambda *args: scenes.draw(*args).sample(), 2500, ((128, 8),), contour_loss
    )


def backbone_network(data: Path) -> tuple[Layer, ...]:
    from training.distillation import DistillationScenes

    # The teacher is slower than its pupil, so each of its answers is used several times.
    sample = cache(DistillationScenes(data, 160).sample)
    return train(
        Backbone,
        lambda side, seed: sample(side, seed % 12_007),
        7000,
        ((160, 12),),
        distillation_loss,
    )


def _fit(name: str, direction: Doubles, samples: list[TrainingSample], prior: UNet) -> Target:
    regions, pixels = fit_classifiers(samples, TRAINING)
    return Target(
        name=name,
        direction=direction,
        config=samples[0].image.config,
        region_classifier=regions,
        pixel_classifier=pixels,
        prior=prior,
    )


def _direction(paths: Iterable[Path]) -> Doubles:
    """The paper's preprocessing step: the mean of Eq. 3 over labelled images."""
    means = []
    for path in paths:
        rgb, is_target = load_image(path).rgb, load_mask(mask_path(path)) == TARGET
        if is_target.any():
            means.append(whitened_mean(rgb, is_target))
    return np.mean(means, axis=0)
