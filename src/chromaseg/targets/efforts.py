"""Which networks to fit, for the kind of labels that a user gave."""

from collections.abc import Sequence

from chromaseg.targets.examples import Example
from chromaseg.targets.features import WITH_PATTERNS, rows_of
from chromaseg.targets.fitting import Effort, Recipe
from chromaseg.targets.storage import MAX_WIDTH
from chromaseg.targets.target import Target

# A flexible network fits what the examples show, and a stiff one, blind to what sets one image
# apart from the next, keeps it from learning them by heart.
_TELLTALES = ("against_image", "whitened", "position", "leaf_extent")
_DENSE = Effort(
    (Recipe((32, 16), 1400, tiles=0), Recipe((16, 8), 500, 1, _TELLTALES)),
    Recipe((16,), 500, tiles=0, lean=1.2),
)
# Strokes run along the middle of things, and only stiff networks reach from there to the edges.
_STROKES = Effort(
    (Recipe((32, 16), 200, 4, tiles=0), Recipe((16, 8), 200, 4, _TELLTALES)),
    Recipe((16,), 200, 1, tiles=0, lean=1.2),
)
_QUICK = Effort((Recipe((24, 12), 55, 1),), Recipe((8,), 40, 1))
# A correction goes by how a region looks, and not by what the base or its surroundings say.
_CONTEXT = (*_TELLTALES, "near", "far", "size", "prior", "prior_logit", "against_sure")
_CORRECTION = Effort(
    (Recipe((24, 12), 300, 0.3, _CONTEXT, tiles=0),), Recipe((8,), 200, 0.3, tiles=0)
)
_QUICK_STEPS = 55


def effort_for(examples: Sequence[Example], base: Target | None, quick: bool) -> Effort:
    is_dense = any(example.as_given.is_dense for example in examples)
    if base and not is_dense and _takes_correction(base):
        effort = _CORRECTION._replace(corrects=(base.region_scorer, base.pixel_scorer))
        return effort.cut_to(_QUICK_STEPS) if quick else effort
    return _QUICK if quick else _DENSE if is_dense else _STROKES


def _takes_correction(base: Target) -> bool:
    """What skin knows cannot be relearned from a few photos, so it is only added to. A scorer
    that goes by patterns changes better if fitted anew, and a named color has no networks."""
    on_patterns = base.region_scorer.layers[0].weights[:, rows_of("patterns", WITH_PATTERNS)]
    pairs = (base.region_scorer, _CORRECTION.regions[0]), (base.pixel_scorer, _CORRECTION.pixels)
    return on_patterns.any(axis=1).mean() < 0.5 and all(
        len(scorer.layers) == len(recipe.hidden) + 1
        and max(len(layer.biases) for layer in scorer.layers) + recipe.hidden[0] <= MAX_WIDTH
        for scorer, recipe in pairs
    )
