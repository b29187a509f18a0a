"""Random scenes with green plants: in fields, and pasted onto trays, backdrops and other photos."""

import colorsys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from chromaseg.arrays import Doubles, Floats
from chromaseg.imaging.filters import box_blur
from training.photos import Photo, is_set_aside, make_photo, mask_path, read_photos
from training.scenes import (
    Scene,
    augment,
    backdrop,
    crop,
    flat_shapes,
    log_uniform,
    paste,
    photograph,
    pick,
    saturate,
    smooth_noise,
)

_SIDE = 480  # Of a whole photo at a zoom of 1, which is about the size at which the U-Net sees it.


class VegetationScenes:
    """An endless, seeded source of labelled scenes."""

    def __init__(self, data: Path, *, set_aside: bool = False) -> None:
        parts = (data / "targets/wheat" / part for part in ("train", "teach"))
        self.wheat = [photo for part in parts for photo in read_photos(part, set_aside=set_aside)]
        self.broadleaf = [
            _read_plants(path)
            for name in ("classes/weeds", "classes/coffee", "targets/cauliflower")
            for path in sorted((data / name / "teach/images").iterdir())
        ]
        others = sorted((data / "skin/train/no-skin/images").iterdir())
        others += sorted((data / "pools/imagenet").glob("*.JPEG"))[::2]
        self.others = [_label_by_color(p) for p in others if is_set_aside(p) == set_aside]

    def draw(self, size: int, seed: int) -> Scene:
        """A finished scene, whose `rgb` is 8-bit."""
        rng = self.rng = np.random.default_rng(seed)
        kind = rng.random()
        if kind < 0.02:
            return flat_shapes(rng, size, self._green, self._other_color)
        if kind < 0.1:
            return self._drawing(size)
        if kind < 0.12:
            scene = self._one_color(size, is_plant=kind < 0.11)
        elif kind < 0.58:
            scene = self._plants(self.wheat, size, log_uniform(rng, 0.8, 1.25), recolor=0.1)
        elif kind < 0.67:
            scene = self._plants(self.broadleaf, size, log_uniform(rng, 0.5, 1.6), recolor=0.4)
        elif kind < 0.74:
            scene = self._crop(self.others, size, log_uniform(rng, 0.6, 1.5))
        else:  # Copy-paste augmentation, from a seedling up to a closed canopy.
            scene = self._ground(size)
            photos, zoom = pick(rng, [self.wheat, self.broadleaf]), log_uniform(rng, 0.2, 3)
            for _ in range(rng.choice([0, 1, 1, 1, 2, 4])):
                plants = self._plants(photos, size, zoom, recolor=0.85)
                paste(scene, plants._replace(cover=np.ones_like(plants.cover)), plants.cover)
            if rng.random() < 0.5:  # As in a small JPEG, thin leaves then lose their green.
                scene = scene._replace(rgb=_blur_chroma(scene.rgb))
        return augment(rng, scene, turned=0.75, gray=0)

    def _crop(self, photos: list[Photo], size: int, zoom: float) -> Scene:
        rng, photo = self.rng, pick(self.rng, photos)
        zoom *= _SIDE / photo.levels[0][..., 0].size ** 0.5
        angle = rng.uniform(-0.8, 0.8) * (rng.random() < 0.3)
        return crop(rng, photo, size, zoom=zoom, angle=angle, aim=0.5)

    def _plants(self, photos: list[Photo], size: int, zoom: float, recolor: float) -> Scene:
        scene = self._crop(photos, size, zoom)
        if self.rng.random() > recolor or not scene.cover.any():
            return scene
        plant = scene.cover[..., None]
        gains = self._green(darkest=0.1 if photos is self.broadleaf and zoom > 0.8 else 0.3) / (
            (scene.rgb * plant).sum(axis=(0, 1)) / plant.sum() + 1
        )
        rgb = scene.rgb * (1 + plant * (gains.astype(np.float32) - 1))
        if self.rng.random() < 0.4:  # The sheen of a waxy leaf.
            sheen = smooth_noise(self.rng, size, across=3, down=3).clip(0)[..., None]
            rgb += plant * sheen * scene.rgb[..., 1:2] * self.rng.uniform(0, 0.6)
        return scene._replace(rgb=rgb)

    def _ground(self, size: int) -> Scene:
        """Soil, another photo or a plain backdrop, often crossed by the bars of a tray or booth."""
        rng = self.rng
        if rng.random() < 0.45:
            scene = self._crop(pick(rng, [self.wheat, self.others]), size, log_uniform(rng, 0.3, 2))
            if rng.random() < 0.25:  # Algae on soil, which tint it and have no outline.
                algae = smooth_noise(rng, size, across=6, down=6).clip(0, 1) * (1 - scene.cover)
                scene.rgb[:] *= 1 - algae[..., None] * rng.uniform(0.3, 1) * np.float32(
                    [0.2, 0, 0.2]
                )
        else:
            scene = backdrop(self._surface(size))
        for _ in range(rng.choice([0, 1, 1, 2])):
            period = log_uniform(rng, 25, 3 * size)
            ys, xs = (np.indices((size, size)) + rng.uniform(0, period, (2, 1, 1))) % period
            bars = np.minimum(xs, ys) if rng.random() < 0.6 else xs
            alpha = (bars < period * rng.uniform(0.04, 0.45)).astype(np.float32)
            paste(scene, backdrop(self._surface(size)), alpha)
        return scene

    def _surface(self, size: int) -> Floats:
        """Paper, cloth or plastic. Cameras often give a gray one a tint of teal."""
        rng = self.rng
        color = self._other_color()
        if rng.random() < 0.5:
            tint = [1 - rng.uniform(0, 0.3) * rng.integers(2), 1, rng.uniform(0.96, 1.08)]
            color = pick(rng, [rng.uniform(5, 300), 20, 280]) * np.array(tint)
        across, down = rng.integers(2, 12, size=2)
        shading = 1 + rng.uniform(0, 0.15) * smooth_noise(rng, size, across=across, down=down)
        return shading[..., None] * color.astype(np.float32)

    def _drawing(self, size: int) -> Scene:
        """Lines and bars of several colors, in white light and with exact labels."""
        rng = self.rng
        scene = backdrop(self._surface(size).clip(0, 255))
        for _ in range(rng.integers(1, 5)):
            canvas, is_plant = Image.new("L", (2 * size, 2 * size)), rng.random() < 0.35
            for _ in range(rng.integers(1, 8)):
                ends = rng.uniform(0, 2 * size, 2) + rng.normal(
                    0, log_uniform(rng, 3, size), (2, 2)
                )
                ImageDraw.Draw(canvas).line(
                    ends.ravel().tolist(), 255, int(log_uniform(rng, 2, 50))
                )
            color = (
                self._green() if is_plant else pick(rng, [self._other_color(), rng.uniform(0, 255)])
            )
            patch = backdrop(np.zeros_like(scene.rgb) + np.float32(color))
            paste(
                scene,
                patch._replace(cover=patch.known * is_plant),
                np.float32(canvas.reduce(2)) / 255,
            )
        return scene._replace(rgb=photograph(rng, scene.rgb))

    def _one_color(self, size: int, is_plant: bool) -> Scene:
        """A lawn or bare ground: a texture in shades of one color."""
        rng = self.rng
        scene = self._crop(self.wheat, size, log_uniform(rng, 0.7, 3))
        shades = scene.rgb[..., 1:2] / (scene.rgb[..., 1].mean() + 1)
        soil = rng.uniform(60, 220) * np.array([1, 0.82, 0.62]) ** rng.uniform(0, 1.5)
        color = saturate(self._green().astype(np.float32), 1.3).clip(0) if is_plant else soil
        return Scene(shades * color.astype(np.float32), scene.known * is_plant, scene.known)

    def _green(self, darkest: float = 0.25) -> Doubles:
        """From the yellow of new grass to the blue-gray of cabbage and the near black of holly."""
        hue, saturation = self.rng.uniform([66, 0.22], [150, 0.8])
        value = log_uniform(self.rng, darkest, 0.85)
        return 255 * np.array(colorsys.hsv_to_rgb(hue / 360, saturation, value))

    def _other_color(self) -> Doubles:
        hue, saturation, value = self.rng.uniform([180, 0, 0.05], [410, 1, 1])
        return 255 * np.array(colorsys.hsv_to_rgb(hue / 360 % 1, saturation**2, value))


def _blur_chroma(rgb: Floats) -> Floats:
    gray = saturate(rgb, 0)
    return gray + box_blur((rgb - gray).transpose(2, 0, 1).copy(), 1).transpose(1, 2, 0)


def _read_plants(path: Path) -> Photo:
    """Every class but the first is a plant. Cauliflower's background holds weeds, though."""
    image, plant = Image.open(path).convert("RGB"), np.asarray(Image.open(mask_path(path))) > 0
    has_weeds = "cauliflower" in path.parts
    return make_photo(path, image, plant, plant | _color_rule(image)[1] | (not has_weeds))


def _label_by_color(path: Path) -> Photo:
    image = Image.open(path).convert("RGB")
    image.thumbnail((512, 512))
    plant, other = _color_rule(image)
    return make_photo(path, image, plant, plant | other)


def _color_rule(image: Image.Image) -> tuple[np.ndarray, np.ndarray]:
    """Pseudo-labels: the plainly green pixels, and those that are neither green nor near any."""
    smooth = np.asarray(image.filter(ImageFilter.BoxBlur(1)), np.float32)
    red, green, blue = smooth.transpose(2, 0, 1) + 8
    plant = (green > 1.06 * red) & (green > 1.2 * blue) & (green > 32)
    is_near = np.asarray(Image.fromarray(plant).convert("L").filter(ImageFilter.BoxBlur(8))) > 25
    is_neutral = (green < 1.05 * blue) | (green < 24)
    return plant, (green < 0.92 * red) | (is_neutral & ~is_near)
