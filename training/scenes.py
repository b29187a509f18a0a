"""Building blocks of random training scenes: crops, compositing and photometric augmentation."""

import io
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter

from chromaseg.arrays import Bytes, Doubles, Floats
from chromaseg.nn.inputs import input_planes
from training.kernels import blend, warp
from training.photos import Photo

Item = TypeVar("Item")


class Scene(NamedTuple):
    rgb: Floats  # 0 to 255
    cover: Floats  # The share of each pixel that is target.
    known: Floats  # The share of each pixel that is labelled.

    def sample(self) -> tuple[Floats, Floats, Floats]:
        """A finished scene as a U-Net's input and labels."""
        return input_planes(self.rgb), self.cover, self.known


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def pick(rng: Generator, choices: Sequence[Item]) -> Item:
    """Much quicker than `rng.choice`."""
    return choices[rng.integers(len(choices))]


def crop(
    rng: Generator, photo: Photo, size: int, *, zoom: float, angle: float, aim: float
) -> Scene:
    """A random affine crop, near its target with probability `aim`, mirrored at random."""
    extent = np.array(photo.levels[0].shape[1::-1], float)
    reach = np.minimum(size / zoom, extent) / 2
    center = rng.uniform(0, extent)
    if len(photo.target_points) and rng.random() < aim:
        center = pick(rng, photo.target_points) + rng.uniform(-0.7, 0.7, 2) * reach
    center = np.minimum(np.maximum(center, reach), extent - reach)

    level = min(max(int(0.3 - np.log2(zoom)), 0), len(photo.levels) - 1)
    cos, sin = np.cos(angle), np.sin(angle)
    stretch = [(-1) ** rng.integers(2) * log_uniform(rng, 0.88, 1.14), 1]
    matrix = np.array([[cos, -sin], [sin, cos]]) * stretch / (zoom * 2**level)
    offset = center / 2**level - matrix @ [size / 2, size / 2]
    return Scene(*warp(photo.levels[level], np.column_stack([matrix, offset]), size))


def backdrop(rgb: Floats) -> Scene:
    """A scene with no target."""
    plane = rgb.shape[:2]
    return Scene(rgb, np.zeros(plane, np.float32), np.ones(plane, np.float32))


def paste(scene: Scene, patch: Scene, alpha: Floats, x: int = 0, y: int = 0) -> None:
    """Blend `patch` into `scene`, with its corner at (x, y), which may lie outside."""
    for under, over in zip(scene, patch, strict=True):
        blend(np.atleast_3d(under), np.atleast_3d(over), alpha, x, y)


def flat_shapes(
    rng: Generator,
    size: int,
    target_color: Callable[[], Doubles],
    other_color: Callable[[], Doubles],
    shades: Floats | None = None,
    smallest: float = 0.03,
) -> Scene:
    """A finished scene of patches with no informative shape or texture: color alone has to decide.

    With `shades`, the ground has that texture, and is never the target.
    """
    scene = backdrop(np.zeros((size, size, 3), np.float32))
    ys, xs = np.mgrid[:size, :size] / size
    for index in range(rng.integers(1, 6)):
        is_target = rng.random() < (0.45 if index else 0.2 * (shades is None))
        color = target_color() if is_target else other_color()
        x, y = rng.random(2)
        dx, dy = (abs(d) / log_uniform(rng, smallest, 0.6) for d in (xs - x, ys - y))
        inside = (np.hypot(dx, dy) if rng.random() < 0.5 else np.maximum(dx, dy)) < 1
        inside |= index == 0
        scene.rgb[inside], scene.cover[inside] = color, is_target
        if index == 0 and shades is not None:
            scene.rgb[:] *= shades
    shading = 1 + rng.choice([0, 0.12]) * smooth_noise(rng, size, across=2, down=2)[..., None]
    noise = rng.choice([0, 1, 2, 4, 7]) * rng.standard_normal((size, size, 3), np.float32)
    if rng.random() < 0.05:
        scene = backdrop(rng.uniform(0, 256, (size, size, 3)).astype(np.float32))
    else:
        scene = scene._replace(rgb=scene.rgb * shading + noise)
    return scene._replace(rgb=np.clip(scene.rgb, 0, 255).astype(np.uint8))


def augment(rng: Generator, scene: Scene, *, turned: float, gray: float = 0.01) -> Scene:
    """Photometric augmentation, with a quarter turn and grayscale at these probabilities."""
    rgb = relight(rng, scene.rgb)
    if rng.random() < gray:
        rgb = saturate(rgb, 0)
    turns = rng.integers(1, 4) if rng.random() < turned else 0
    layers = (rgb, scene.cover, scene.known)
    rgb, cover, known = (np.ascontiguousarray(np.rot90(layer, turns)) for layer in layers)
    return Scene(photograph(rng, rgb), cover, known)


def smooth_noise(rng: Generator, size: int, across: int, down: int) -> Floats:
    """Value noise: a Gaussian grid of that size, interpolated bicubically."""
    grid = Image.fromarray(rng.standard_normal((down, across), np.float32))
    return np.asarray(grid.resize((size, size), Image.Resampling.BICUBIC))


def saturation(amount: float) -> Doubles:
    """The matrix that multiplies the saturation of `color @ matrix` by this amount."""
    return amount * np.eye(3) + (1 - amount) * np.array([[0.3], [0.59], [0.11]])


def saturate(rgb: Floats, amount: float) -> Floats:
    return mix(rgb, saturation(amount))


def mix(rgb: Floats, matrix: Doubles) -> Floats:
    return (rgb.reshape(-1, 3) @ matrix.astype(np.float32)).reshape(rgb.shape)


def relight(rng: Generator, rgb: Floats) -> Floats:
    """Change the saturation, the light's color, its level and its evenness."""
    kind = rng.random()
    if kind < 0.4:
        gains = np.exp(rng.normal(0, 0.06, 3))
    elif kind < 0.7:
        gains = rng.uniform(0.45, 1, 3)
    else:  # From candlelight to blue shade, with a green or magenta tint.
        warmth = rng.uniform(-0.45, 0.6)
        gains = np.exp([warmth, rng.normal(0.05, 0.15), -warmth])
    exposure = log_uniform(rng, 0.06, 0.6) if rng.random() < 0.25 else log_uniform(rng, 0.6, 1.6)
    if rng.random() < 0.3:
        rgb = rgb * np.exp(0.2 * smooth_noise(rng, len(rgb), across=3, down=3))[..., None]
    if rng.random() < 0.5:
        rgb = 255 * (np.clip(rgb, 1e-3, 255) / 255) ** np.float32(log_uniform(rng, 0.72, 1.45))
    gains = (gains / gains.max() * exposure) ** (1 / 2.2)
    return mix(rgb, saturation(np.exp(rng.normal(0, 0.22))) * gains)


def photograph(rng: Generator, rgb: Floats) -> Bytes:
    """Add a camera's noise, blur and compression."""
    if rng.random() < 0.25:
        rgb = rgb + log_uniform(rng, 0.7, 5) * rng.standard_normal(rgb.shape, np.float32)
    image = Image.fromarray(np.clip(rgb + 0.5, 0, 255).astype(np.uint8))
    if rng.random() < 0.08:
        image = image.filter(ImageFilter.BoxBlur(rng.uniform(0.3, 1.2)))
    elif rng.random() < 0.25:
        image = image.filter(ImageFilter.SHARPEN if rng.random() < 0.3 else ImageFilter.DETAIL)
    if rng.random() < 0.2:
        file = io.BytesIO()
        image.save(file, "JPEG", quality=int(rng.integers(45, 96)))
        image = Image.open(file)
    return np.array(image)
