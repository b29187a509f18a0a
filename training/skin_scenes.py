"""Random crops of photos with and without skin, from the labelled sets and the teacher's pools."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from chromaseg.arrays import Doubles, Floats
from training.kernels import recolor
from training.photos import Photo, make_negative, photo_paths, read_photo
from training.pools import (
    is_skin_colored,
    label_path,
    pool_paths,
    read_face,
    read_image,
    read_pseudo_labelled,
)
from training.scenes import Scene, augment, crop, flat_shapes, log_uniform, paste, pick, saturation


@dataclass(frozen=True, kw_only=True)
class Source:
    share: float  # How often it is drawn.
    sides: tuple[float, float]  # The range of sizes at which a whole photo appears.


SOURCES = {
    "pascal": Source(share=43, sides=(210, 560)),
    "imagenet": Source(share=9, sides=(170, 460)),
    "imagen": Source(share=11, sides=(170, 460)),
    "celebamask": Source(share=7, sides=(110, 340)),
    "ccp": Source(share=13, sides=(280, 850)),
    "lfw": Source(share=2.5, sides=(150, 340)),
    "sfa": Source(share=5, sides=(150, 340)),
    "fasseg": Source(share=0.6, sides=(120, 300)),
    "hgr1": Source(share=2.2, sides=(150, 340)),
    "hgr2b": Source(share=1, sides=(150, 340)),
    "ecu": Source(share=0.8, sides=(170, 420)),
    "bahamonde": Source(share=1, sides=(170, 420)),
    "cihp": Source(share=0.4, sides=(200, 480)),
    "egohands": Source(share=0.3, sides=(200, 480)),
    "no-skin": Source(share=3.5, sides=(170, 420)),
    "specimens": Source(share=1.5, sides=(170, 420)),
}
# Examples for teaching that show no people: plants, rust, land and stained cells.
_SPECIMENS = (
    *("targets/cauliflower", "targets/grapes", "targets/nuclei", "targets/roots", "targets/rust"),
    *("targets/vessels", "classes/blood", "classes/coffee", "classes/land", "classes/weeds"),
)
_FLAT, _CLOSE_UP, _HAND, _DISTANT = np.cumsum([0.045, 0.012, 0.03, 0.035])  # Shares of the scenes.
# A shuffle buffer bounds memory: each source is drawn from a window that slides over its photos.
_WINDOW, _SEEDS_PER_PHOTO = 64, 5000  # The latter for a share of 1.


class SkinScenes:
    """An endless source of labelled scenes. Nearby seeds draw from the same photos."""

    def __init__(self, data: Path) -> None:
        self._sources = {name: _open(data, name) for name in SOURCES}

    def draw(self, size: int, seed: int) -> Scene:
        """A finished scene, whose `rgb` is 8-bit."""
        self._seed, self._rng = seed, np.random.default_rng(seed)
        rng, kind = self._rng, self._rng.random()
        if kind < _FLAT:
            return self._flat(size)
        if kind < _CLOSE_UP:
            scene = self._crop(size, "sfa", "celebamask", "hgr1", zoom=log_uniform(rng, 2.5, 9))
        elif kind < _HAND:  # Hands are labelled only on plain backgrounds.
            scene = self._crop(size, "no-skin", "imagen", zoom=1.3)
            hand = self._crop(size, "hgr1", "hgr2b", zoom=log_uniform(rng, 0.4, 1))
            paste(scene, hand, hand.cover)
        elif kind < _DISTANT:  # The teacher cannot label the smallest faces, so some are shrunk.
            scene = self._crop(size, "no-skin", "imagen", "pascal", zoom=1.5)
            for side in rng.integers(20, 72, size=rng.integers(1, 5)):
                person = self._crop(side, "pascal", "celebamask", "lfw", "ccp", zoom=side / 240)
                paste(scene, person, person.known, *rng.integers(size - side, size=2))
        else:
            scene = self._crop(size, *SOURCES)
        if rng.random() < 0.2:
            return scene._replace(rgb=scene.rgb.clip(0, 255).round().astype(np.uint8))
        return augment(rng, scene, turned=0.08, gray=0.015)

    def draw_flat(self, size: int, seed: int) -> Scene:
        self._seed, self._rng = seed, np.random.default_rng(seed)
        return self._flat(size)

    def _flat(self, size: int) -> Scene:
        """Patches of one color each, on a plain or a textured ground."""
        shades = self._shades(size) if self._rng.random() < 0.25 else None
        other_color = partial(_other_color, self._rng)
        return flat_shapes(self._rng, size, self._skin_color, other_color, shades, smallest=0.02)

    def _photo(self, *names: str) -> tuple[Source, Photo]:
        ends = np.cumsum([SOURCES[name].share for name in names])
        name = names[np.searchsorted(ends, self._rng.uniform(0, ends[-1]))]
        paths, read = self._sources[name]
        start = int(self._seed * SOURCES[name].share / _SEEDS_PER_PHOTO)
        return SOURCES[name], read(paths[(start + self._rng.integers(_WINDOW)) % len(paths)])

    def _crop(self, size: int, *names: str, zoom: float = 1) -> Scene:
        """A crop in which skin and surroundings may change color apart from each other."""
        rng = self._rng
        source, photo = self._photo(*names)
        zoom *= log_uniform(rng, *source.sides) / photo.levels[0][..., 0].size ** 0.5
        angle = rng.normal(0, pick(rng, [0] * 5 + [0.15] * 4 + [0.6]))
        scene = crop(rng, photo, size, zoom=zoom, angle=angle, aim=0.8)
        if photo.color is not None and rng.random() < 0.25:
            _darken_skin(rng, scene, photo.color)
        if rng.random() < 0.08:  # Walls and clothes in colors close to skin.
            matrix = saturation(0.5) * [1, *np.sort(rng.uniform(0.5, 0.95, 2))[::-1]]
            recolor(scene.rgb, matrix, scene.known * (1 - scene.cover))
        return scene

    def _shades(self, size: int) -> Floats:
        """The texture of a photo, as factors around 1."""
        shades = self._crop(size, "no-skin", zoom=2).rgb[..., 1:2] + 30
        return shades / shades.mean()

    def _skin_color(self) -> Doubles:
        while (color := self._photo("lfw", "sfa", "celebamask")[1].color) is None:
            pass
        return color * self._rng.uniform(0.55, min(1.25, 250 / color.max()))


def _open(data: Path, name: str) -> tuple[list[Path], Callable[[Path], Photo]]:
    """A source's photos in a fixed random order, and their reader."""
    if name == "specimens":
        paths = [x for folder in _SPECIMENS for x in photo_paths(data / folder / "teach")]
    elif (data / "skin/train" / name).exists():
        paths = photo_paths(data / "skin/train" / name)
    else:
        paths = pool_paths(data, name)

    @lru_cache(maxsize=2 * _WINDOW)
    def read(path: Path) -> Photo:
        if name == "celebamask":
            return read_face(path)
        if name == "specimens":
            photo = make_negative(path, read_image(path))
        elif path.is_relative_to(data / "pools"):
            photo = read_pseudo_labelled(path, label_path(data, name, path))
        else:
            photo = read_photo(path)
        return photo if len(photo.target_points) else _aimed_at_skin_colors(photo)

    return [paths[k] for k in np.random.default_rng(0).permutation(len(paths))], read


def _aimed_at_skin_colors(photo: Photo, step: int = 16) -> Photo:
    """Hard negative mining: crops of a photo without skin go where it has the color of skin."""
    ys, xs = np.nonzero(is_skin_colored(photo.levels[0][::step, ::step, :3]))
    return replace(photo, target_points=np.column_stack([xs, ys]) * float(step))


def _darken_skin(rng: Generator, scene: Scene, color: Doubles) -> None:
    """Darker skin absorbs more of every channel, and most of blue, but shines as brightly."""
    depth = rng.uniform(-0.1, max(np.log((color[0] + 1) / 70), 0))
    absorption = np.array([0.9, 1.03, 1.1]) ** rng.uniform(0, 2)
    tone = np.exp(-depth * absorption + rng.normal(0, 0.025, 3))
    shine = rng.uniform(0, 0.4) * max(1 - tone[0], 0) * np.full((3, 3), 1 / 3)
    recolor(scene.rgb, np.diag(tone) + shine, scene.cover, -color @ shine)


def _other_color(rng: Generator) -> Doubles:
    """Often black, white or red, against which skin looks least like itself."""
    if rng.random() < 0.25:
        color = rng.choice([(20, 20, 20), (235, 235, 235), (200, 25, 25)])
        return color * rng.uniform(0.5, 1.1) + rng.uniform(-8, 8, 3)
    while True:
        color = rng.uniform(0, 255, 3)
        color += rng.choice([0, 0, 0.6, 0.95]) * (color.mean() - color)
        if not is_skin_colored(color):
            return color
