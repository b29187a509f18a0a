"""Random scenes with skin, more varied than the centered, light-skinned photos they come from."""

from pathlib import Path

import numpy as np

from chromaseg.arrays import Doubles
from training.photos import Photo, read_photos
from training.scenes import (
    Scene,
    backdrop,
    finish,
    flat_shapes,
    log_uniform,
    paste,
    saturate,
    smooth_noise,
    view,
)

# How often each set is drawn. Small sets of everyday photos count for more than their size.
SHARES = {
    "ccp": 34,
    "lfw": 10,
    "lfw-faces": 6,
    "sfa": 8,
    "sfa-figures": 6,
    "fasseg": 4,
    "hgr1": 6,
    "hgr2b": 2,
    "ecu": 3,
    "bahamonde": 4,
    "cihp": 2,
    "egohands": 1,
    "no-skin": 16,
}
FIGURES = ("lfw", "lfw-faces", "sfa-figures", "ecu")
EVERYDAY = ("lfw", "bahamonde", "ccp", "no-skin")
WOOD_SAND_RED = [(150, 100, 60), (190, 140, 90), (110, 65, 40), (215, 185, 140), (185, 30, 30)]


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

    def draw(self, size: int, seed: int, flat: bool = False) -> Scene:
        """A finished scene, whose `rgb` is 8-bit."""
        rng = self.rng = np.random.default_rng(seed)
        kind = rng.random()
        if flat or kind < 0.035:
            other = self._plain_color if flat else self._other_color
            return flat_shapes(rng, size, self._skin_color, other)
        if kind < 0.05:
            scene = self._close_up(size)
        elif kind < 0.24:
            scene = self._group(size)
        elif kind < 0.34:
            scene = self._row(size)
        elif kind < 0.45:
            scene = self._cutout(size)
        else:
            scene = self._single(size)
        return finish(rng, scene, turned=0.2)

    def _photo(self, *names: str) -> Photo:
        names = tuple(name for name in names or SHARES if name in self.sets)
        shares = np.array([SHARES[name] for name in names])
        photos = self.sets[names[self.rng.choice(len(names), p=shares / shares.sum())]]
        return photos[self.rng.integers(len(photos))]

    def _view(self, photo: Photo, size: int, scale: float, aim: float = 0.7) -> Scene:
        """A view in which skin and surroundings may change color apart from each other."""
        rng = self.rng
        zoom = scale * self.side / np.sqrt(np.prod(photo.levels[0][0].size))
        angle = rng.choice([0, rng.normal(0, 0.2), rng.uniform(-1, 1)], p=[0.45, 0.45, 0.1])
        scene = view(rng, photo, size, zoom, angle, aim)
        rgb, skin = scene.rgb, scene.cover[..., None]
        if photo.color is not None and rng.random() < 0.35:
            # Darker skin absorbs more of every channel, and most of blue.
            depth = rng.uniform(-0.15, max(np.log(photo.color[0] / 75), 0))
            tone = np.exp(-depth * np.array([0.9, 1.03, 1.1]) + rng.normal(0, 0.025, 3))
            rgb = rgb * (1 + skin * (tone.astype(np.float32) - 1))
        if rng.random() < 0.2:
            rest = (scene.known * (1 - scene.cover))[..., None]
            if rng.random() < 0.5:  # Walls and clothes in colors close to skin.
                other = saturate(rgb, 0.5) * np.float32(
                    [1, *np.sort(rng.uniform(0.5, 0.95, 2))[::-1]]
                )
            else:
                other = saturate(rgb, 1.4) * rng.uniform(0.55, 1.15, 3).astype(np.float32)
            rgb = rgb + rest * (other - rgb)
        return scene._replace(rgb=rgb)

    def _single(self, size: int) -> Scene:
        photo = self._photo()
        # Street photos are large, and enlarging them shows arms, legs and shoulders up close.
        largest = 3.2 if photo.path.parent.parent.name == "ccp" else 1.5
        smallest = min(size / self.side, 0.8) * largest**0.35
        return self._view(photo, size, log_uniform(self.rng, smallest, largest))

    def _close_up(self, size: int) -> Scene:
        photo = self._photo("sfa", "fasseg", "hgr1")
        return self._view(photo, size, log_uniform(self.rng, 3, 10) * 1.6 * size / self.side, aim=1)

    def _group(self, size: int) -> Scene:
        rng = self.rng
        scene = self._surroundings(size)
        typical = self.side * log_uniform(rng, 20 / 256, 90 / 256)
        for _ in range(int(np.clip(rng.uniform(0.5, 1.2) * (size / typical) ** 2, 2, 12))):
            extent = int(typical * rng.uniform(0.8, 1.25))
            photo = self._photo(*rng.choice([FIGURES, EVERYDAY]))
            street = photo.path.parent.parent.name == "ccp"
            scale = extent / self.side * (rng.uniform(2, 4) if street else rng.uniform(1.1, 1.4))
            patch = self._view(photo, extent, scale, aim=1)
            axis = np.linspace(-1, 1, extent, dtype=np.float32)
            oval = np.clip(8 * (1 - np.hypot(axis * 1.15, axis[:, None])), 0, 1)
            x, y = rng.integers(-extent // 4, size - extent // 2, 2)
            paste(scene, patch, np.maximum(oval * patch.known, patch.cover), x, y)
        return scene

    def _row(self, size: int) -> Scene:
        """People standing side by side."""
        rng = self.rng
        scale = log_uniform(rng, 0.7, 2)
        scene = self._view(self._photo("ccp"), size, scale, aim=1)
        spacing = int(45 / 256 * self.side * scale)
        across = np.abs(np.arange(size, dtype=np.float32) - size / 2)
        strip = np.tile(np.clip((0.6 * spacing - across) / 3, 0, 1), (size, 1))
        for x in rng.permutation(np.arange(-size // 2 + spacing // 2, size // 2, spacing))[:4]:
            patch = self._view(self._photo("ccp"), size, scale * rng.uniform(0.9, 1.1), aim=1)
            paste(scene, patch, strip * np.maximum(patch.known, patch.cover), x)
        return scene

    def _surroundings(self, size: int) -> Scene:
        """Wood, sand, red cloth or a photo, which may take on their color."""
        rng = self.rng
        kind = rng.random()
        if kind < 0.25:
            return self._material(size)
        if kind < 0.7:
            return self._view(self._photo("no-skin", "ccp"), size, rng.uniform(1.2, 3), aim=0.2)
        scene = self._view(self._photo("no-skin"), size, rng.uniform(1, 3))
        return scene._replace(rgb=saturate(scene.rgb, 0.4) * self._material(size).rgb / 140)

    def _cutout(self, size: int) -> Scene:
        """A hand or a head in new surroundings."""
        rng = self.rng
        scene = self._surroundings(size)
        if rng.random() < 0.85:
            photo = self._photo("hgr1", "hgr2b", "lfw-faces", "sfa-figures")
            patch = self._view(photo, size, log_uniform(rng, 0.3, 1.2), aim=1)
            head = not photo.path.parent.parent.name.startswith("hgr")
            paste(scene, patch, np.maximum(patch.cover, patch.known * head))
        return scene

    def _material(self, size: int) -> Scene:
        rng = self.rng
        color = rng.choice(WOOD_SAND_RED) * np.exp(rng.normal(0, 0.06, 3))
        streaks = [size // int(rng.integers(1, 6)), int(rng.choice([2, 5, 12, size // 2]))]
        grain = rng.uniform(0.05, 0.18) * smooth_noise(rng, size, *rng.permutation(streaks))
        grain += rng.uniform(0, 0.12) * smooth_noise(rng, size, 4, 4)
        return backdrop(np.exp(grain)[..., None] * color.astype(np.float32))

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
