"""How to fit the region and pixel classifiers, for the kind of labels that a user gave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chromaseg.nn.mlp import MLP
from chromaseg.targets.file_format import MAX_WIDTH
from chromaseg.targets.target import Target
from chromaseg.teaching.examples import Example
from chromaseg.teaching.perceptron import MLPConfig


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    regions: tuple[MLPConfig, ...]  # An ensemble, whose logits are averaged.
    pixels: MLPConfig
    residual_of: tuple[MLP, MLP] | None = None  # If set, only the errors of these are fitted.

    def limited_to(self, *, steps: int) -> "TrainingConfig":
        *regions, pixels = (
            replace(x, steps=min(x.steps, steps)) for x in (*self.regions, self.pixels)
        )
        return replace(self, regions=tuple(regions), pixels=pixels)


# These features identify an image, so one strongly regularized member of the ensemble goes without.
_IMAGE_SPECIFIC = ("color_vs_image", "whitened", "position", "leaf_extent")
_DENSE = TrainingConfig(
    regions=(
        MLPConfig(hidden=(32, 16), steps=1400, tiled_weight=0),
        MLPConfig(hidden=(16, 8), steps=500, l2_penalty=1, excluded_features=_IMAGE_SPECIFIC),
    ),
    pixels=MLPConfig(hidden=(16,), steps=500, tiled_weight=0, positive_weight=1.2),
)
# Strokes run along the middle of things. Only regularized fits generalize from there to the edges.
_STROKES = TrainingConfig(
    regions=(
        MLPConfig(hidden=(32, 16), steps=200, l2_penalty=4, tiled_weight=0),
        MLPConfig(hidden=(16, 8), steps=200, l2_penalty=4, excluded_features=_IMAGE_SPECIFIC),
    ),
    pixels=replace(_DENSE.pixels, steps=200, l2_penalty=1),
)
_QUICK_STEPS = 55
_QUICK = TrainingConfig(
    regions=(MLPConfig(hidden=(24, 12), steps=_QUICK_STEPS, l2_penalty=1),),
    pixels=MLPConfig(hidden=(8,), steps=40, l2_penalty=1),
)
# A correction depends on a region's own appearance, not on the prior or the surroundings.
_CONTEXT = (
    *_IMAGE_SPECIFIC, "near_context", "far_context", "size",
    "prior", "prior_logit", "distance_to_confident",
)  # fmt: skip
_RESIDUAL = MLPConfig(hidden=(8,), steps=200, l2_penalty=0.3, tiled_weight=0)
_CORRECTION = TrainingConfig(
    regions=(replace(_RESIDUAL, hidden=(24, 12), steps=300, excluded_features=_CONTEXT),),
    pixels=_RESIDUAL,
)


def training_config_for(
    examples: Sequence[Example], base: Target | None, quick: bool
) -> TrainingConfig:
    is_dense = any(example.as_given.is_dense for example in examples)
    old = base and base.residual and base.classifiers
    if old and not is_dense and _has_room(old):
        training = replace(_CORRECTION, residual_of=old)
        return training.limited_to(steps=_QUICK_STEPS) if quick else training
    return _QUICK if quick else _DENSE if is_dense else _STROKES


def _has_room(classifiers: tuple[MLP, MLP]) -> bool:
    """Whether residual networks can be joined to these within the file format's limits."""
    return all(
        len(old.layers) == len(new.hidden) + 1
        and max(len(layer.biases) for layer in old.layers) + new.hidden[0] <= MAX_WIDTH
        for old, new in zip(classifiers, (*_CORRECTION.regions, _CORRECTION.pixels), strict=True)
    )
