"""Labelled examples, and the varied views of them that let five images stand for many."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.geometry import Box
from chromaseg.resampling import as_shares, resize, shrunk_shape
from chromaseg.targets.adaptation import color_contrast
from chromaseg.targets.scene import working_shape

_KEPT_PIXELS = 400 * 400  # Enough for the closest view.
_ZOOM = (0.55, 1.8)  # The side of a view, relative to its image.
_PURE=.05
_PAD=0
_PATCHES = 0.2
_CAST, _EXPOSURE, _SATURATION, _GAMMA, _TONE = 0.12, 0.8, 0.3, 0.2, 0.25


@dataclass(frozen=True, eq=False)
class Example:
    """A small image. Its label planes hold, from 0 to 255, each pixel's share that is target, that
    is labelled, and that is opaque."""

    rgb: Bytes
    labels: Bytes

    @classmethod
    def of(cls, rgb: Bytes, is_target: Bools, known: Bools, opaque: Bools | None) -> "Example":
        shape = shrunk_shape(rgb.shape, _KEPT_PIXELS)
        opaque = np.ones_like(known) if opaque is None else opaque
        masks = (is_target & opaque, known & opaque, opaque)
        planes = [resize(mask.view(np.uint8)[..., None] * np.uint8(255), shape) for mask in masks]
        return cls(resize(rgb, shape), np.dstack(planes))

    @property
    def cover(self) -> Floats:
        return as_shares(self.labels[..., 0])

    @property
    def known(self) -> Floats:
        return as_shares(self.labels[..., 1])

    @property
    def opaque(self) -> Bools | None:
        opaque = self.labels[..., 2] >= 128
        return None if opaque.all() else opaque

    @property
    def has_target(self) -> bool:
        return bool(self.labels[..., 0].any())

    @property
    def has_background(self) -> bool:
        return bool((self.labels[..., 1] > self.labels[..., 0]).any())

    def corrected(self, guess: Bools) -> "Example":
        """Fill what is unlabelled from a guess, except for colors where the labels overrule it."""
        cover, known = self.cover, self.known
        disputed = np.zeros_like(guess)
        for wrong, side in ((cover * ~guess, ~guess), ((known - cover) * guess, guess)):
            if wrong.sum() > 0.2 * (known * side).sum() > 0:
                disputed |= side & (color_contrast(self.rgb, wrong[::2, ::2].copy()) > 0)
        return self._filled(guess, ~disputed)

    def with_assumed_background(self) -> "Example":
        """For strokes on the target alone: colors that the strokes do not have are background."""
        unlike = color_contrast(self.rgb, self.cover[::2, ::2].copy()) < -1
        return self._filled(np.zeros_like(unlike), unlike)

    def _filled(self, is_target: Bools, where: Bools) -> "Example":
        """With more labels, which together weigh about twice as much as the present ones."""
        where = where & (self.labels[..., 1] == 0) & (self.labels[..., 2] >= 128)
        weight = np.clip(2 * 255 * self.known.sum() / max(where.sum(), 1), 4, 255)
        labels = self.labels.copy()
        labels[where, 1], labels[where & is_target, 0] = weight, weight
        return replace(self, labels=labels)

    def at(self, shape: tuple[int, ...]) -> "Example":
        return Example(resize(self.rgb, shape), resize(self.labels, shape))

    def varied(self, rng: Generator) -> "Example":
        """A view from nearer or farther, in another light, at the working size."""
        zoom = np.exp(rng.uniform(*np.log(_ZOOM)))
        window = self._patch(rng) if rng.random() < _PATCHES else Box.whole(self.rgb.shape)
        height, width = (max(int(side * zoom), 1) for side in self.rgb.shape[:2])
        rows, columns = (
            _span(rng, window.y0, window.y1, height),
            _span(rng, window.x0, window.x1, width),
        )
        columns = columns[:: rng.choice([1, -1])]
        view = Example(*(part[rows].take(columns, axis=1) for part in (self.rgb, self.labels)))
        if _PAD and window == Box.whole(self.rgb.shape):
            for ax, (idx, side) in enumerate(((rows, self.rgb.shape[0]), (columns, self.rgb.shape[1]))):
                if len(idx) > side:
                    d = np.abs(np.arange(len(idx)) - len(idx) / 2) > side / 2
                    (view.labels if ax == 0 else view.labels.transpose(1, 0, 2))[d, :, :2] = 0
        view = view.at(working_shape(self.rgb.shape))

        levels = np.arange(256, dtype=np.float32) / 255
        colors = (255 * levels ** np.float32(np.exp(rng.normal(0, _GAMMA)))).take(view.rgb)
        if self.labels[..., 1].mean() > 200:  # On scribbles, this would paint the strokes in.
            tone = np.exp(rng.normal(0, _TONE) + rng.normal(0, _TONE / 5, 3)).astype(np.float32)
            for channel in range(3):
                colors[..., channel] *= 1 + view.cover * (tone[channel] - 1)
        colors = colors.reshape(-1, 3) @ _random_light(rng) + np.float32(0.5)
        return replace(view, rgb=colors.clip(0, 255).astype(np.uint8).reshape(view.rgb.shape))

    def _patch(self, rng: Generator) -> Box:
        """A small box on the target or off it. Tiled, it shows a cover of all or nothing."""
        cover, known = self.labels[..., 0], self.labels[..., 1]
        spots = np.flatnonzero(cover if rng.random() < 0.5 else known > cover)
        if not len(spots):
            return Box.whole(cover.shape)
        y, x = divmod(int(rng.choice(spots)), cover.shape[1])
        reach = rng.uniform(0.08, 0.2) * cover.size**0.5
        box = Box(x, y, x + 1, y + 1).grown(reach, reach, cover.shape)
        share = cover[box.slices].sum() / known[box.slices].sum()
        return box if not _PURE < share < 1 - _PURE else Box.whole(cover.shape)


def _span(rng: Generator, low: int, high: int, length: int) -> np.ndarray:
    """`length` indices from `low` up to `high`. Past these, the image goes on as in a mirror."""
    side = high - low
    start = rng.integers(min(side - length, 0), max(side - length, 0) + 1)
    if _PAD and length > side: start = (side - length) // 2
    indices = (start + np.arange(length)) % (2 * side)
    return low + np.minimum(indices, 2 * side - 1 - indices)


def _random_light(rng: Generator) -> Floats:
    """A color matrix. Many lights are mild, so that absolute color keeps some of its say."""
    strength = 1 if rng.random() < 0.6 else 0.2
    warmth, tint = rng.normal(0, [_CAST * strength, 0.4 * _CAST * strength])
    gains = np.exp([warmth, tint, -warmth])
    gains *= np.exp(rng.uniform(-_EXPOSURE * strength, 0.15)) / gains.max()
    saturation = np.exp(rng.normal(0, _SATURATION))
    matrix: Floats = ((saturation * np.eye(3) + (1 - saturation) / 3) * gains).astype(np.float32)
    return matrix
