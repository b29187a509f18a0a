"""Varied views of an example, which let five images stand for many."""

import numpy as np
from numpy.random import Generator

from chromaseg.arrays import Floats
from chromaseg.geometry import Box
from chromaseg.resampling import resize
from chromaseg.targets.examples import Example
from chromaseg.targets.scene import working_shape

_ZOOM = (0.55, 1.8)  # The side of a view, relative to its image.
# The spread of each random change of color, as a logarithm.
_CAST, _EXPOSURE, _SATURATION, _GAMMA, _TONE = 0.12, 0.8, 0.3, 0.2, 0.25


def shifted_view(example: Example, rng: Generator) -> Example:
    """The example from nearer or farther, in another light. What this adds is left unlabelled."""
    zoom = np.exp(rng.uniform(*np.log(_ZOOM)))
    spans = []
    for side in example.rgb.shape[:2]:
        length = max(int(side * zoom), 1)
        start = (side - length) // 2 if length > side else rng.integers(side - length + 1)
        spans.append(start + np.arange(length))
    view = _cut(example, Box.whole(example.rgb.shape), *spans)
    rows, columns = (
        (span < 0) | (span >= side) for span, side in zip(spans, example.rgb.shape[:2], strict=True)
    )
    view.labels[rows, :, :2] = view.labels[:, columns, :2] = 0
    return _relit(view, example, rng)


def tiled_view(example: Example, rng: Generator) -> Example:
    """A small patch on the target or off it, repeated, which shows a cover near all or nothing."""
    cover, known = example.labels[..., 0], example.labels[..., 1]
    on_target = example.has_target and (rng.random() < 0.5 or not example.has_background)
    y, x = divmod(
        int(rng.choice(np.flatnonzero(cover if on_target else known > cover))), cover.shape[1]
    )
    reach = rng.uniform(0.05, 0.2) * cover.size**0.5
    patch = Box(x, y, x + 1, y + 1).grown(reach, reach, cover.shape)
    return _relit(_cut(example, patch, *map(np.arange, cover.shape)), example, rng)


def _cut(example: Example, box: Box, rows: np.ndarray, columns: np.ndarray) -> Example:
    """These rows and columns of the box, which goes on past its borders as in a mirror."""
    rows, columns = (
        np.minimum(span % (2 * side), (-1 - span) % (2 * side))
        for span, side in zip((rows, columns), box.shape, strict=True)
    )
    return Example(
        *(part[box.slices][rows].take(columns, axis=1) for part in (example.rgb, example.labels))
    )


def _relit(view: Example, original: Example, rng: Generator) -> Example:
    """At the working size, mirrored or not, and with another camera, tone of target and light."""
    shape = working_shape(original.rgb.shape)
    order = np.arange(shape[1])[:: rng.choice([1, -1])]
    view = Example(*(resize(part, shape).take(order, axis=1) for part in (view.rgb, view.labels)))
    levels = np.arange(256, dtype=np.float32) / 255
    colors = (255 * levels ** np.float32(np.exp(rng.normal(0, _GAMMA)))).take(view.rgb)
    if original.is_dense:  # On scribbles, this would paint the strokes in.
        tone, cover = np.exp(rng.normal(0, _TONE) + rng.normal(0, _TONE / 5, 3)), view.cover
        for channel in range(3):
            colors[..., channel] *= 1 + cover * np.float32(tone[channel] - 1)
    colors = colors.reshape(-1, 3) @ _random_light(rng) + np.float32(0.5)
    return Example(colors.clip(0, 255).astype(np.uint8).reshape(view.rgb.shape), view.labels)


def _random_light(rng: Generator) -> Floats:
    """A color matrix. Many lights are mild, so that absolute color keeps some of its say."""
    strength = 1 if rng.random() < 0.6 else 0.2
    warmth, tint = rng.normal(0, [_CAST * strength, 0.4 * _CAST * strength])
    gains = np.exp([warmth, tint, -warmth])
    gains *= np.exp(rng.uniform(-_EXPOSURE * strength, 0.15)) / gains.max()
    saturation = np.exp(rng.normal(0, _SATURATION))
    matrix: Floats = ((saturation * np.eye(3) + (1 - saturation) / 3) * gains).astype(np.float32)
    return matrix
