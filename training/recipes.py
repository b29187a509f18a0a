"""How each shipped model is made: its network first, then the classifiers that build on it."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
from rich.progress import track

from chromaseg.arrays import TARGET, Doubles
from chromaseg.imaging.filters import upsample
from chromaseg.io.images import load_image
from chromaseg.io.masks import load_mask
from chromaseg.nn.fpn import FPN
from chromaseg.nn.layers import Layer
from chromaseg.nn.unet import UNet
from chromaseg.pipeline.adaptation import color_log_ratio
from chromaseg.pipeline.prompts import object_planes
from chromaseg.pipeline.working_image import analyze
from chromaseg.targets.config import CoarseToFine, ColorConfig, PipelineConfig
from chromaseg.targets.paper import whitened_mean
from chromaseg.targets.target import Target
from chromaseg.teaching.fitting import fit_classifiers
from chromaseg.teaching.samples import TrainingSample, make_sample
from training.calibration import calibrate_skin
from training.classifiers import TRAINING, UNSEEN
from training.clicks import fit_ranker, labelled_clicks
from training.contour_scenes import ContourScenes
from training.loop import Batch, Sample, contour_loss, distillation_loss, train
from training.networks import Backbone, TorchUNet
from training.object_scenes import ObjectScenes
from training.photos import mask_path
from training.pools import WORK
from training.skin_scenes import SkinScenes
from training.vegetation_colors import vegetation_table
from training.vegetation_scenes import VegetationScenes

SKIN_PASSES = CoarseToFine(
    coarse_side=320, min_side=192, max_side=448, margin=0.1, coarse_weight=0.5, min_gain=1.3
)


def skin_prior(data: Path) -> FPN:
    """Each stage keeps its results in the work folder, and resumes from them."""
    from training.fine_tuning import FineTuning, fine_tune  # These load timm and transformers.
    from training.pseudo_labels import label_pools
    from training.teacher import Teacher

    (data / WORK).mkdir(exist_ok=True)
    label_pools(Teacher(data), data)
    return fine_tune(SkinScenes(data).draw, FineTuning(steps=10_800), data / WORK / "student.pt")


def skin_target(data: Path, prior: FPN) -> Target:
    # Street photos are left out: the paper's method cannot find skin that small.
    names = ("lfw", "sfa", "fasseg", "hgr1", "hgr2b", "egohands", "ecu", "bahamonde", "cihp")
    sets = (sorted((data / "skin/train" / name / "images").iterdir())[:35] for name in names)
    direction = np.mean(list(map(_direction, sets)), axis=0)
    config = PipelineConfig(coarse_to_fine=SKIN_PASSES, min_peak=2)
    return calibrate_skin(
        data, Target(name="skin", direction=direction, config=config, prior=prior)
    )


def vegetation_prior(data: Path) -> UNet:
    small = Batch(side=96, count=16)
    batches = [small, small, Batch(side=160, count=6)]
    *layers, head = train(
        TorchUNet, _sampler(VegetationScenes(data)), steps=14_000, batches=batches
    )
    return UNet((*layers, head._replace(biases=head.biases - 0.2)))  # The Dice loss marks too much.


def vegetation_target(data: Path, prior: UNet) -> Target:
    return Target(
        name="vegetation",
        direction=_direction(sorted((data / "targets/wheat/train/images").iterdir())),
        config=PipelineConfig(
            working_side=480, color=ColorConfig(vote_weight=5, vote_power=12, max_shading=1)
        ),
        color_table=vegetation_table(),
        prior=prior,
    )


def object_prior(data: Path) -> UNet:
    draw = ObjectScenes(data).draw
    return UNet(train(TorchUNet, draw, steps=8000, batches=[Batch(side=128, count=12)]))


def object_target(data: Path, prior: UNet, count: int = 1000) -> Target:
    source, rng, samples = ObjectScenes(data), np.random.default_rng(0), []
    config = PipelineConfig()
    for index in track(range(count), "Samples"):
        rgb, cover, hint, seeds = source.prompted(
            config.prompt_side, UNSEEN + index, scale=2, masks=0
        )
        image = analyze(rgb, config, shape=rgb.shape[:2])
        small = image.tree.rgb
        logits = prior.logits(object_planes(small, hint, color_log_ratio(small, seeds)))
        samples.append(
            make_sample(image, upsample(logits[None])[0], cover, np.ones_like(cover), rng)
        )
    return _fit("object", np.zeros(3), samples, prior)


def click_ranker(data: Path) -> tuple[Layer, ...]:
    return fit_ranker(list(labelled_clicks(data, count=1400)))


def contour_network(data: Path) -> tuple[Layer, ...]:
    draw, batches = _sampler(ContourScenes(data)), [Batch(side=128, count=8)]
    return train(TorchUNet, draw, steps=2500, batches=batches, loss=contour_loss)


def backbone_network(data: Path) -> tuple[Layer, ...]:
    from training.distillation import DistillationScenes

    # The teacher is slower than the student, so its features are cached and reused.
    sample = cache(DistillationScenes(data, side=160).sample)
    return train(
        Backbone,
        lambda side, seed: sample(side, seed % 12_007),
        steps=7000,
        batches=[Batch(side=160, count=12)],
        loss=distillation_loss,
    )


def _sampler(scenes: VegetationScenes | ContourScenes) -> Callable[[int, int], Sample]:
    return lambda side, seed: scenes.draw(side, seed).sample()


def encoder_network(data: Path) -> list[Layer]:
    from training.encoder import distill_encoder

    return distill_encoder(data)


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
