"""Random scenes with skin, more varied than the centered, light-skinned photos they come from."""

from functools import cache
from pathlib import Path

import numpy as np

from chromaseg.arrays import Doubles, Floats
from training.hard_negatives import add_floor, add_furniture, material, recolor_like_skin
from training.kernels import recolor
from training.photos import Photo, read_photos
from training.scenes import (
    Scene,
    augment,
    crop,
    flat_shapes,
    log_uniform,
    paste,
    pick,
    saturate,
    saturation,
)

# How often each set is drawn. Small sets of everyday photos count for more than their size.
SHARES = {
    "ccp": 38,
    "lfw": 12,
    "lfw-faces": 4,
    "sfa": 7,
    "sfa-figures": 5,
    "fasseg": 3,
    "hgr1": 5,
    "hgr2b": 2,
    "ecu": 3,
    "bahamonde": 4,
    "cihp": 2,
    "egohands": 1,
    "no-skin": 14,
}
FIGURES = ("lfw", "lfw-faces", "sfa-figures", "ecu")
EVERYDAY = ("lfw", "bahamonde", "ccp", "no-skin")


@cache
def _oval(size: int) -> Floats:
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    return np.clip(8 * (1 - np.hypot(axis * 1.15, axis[:, None])), 0, 1)


@cache
def _weighted_names(names: tuple[str, ...], present: tuple[str, ...]) -> list[str]:
    """The named sets, or all, each as many times as its share."""
    return [name for name in names or SHARES if name in present for _ in range(SHARES[name])]


class SkinScenes:
    """An endless, seeded source of labelled scenes."""

    def __init__(self, folder: Path, *, set_aside: bool = False, side: int = 256) -> None:
        """`side` is the size at which a whole photo typically appears."""
        self.side = side
        sets = {
            name: read_photos(
                folder / name.removesuffix("-figures"), set_aside=set_aside, keyed="figures" in name
            )
            for name in SHARES
        }
        self.sets = {name: photos for name, photos in sets.items() if photos}

    def draw(self, size: int, seed: int) -> Scene:
        """A finished scene, whose `rgb` is 8-bit."""
        rng = self.rng = np.random.default_rng(seed)
        kind = rng.random()
        if kind < 0.04:
            shades = self._shades(size) if rng.random() < 0.3 else None
            return flat_shapes(rng, size, self._skin_color, self._other_color, shades)
        if kind < 0.055:
            scene = self._close_up(size)
        elif kind < 0.25:
            scene = self._group(size)
        elif kind < 0.39:
            scene = self._row(size)
        elif kind < 0.49:
            scene = self._cutout(size)
        else:
            scene = self._single(size)
        if rng.random() < 0.12:
            add_floor(rng, scene)
        if rng.random() < 0.2:
            add_furniture(rng, scene)
        return augment(rng, scene, turned=0.25)

    def draw_flat(self, size: int, seed: int) -> Scene:
        """Patches of one color each, on a plain or a textured ground."""
        rng = self.rng = np.random.default_rng(seed)
        shades = self._shades(size) if rng.random() < 0.6 else None
        return flat_shapes(rng, size, self._skin_color, self._plain_color, shades, smallest=0.015)

    def _photo(self, *names: str) -> Photo:
        photos = self.sets[pick(self.rng, _weighted_names(names, tuple(self.sets)))]
        return pick(self.rng, photos)

    def _crop(self, photo: Photo, size: int, scale: float, aim: float = 0.7) -> Scene:
        """A crop in which skin and surroundings may change color apart from each other."""
        rng = self.rng
        zoom = scale * self.side / photo.levels[0][..., 0].size ** 0.5
        angle = rng.normal(0, pick(rng, [0] * 4 + [0.2] * 4 + [0.6]))
        scene = crop(rng, photo, size, zoom=zoom, angle=angle, aim=aim)
        if photo.color is not None and rng.random() < 0.4:
            # Darker skin absorbs more of every channel, and most of blue, but shines as brightly.
            depth = rng.uniform(-0.15, max(np.log(photo.color[0] / 70), 0))
            tone = np.exp(
                -depth * np.array([0.9, 1.03, 1.1]) ** rng.uniform(0, 2) + rng.normal(0, 0.025, 3)
            )
            shine = rng.uniform(0, 0.4) * max(1 - tone[0], 0) * np.full((3, 3), 1 / 3)
            recolor(scene.rgb, np.diag(tone) + shine, scene.cover, -photo.color @ shine)
        rest = scene.known * (1 - scene.cover)
        if photo.color is None and rng.random() < 0.3:  # Real things, in hues that they never have.
            recolor(scene.rgb, rng.permutation(np.eye(3)), rest)
        elif rng.random() < 0.2:
            if rng.random() < 0.4:  # Walls and clothes in colors close to skin.
                matrix = saturation(0.5) * [1, *np.sort(rng.uniform(0.5, 0.95, 2))[::-1]]
            else:
                matrix = saturation(rng.uniform(0.2, 1.8)) * rng.uniform(0.55, 1.15, 3)
            recolor(scene.rgb, matrix, rest)
        for _ in range(pick(rng, [0, 0, 0, 1, 1, 2])):
            recolor_like_skin(rng, scene, rest, self._skin_color)
        return scene

    def _shades(self, size: int) -> Floats:
        """The texture of a photo, as factors around 1."""
        shades = self._crop(self._photo("no-skin"), size, self.rng.uniform(1, 3)).rgb[..., 1:2] + 30
        return shades / shades.mean()

    def _single(self, size: int) -> Scene:
        photo = self._photo()
        # Street photos are large, and enlarging them shows arms, legs and shoulders up close.
        largest = {"ccp": 3.2, "no-skin": 2.4}.get(photo.source, 1.5)
        smallest = min(size / self.side, 0.8) * largest**0.35
        return self._crop(photo, size, log_uniform(self.rng, smallest, largest))

    def _close_up(self, size: int) -> Scene:
        photo = self._photo("sfa", "fasseg", "hgr1")
        return self._crop(photo, size, log_uniform(self.rng, 3, 10) * 1.6 * size / self.side, aim=1)

    def _group(self, size: int) -> Scene:
        rng = self.rng
        scene = self._surroundings(size)
        typical = self.side * log_uniform(rng, 20 / 256, 90 / 256)
        for _ in range(int(np.clip(rng.uniform(0.6, 1.4) * (size / typical) ** 2, 2, 14))):
            extent = int(typical * rng.uniform(0.8, 1.25))
            photo = self._photo(*pick(rng, [FIGURES, EVERYDAY]))
            street = photo.source == "ccp"
            scale = extent / self.side * (rng.uniform(2, 4) if street else rng.uniform(1.1, 1.4))
            patch = self._crop(photo, extent, scale, aim=1)
            x, y = rng.integers(-extent // 4, size - extent // 2, 2)
            paste(scene, patch, np.maximum(_oval(extent) * patch.known, patch.cover), x, y)
        return scene

    def _row(self, size: int) -> Scene:
        """People standing side by side."""
        rng = self.rng
        scale = log_uniform(rng, 0.65, 2)
        scene = self._crop(self._photo("ccp"), size, scale, aim=1)
        spacing = int(45 / 256 * self.side * scale)
        across = np.abs(np.arange(size, dtype=np.float32) - size / 2)
        strip = np.tile(np.clip((0.6 * spacing - across) / 3, 0, 1), (size, 1))
        for x in rng.permutation(np.arange(-size // 2 + spacing // 2, size // 2, spacing))[:4]:
            patch = self._crop(self._photo("ccp"), size, scale * rng.uniform(0.9, 1.1), aim=1)
            paste(scene, patch, strip * np.maximum(patch.known, patch.cover), x)
        return scene

    def _surroundings(self, size: int) -> Scene:
        """Wood, sand, red cloth or a photo, which may take on their color."""
        rng = self.rng
        kind = rng.random()
        if kind < 0.2:
            return material(rng, size)
        if kind < 0.75:
            scene = self._crop(self._photo("no-skin", "ccp"), size, rng.uniform(1.2, 3), aim=0.2)
            if kind < 0.35:
                add_floor(rng, scene)
            return scene
        scene = self._crop(self._photo("no-skin"), size, rng.uniform(1, 3))
        return scene._replace(rgb=saturate(scene.rgb, 0.4) * material(rng, size).rgb / 140)

    def _cutout(self, size: int) -> Scene:
        """A hand or a head in new surroundings."""
        rng = self.rng
        scene = self._surroundings(size)
        if rng.random() < 0.85:
            photo = self._photo("hgr1", "hgr2b", "lfw-faces", "sfa-figures")
            patch = self._crop(photo, size, log_uniform(rng, 0.3, 1.2), aim=1)
            head = not photo.source.startswith("hgr")
            paste(scene, patch, np.maximum(patch.cover, patch.known * head))
        return scene

    def _skin_color(self) -> Doubles:
        while (color := self._photo("lfw", "sfa", "fasseg", "ccp").color) is None:
            pass
        return color * self.rng.uniform(0.55, min(1.25, 250 / color.max()))

    def _plain_color(self) -> Doubles:
        """Often black, white or red, against which skin looks least like itself."""
        if self.rng.random() < 0.5:
            return self._other_color()
        color = self.rng.choice([(20, 20, 20), (235, 235, 235), (200, 25, 25)])
        return color * self.rng.uniform(0.5, 1.1) + self.rng.uniform(-8, 8, 3)

    def _other_color(self) -> Doubles:
        while True:
            color = self.rng.uniform(0, 255, 3)
            color += self.rng.choice([0, 0, 0.6, 0.95]) * (color.mean() - color)
            red, green, blue = color + 1
            if not (0.48 < green / red < 0.94 and 0.5 < blue / green < 1.12):
                return color
