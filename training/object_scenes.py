"""Random objects of every kind, each with a prompt as a person or a tracker would give it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from chromaseg.arrays import Bytes, Floats
from chromaseg.imaging.components import mask_components
from chromaseg.imaging.filters import box_blur, downsample
from chromaseg.imaging.geometry import Box
from chromaseg.imaging.resizing import mask_coverage, resize
from chromaseg.pipeline.adaptation import color_log_ratio
from chromaseg.pipeline.prompts import Prompt, hint_from_mask, object_planes, window_around
from training.bsds import image_paths, read_segmentations
from training.loop import Sample
from training.photos import is_set_aside, mask_path
from training.scenes import log_uniform, photograph, pick, relight, smooth_noise

NO_POINTS = np.empty((0, 2), int)


class Instance(NamedTuple):
    rgb: Bytes
    labels: np.ndarray
    label: int
    box: Box


class ObjectScenes:
    """Segments that people outlined, connected components of skin, and synthetic shapes."""

    def __init__(self, data: Path, *, set_aside: bool = False) -> None:
        self.segments, self.skin, self.textures = [], [], []
        for path, truth in image_paths(data, "train"):
            if is_set_aside(path) == set_aside:
                self.textures.append(rgb := np.array(Image.open(path).convert("RGB")))
                for labels in read_segmentations(truth):
                    self.segments += instances_of(rgb, labels, smallest=600)
        for name, step in (("ccp", 4), ("lfw", 4), ("hgr1", 1), ("no-skin", 1)):
            for path in sorted((data / "skin/train" / name / "images").iterdir())[::step]:
                if is_set_aside(path) == set_aside:
                    self.textures.append(rgb := np.array(Image.open(path).convert("RGB")))
                    parts = mask_components(np.array(Image.open(mask_path(path))) == 255)
                    self.skin += instances_of(rgb, parts.astype(np.uint16), smallest=1000)

    def draw(self, side: int, seed: int) -> Sample:
        rgb, cover, hint, seeds = self.prompted(side, seed)
        return object_planes(rgb, hint, color_log_ratio(rgb, seeds)), cover, np.ones_like(cover)

    def prompted(
        self, side: int, seed: int, scale: int = 1, masks: float = 0.27
    ) -> tuple[Bytes, Floats, Floats, Floats]:
        """A window and its cover, at `scale` times the side; and its hint and foreground seeds."""
        rng = np.random.default_rng(seed)
        instance = self.instance(rng)
        height, width = instance.box.shape
        shape, half = instance.labels.shape, (side // 2, side // 2)
        kind = rng.choice(["mask", "box", "clicks"], p=[masks, 0.73 - masks, 0.27])

        margins = rng.uniform(-0.02, 0.32 if rng.random() < 0.6 else 0.14, 4) * (
            [width, height] * 2
        )
        corners = np.rint(instance.box + margins * [-1, -1, 1, 1]).clip(0, [shape[1], shape[0]] * 2)
        box = Box(*corners.astype(int).tolist())
        window = window_around(box if kind == "box" or rng.random() < 0.5 else instance.box, shape)
        if kind == "clicks" and rng.random() < 0.5:  # The coarse pass, over the whole image.
            window = box.grown(*rng.uniform(0.2, 2.5) * np.full(2, max(box.shape)), shape)
        inside = instance.labels[window.slices] == instance.label
        full = (scale * side, scale * side)
        rgb = resize(instance.rgb[window.slices], full).astype(np.float32)
        if rng.random() < 0.5:
            rgb = rgb[..., rng.permutation(3) if rng.random() < 0.85 else rng.integers(3, size=3)]
        rgb, cover = photograph(rng, relight(rng, rgb)), mask_coverage(inside, full)

        if kind == "mask":
            rough = _deformed(rng, mask_coverage(inside, (side, side)))
            hint = hint_from_mask(rough)
            seeds = downsample(_deformed(rng, mask_coverage(inside, (side, side)))[None])[0]
        else:
            clicks = rng.choice([1, 1, 1, 2, 3, 5]) if kind == "clicks" else rng.random() < 0.1
            negatives = rng.choice([0, 0, 0, 1, 3]) if clicks else rng.random() < 0.1
            points, not_points = _clicks(rng, inside, clicks), _clicks(rng, ~inside, negatives)
            prompt = Prompt(
                box if kind == "box" else None, points + window[:2], not_points + window[:2]
            )
            hint, seeds = prompt.hint(window, half)
        turns, flip = rng.integers(4), rng.choice([-1, 1])
        layers = (rgb, cover, hint, seeds)
        return tuple(np.rot90(layer, turns)[::flip].copy() for layer in layers)

    def instance(self, rng: Generator) -> Instance:
        kind = rng.random()
        if kind > 0.42:
            return self._synthetic(rng)
        instances = self.segments if kind < 0.3 else self.skin
        return pick(rng, instances)

    def _synthetic(self, rng: Generator, side: int = 176) -> Instance:
        """A shape among others, some of which share its material."""
        plain = rng.random() < 0.2
        rgb, material = self._material(rng, side, plain), self._material(rng, side, plain)
        if rng.random() < 0.3:  # A stain: a darker or tinted part of its background.
            material = (
                0.75 * rgb * np.exp(rng.normal(-0.1, 0.2) + rng.normal(0, 0.14, 3)) + material / 4
            )
        for _ in range(rng.integers(5)):
            other = material if rng.random() < 0.3 else self._material(rng, side, plain)
            center = side / 2 + side * rng.uniform(0.35, 0.55) * _unit(rng.uniform(0, 7))
            alpha = self._shape(rng, side, center, side * rng.uniform(0.04, 0.22))[..., None]
            rgb = rgb + alpha * (other - rgb)
        alpha = self._shape(rng, side, np.full(2, side / 2), side * log_uniform(rng, 0.07, 0.36))
        if rng.random() < 0.3:
            shadow = np.roll(box_blur(alpha[None], 2)[0], rng.integers(-9, 10, 2), (0, 1))
            rgb = rgb * (1 - rng.uniform(0.2, 0.7) * shadow[..., None])
        soft = box_blur(alpha[None], rng.choice([0, 0, 0, 1, 1, 2]))[0]
        rgb = np.clip(rgb + soft[..., None] * (material - rgb), 0, 255).astype(np.uint8)
        instances = instances_of(rgb, (alpha > 0.5).view(np.uint8), smallest=40)
        return instances[0] if instances else self._synthetic(rng)

    def _material(self, rng: Generator, side: int, plain: bool) -> Floats:
        color = rng.uniform(10, 245, 3).astype(np.float32)
        if plain:
            return np.broadcast_to(color, (side, side, 3))
        texture = pick(rng, self.textures)
        extent = int(log_uniform(rng, 16, min(*texture.shape[:2], 300)))
        y, x = (rng.integers(length - extent + 1) for length in texture.shape[:2])
        patch = resize(texture[y : y + extent, x : x + extent], (side, side)).astype(np.float32)
        if rng.random() < 0.55:  # Mostly of one color, as most objects are.
            mean = patch[::8, ::8].mean(axis=(0, 1))
            base = mean if rng.random() < 0.6 else (mean + color) / 2
            return base + np.float32(rng.uniform(0.25, 0.8)) * (patch - mean)
        return patch

    def _shape(self, rng: Generator, side: int, center: np.ndarray, radius: float) -> Floats:
        canvas = Image.new("L", (2 * side, 2 * side))
        pen, kind = ImageDraw.Draw(canvas), rng.random()
        center, radius = 2 * center, 2 * radius

        def outline(offsets: np.ndarray) -> list[float]:
            return (center + offsets).ravel().tolist()

        angles = np.linspace(0, 2 * np.pi, 48)
        if kind < 0.35:  # A blob.
            waves = [
                rng.normal(0, 0.2 / k) * np.cos(k * angles + rng.uniform(0, 7)) for k in range(1, 9)
            ]
            radii = radius * np.exp(rng.uniform(0, 1.3) * sum(waves))
            pen.polygon(outline(_unit(angles) * radii[:, None]), fill=255)
        elif kind < 0.45:
            corners = rng.integers(3, 7)
            turn = (
                rng.choice([np.pi / 4, rng.uniform(0, 7)])
                + 2 * np.pi * np.arange(corners) / corners
            )
            pen.polygon(outline(radius * _unit(turn) * rng.uniform(0.5, 1.2, 2)), fill=255)
        elif kind < 0.7:  # Leaves or limbs around a center.
            for _ in range(rng.integers(2, 9)):
                along, length = _unit(rng.uniform(0, 7)), radius * rng.uniform(0.25, 0.6)
                axes = np.array([along, [-along[1], along[0]]]) * [[1], [rng.uniform(0.15, 0.8)]]
                pen.polygon(
                    outline(length * (_unit(angles) @ axes + rng.uniform(0.6, 1.1) * along)),
                    fill=255,
                )
        elif kind < 0.8:  # A pen stroke, a wire or a ring.
            path = sum(
                _unit(k * angles + rng.uniform(0, 7)) * rng.normal(0, 0.6 / k, 2) for k in (1, 2, 3)
            )
            width = max(int(radius * log_uniform(rng, 0.03, 0.25)), 3)
            pen.line(outline(radius * path[: rng.integers(20, 49)]), 255, width, "curve")
        else:  # A real silhouette.
            instance = pick(rng, self.segments)
            silhouette = Image.fromarray(instance.labels[instance.box.slices] == instance.label)
            size = (2 * radius * rng.uniform(0.7, 1.1, 2)).astype(int) + 1
            canvas.paste(silhouette.resize(size.tolist()), (center - size / 2).astype(int).tolist())
        return np.asarray(canvas.reduce(2), np.float32) / 255


def instances_of(rgb: Bytes, labels: np.ndarray, smallest: int) -> list[Instance]:
    """The labels that are neither slivers nor nearly the whole image."""
    sizes = np.bincount(labels.ravel())
    instances = []
    for label in np.flatnonzero((sizes >= smallest) & (sizes < 0.8 * labels.size)):
        box = Box.around(labels == label)
        if label and min(box.shape) >= 8:
            instances.append(Instance(rgb, labels, label, box))
    return instances


def _unit(angle: float | np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def _clicks(rng: Generator, mask: np.ndarray, count: int) -> np.ndarray:
    """People click well inside an object."""
    if not count or not mask.any():
        return NO_POINTS
    depth = box_blur(mask[None].astype(np.float32), max(min(mask.shape) // 30, 1))[0] * mask
    spots = rng.choice(np.flatnonzero(depth >= 0.9 * depth.max()), int(count))
    return np.column_stack(np.unravel_index(spots, mask.shape)[::-1])


def _deformed(rng: Generator, cover: Floats) -> Floats:
    """Elastic deformation: the mask as a tracker might predict it from the frame before."""
    side, amount = len(cover), log_uniform(rng, 0.7, 6)
    ys, xs = (
        (grid + amount * (0.6 * rng.normal() + smooth_noise(rng, side, across=5, down=5)))
        .round()
        .clip(0, side - 1)
        for grid in np.mgrid[:side, :side]
    )
    soft = box_blur(cover[ys.astype(int), xs.astype(int)][None], rng.integers(1, 5))[0]
    level = 0.5 + 0.15 * rng.normal() + 0.15 * smooth_noise(rng, side, across=6, down=6)
    return np.clip(0.5 + rng.uniform(2, 6) * (soft - level.clip(0.2, 0.8)), 0, 1).astype(np.float32)
