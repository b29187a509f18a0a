"""Data augmentation: random zoom, tiling, flips and color jitter."""

import numpy as np
from numpy.random import Generator

from chromaseg.arrays import Floats
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import resize
from chromaseg.pipeline.working_image import working_shape
from chromaseg.teaching.examples import Example

_ZOOM = (0.55, 1.8)  # The side of a crop, relative to its image.
# The standard deviation of each kind of color jitter, as a logarithm.
_CAST, _EXPOSURE, _SATURATION, _GAMMA, _TONE = 0.12, 0.8, 0.3, 0.2, 0.25


def random_zoom(example: Example, side: int, rng: Generator) -> Example:
    """A random crop or reflection padding, with color jitter. Padding is left unlabelled."""
    zoom = np.exp(rng.uniform(*np.log(_ZOOM)))
    spans = []
    for old in example.rgb.shape[:2]:
        length = max(int(old * zoom), 1)
        start = (old - length) // 2 if length > old else rng.integers(old - length + 1)
        spans.append(start + np.arange(length))
    crop = _crop(example, Box.whole(example.rgb.shape), *spans)
    rows, columns = (
        (span < 0) | (span >= old) for span, old in zip(spans, example.rgb.shape[:2], strict=True)
    )
    crop.labels[rows, :, :2] = crop.labels[:, columns, :2] = 0
    return _jitter(crop, example, side, rng)


def random_tiling(example: Example, side: int, rng: Generator) -> Example:
    """A small patch on the target or off it, repeated, which shows a cover near all or nothing."""
    cover, known = example.labels[..., 0], example.labels[..., 1]
    on_target = example.has_target and (rng.random() < 0.5 or not example.has_background)
    y, x = divmod(
        int(rng.choice(np.flatnonzero(cover if on_target else known > cover))), cover.shape[1]
    )
    reach = rng.uniform(0.05, 0.2) * cover.size**0.5
    patch = Box(x, y, x + 1, y + 1).grown(reach, reach, cover.shape)
    return _jitter(_crop(example, patch, *map(np.arange, cover.shape)), example, side, rng)


def _crop(example: Example, box: Box, rows: np.ndarray, columns: np.ndarray) -> Example:
    """These rows and columns of the box, with reflection padding."""
    rows, columns = (
        np.minimum(span % (2 * side), (-1 - span) % (2 * side))
        for span, side in zip((rows, columns), box.shape, strict=True)
    )
    return Example(
        *(part[box.slices][rows].take(columns, axis=1) for part in (example.rgb, example.labels))
    )


def _jitter(crop: Example, original: Example, side: int, rng: Generator) -> Example:
    """Resize, flip at random, and jitter gamma, the target's tone and the illuminant."""
    shape = working_shape(original.rgb.shape, side)
    order = np.arange(shape[1])[:: rng.choice([1, -1])]
    crop = Example(*(resize(part, shape).take(order, axis=1) for part in (crop.rgb, crop.labels)))
    levels = np.arange(256, dtype=np.float32) / 255
    colors = (255 * levels ** np.float32(np.exp(rng.normal(0, _GAMMA)))).take(crop.rgb)
    if original.is_dense:  # On scribbles, this would paint the strokes in.
        tone, cover = np.exp(rng.normal(0, _TONE) + rng.normal(0, _TONE / 5, 3)), crop.cover
        for channel in range(3):
            colors[..., channel] *= 1 + cover * np.float32(tone[channel] - 1)
    colors = colors.reshape(-1, 3) @ _random_illuminant(rng) + np.float32(0.5)
    return Example(colors.clip(0, 255).astype(np.uint8).reshape(crop.rgb.shape), crop.labels)


def _random_illuminant(rng: Generator) -> Floats:
    """A color matrix. Many are mild, so that absolute color stays informative."""
    strength = 1 if rng.random() < 0.6 else 0.2
    warmth, tint = rng.normal(0, [_CAST * strength, 0.4 * _CAST * strength])
    gains = np.exp([warmth, tint, -warmth])
    gains *= np.exp(rng.uniform(-_EXPOSURE * strength, 0.15)) / gains.max()
    saturation = np.exp(rng.normal(0, _SATURATION))
    matrix: Floats = ((saturation * np.eye(3) + (1 - saturation) / 3) * gains).astype(np.float32)
    return matrix
