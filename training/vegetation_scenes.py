"""Random scenes with green plants: wheat as photographed, and recolored, enlarged or layered."""

import colorsys
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from chromaseg.arrays import Doubles
from training.photos import Photo, is_set_aside, make_photo, read_photos
from training.scenes import Scene, augment, crop, flat_shapes, log_uniform, paste, pick, saturate


class VegetationScenes:
    """An endless, seeded source of labelled scenes."""

    def __init__(self, data: Path, *, set_aside: bool = False) -> None:
        parts = (data / "targets/wheat" / part for part in ("train", "teach"))
        self.wheat = [photo for part in parts for photo in read_photos(part, set_aside=set_aside)]
        outdoors = sorted((data / "skin/train/no-skin/images").iterdir())
        outdoors += sorted((data / "skin/train/ccp/images").iterdir())[::4]
        self.others = [_label_by_color(p) for p in outdoors if is_set_aside(p) == set_aside]

    def draw(self, size: int, seed: int, flat: bool = False) -> Scene:
        """A finished scene, whose `rgb` is 8-bit."""
        rng = self.rng = np.random.default_rng(seed)
        kind = rng.random()
        if flat or kind < 0.03:
            return flat_shapes(rng, size, self._green, self._other_color)
        if kind < 0.13:
            scene = self._one_color(size, is_plant=kind < 0.08)
        elif kind < 0.66:
            scene = self._wheat(size, log_uniform(rng, 0.6, 1.2), recolor=0.25)
        elif kind < 0.82:
            scene = self._crop(self.others, size, log_uniform(rng, 0.8, 2))
        else:  # Broad leaves, up to a closed canopy, on soil or anything else.
            ground = self.wheat if rng.random() < 0.75 else self.others
            scene = self._crop(ground, size, log_uniform(rng, 0.8, 2))
            zoom = log_uniform(rng, 0.6, 7)
            for _ in range(rng.choice([1, 1, 2, 6])):
                plants = self._wheat(size, zoom, recolor=0.85)
                paste(scene, plants, plants.cover)
        return augment(rng, scene, turned=0.75, gray=0)

    def _crop(self, photos: list[Photo], size: int, zoom: float) -> Scene:
        rng = self.rng
        angle = rng.uniform(-0.8, 0.8) * (rng.random() < 0.5)
        return crop(rng, pick(rng, photos), size, zoom=zoom, angle=angle, aim=0.5)

    def _wheat(self, size: int, zoom: float, recolor: float) -> Scene:
        scene = self._crop(self.wheat, size, zoom)
        if self.rng.random() > recolor or not scene.cover.any():
            return scene
        plant = scene.cover[..., None]
        gains = self._green() / ((scene.rgb * plant).sum(axis=(0, 1)) / plant.sum() + 1)
        return scene._replace(rgb=scene.rgb * (1 + plant * (gains.astype(np.float32) - 1)))

    def _one_color(self, size: int, is_plant: bool) -> Scene:
        """A lawn or bare ground: a texture in shades of one color."""
        rng = self.rng
        scene = self._crop(self.wheat, size, log_uniform(rng, 0.7, 3))
        shades = scene.rgb[..., 1:2] / (scene.rgb[..., 1].mean() + 1)
        soil = rng.uniform(60, 220) * np.array([1, 0.82, 0.62]) ** rng.uniform(0, 1.5)
        color = saturate(self._green().astype(np.float32), 1.3).clip(0) if is_plant else soil
        return Scene(shades * color.astype(np.float32), scene.known * is_plant, scene.known)

    def _green(self) -> Doubles:
        """From the yellow of new grass to the blue-gray of cabbage."""
        hue, saturation, value = self.rng.uniform([68, 0.15, 0.3], [165, 0.8, 0.85])
        return 255 * np.array(colorsys.hsv_to_rgb(hue / 360, saturation, value))

    def _other_color(self) -> Doubles:
        hue, saturation, value = self.rng.uniform([195, 0, 0.05], [410, 1, 1])
        return 255 * np.array(colorsys.hsv_to_rgb(hue / 360 % 1, saturation**2, value))


def _label_by_color(path: Path) -> Photo:
    """Pseudo-labels from a color rule. Pixels that are not clearly either stay unlabelled."""
    image = Image.open(path).convert("RGB")
    red, green, blue = (
        np.asarray(image.filter(ImageFilter.BoxBlur(1)), float).transpose(2, 0, 1) + 8
    )
    plant = (green > 1.06 * red) & (green > 1.2 * blue)
    other = (green < 0.92 * red) | (green < 1.05 * blue) | (green < 24)
    return make_photo(path, image, plant, plant | other)
