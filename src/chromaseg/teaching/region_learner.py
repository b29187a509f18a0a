"""Fits a target's region and pixel classifiers on top of a base target's U-Net."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from numpy.random import Generator

from chromaseg.imaging.resizing import resize_nearest
from chromaseg.pipeline.coarse_to_fine import prepare_image
from chromaseg.targets.target import Target
from chromaseg.teaching.augmentation import AugmentationConfig, View
from chromaseg.teaching.configs import TrainingConfig, training_config_for
from chromaseg.teaching.examples import Example
from chromaseg.teaching.fitting import fit_classifiers
from chromaseg.teaching.samples import TrainingSample, has_both_classes, make_sample

_FOLD_STEPS = 150
_AUGMENTATION = AugmentationConfig(
    views=140, stretch=0, tiled=0.3, turned=0, jittered=1, toned=1, cast=(0.12, 0.048), mild=0.4
)


@dataclass(frozen=True)
class RegionLearner:
    blank: Target  # All but the classifiers.
    training: TrainingConfig
    augmentation: AugmentationConfig
    excluded_features: tuple[str, ...]

    @classmethod
    def of(
        cls, blank: Target, examples: Sequence[Example], base: Target, quick: bool
    ) -> "RegionLearner":
        training = training_config_for(examples, base, quick)
        residual = training.residual_of is not None
        # With strokes, or a photo or two, a classifier would overfit to position.
        has_few = not residual and sum(example.is_dense for example in examples) < 3
        return cls(
            replace(
                blank,
                prior=base.prior,
                presence=base.presence if residual else None,
                residual=residual,
            ),
            training,
            replace(_AUGMENTATION, views=3) if quick else _AUGMENTATION,
            ("position", "leaf_extent") if has_few else (),
        )

    def sample(self, view: View, rng: Generator) -> TrainingSample:
        example, target = view.example, self.blank
        window, image, prior = prepare_image(
            example.rgb, example.opaque, target.prior, target.config
        )
        part = Example(image.rgb, resize_nearest(example.labels[window.slices], prior.shape))
        sample = make_sample(image, prior, part.cover, part.known, rng)
        sample.zero_features(*self.excluded_features)
        return sample._replace(tiled=view.tiled)

    def fit(self, samples: Sequence[TrainingSample], *, is_fold: bool = False) -> Target | None:
        """None if the samples lack the target or the background."""
        if not has_both_classes(samples):
            return None
        training = self.training.limited_to(steps=_FOLD_STEPS) if is_fold else self.training
        regions, pixels = fit_classifiers(samples, training)
        return replace(self.blank, region_classifier=regions, pixel_classifier=pixels)
