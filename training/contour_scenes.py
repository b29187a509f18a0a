"""Random scenes whose target is the contours between regions."""

from pathlib import Path

import numpy as np
from PIL import Image

from chromaseg.drawing.overlays import outline
from training.bsds import image_paths, read_segmentations
from training.photos import make_photo
from training.scenes import Scene, augment, crop, log_uniform, paste, pick, smooth_noise

SET_ASIDE = slice(None, None, 5)  # The images on which the merging rule is chosen.


class ContourScenes:
    """An endless, seeded source of labelled scenes."""

    def __init__(self, data: Path) -> None:
        paths = image_paths(data, "train")
        del paths[SET_ASIDE]
        self.photos = []
        for path, truth in paths:
            votes = np.mean(
                [_both_sides(labels, width=2) for labels in read_segmentations(truth)], 0
            )
            image = Image.open(path).convert("RGB")
            self.photos.append(make_photo(path, image, votes, np.ones_like(votes)))

    def draw(self, size: int, seed: int) -> Scene:
        """A finished scene, whose `rgb` is 8-bit."""
        rng = self.rng = np.random.default_rng(seed)
        kind = rng.random()
        if kind < 0.14:
            return self._patches(size)
        scene = self._photo(size)
        if kind < 0.35:  # A part of another photo makes contours that no photo has.
            inside = smooth_noise(rng, size, *rng.integers(2, 6, 2)) > 0.3
            paste(scene, self._photo(size), inside.astype(np.float32))
            scene.cover[_both_sides(inside, width=1)] = 1
        if rng.random() < 0.4:
            scene = scene._replace(rgb=scene.rgb[..., rng.permutation(3)])
        return augment(rng, scene, turned=0.3, gray=0.06)

    def _photo(self, size: int) -> Scene:
        rng = self.rng
        photo = pick(rng, self.photos)
        zoom, angle = log_uniform(rng, 0.42, 0.85), rng.normal(0, 0.2)
        return crop(rng, photo, size, zoom=zoom, angle=angle, aim=0)

    def _patches(self, size: int) -> Scene:
        """Gradients, shaded balls and noise, none of which holds a contour of its own."""
        rng = self.rng
        ys, xs = np.mgrid[:size, :size] / size
        rgb, labels = np.zeros((size, size, 3)), np.zeros((size, size), int)
        for index in range(rng.integers(1, 6)):
            x, y, reach = rng.random(), rng.random(), log_uniform(rng, 0.06, 0.6)
            ball = rng.random() < 0.5
            distance = (np.hypot if ball else np.maximum)(abs(xs - x), abs(ys - y)) / reach
            color = rng.uniform(10, 245, 3) + np.zeros_like(rgb)
            if ball and index and rng.random() < 0.6:
                normals = [(xs - x) / reach, (ys - y) / reach, np.sqrt((1 - distance**2).clip(0))]
                lit = np.dstack(normals) @ [*rng.uniform(-0.6, 0.6, 2), 0.75]
                color *= rng.uniform(0.15, 0.4) + 0.75 * lit.clip(0)[..., None]
            elif rng.random() < 0.5:
                color += np.dstack([xs - 0.5, ys - 0.5]) @ rng.normal(0, 60, (2, 3))
            elif rng.random() < 0.3:
                grain = int(size / log_uniform(rng, 1, 4))
                noise = [smooth_noise(rng, size, grain, grain) for _ in range(3)]
                color += rng.uniform(10, 70) * np.dstack(noise[: rng.choice([1, 3])])
            inside = (distance < 1) | (index == 0)
            rgb[inside], labels[inside] = color[inside], index
        rgb += rng.choice([0, 2, 6]) * rng.standard_normal(rgb.shape)
        if rng.random() < 0.15:
            rgb[:] = rgb.mean(axis=2, keepdims=True)
        cover = _both_sides(labels, width=1).astype(np.float32)
        return Scene(rgb.clip(0, 255).astype(np.uint8), cover, np.ones_like(cover))


def _both_sides(labels: np.ndarray, width: int) -> np.ndarray:
    return outline(labels, width) | outline(labels[::-1, ::-1], width)[::-1, ::-1]
