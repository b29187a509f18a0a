"""Labelled training photos, and the validation split for choosing settings."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from chromaseg.arrays import Bytes, Doubles

UNLABELLED = 128


@dataclass(frozen=True)
class Photo:
    """An image pyramid, so that it can be shrunk quickly without aliasing.

    Each level has five bands: RGB, the target's cover, and the share that is labelled.
    """

    path: Path
    levels: list[Bytes]
    target_points: Doubles  # Some (x, y) positions on the target.
    color: Doubles | None  # The target's median color.

    @property
    def source(self) -> str:
        """The name of its set."""
        return self.path.parent.parent.name


def is_set_aside(path: Path) -> bool:
    """One photo in twelve is never fitted on."""
    return zlib.crc32(path.stem.encode()) % 12 == 0


def mask_path(image_path: Path) -> Path:
    return image_path.parent.parent / "masks" / f"{image_path.stem}.png"


def photo_paths(folder: Path, *, set_aside: bool = False) -> list[Path]:
    return [x for x in sorted((folder / "images").iterdir()) if is_set_aside(x) == set_aside]


def read_photos(folder: Path, *, set_aside: bool = False) -> list[Photo]:
    return [read_photo(path) for path in photo_paths(folder, set_aside=set_aside)]


def read_photo(path: Path) -> Photo:
    image = Image.open(path).convert("RGB")
    mask = Image.open(mask_path(path)).convert("L")
    target = np.asarray(mask) == 255
    if path.parent.parent.name.startswith("lfw"):
        # These aligned faces count eyes and lips as skin, which the product does not.
        for box in [(92, 100, 120, 122), (130, 100, 158, 122), (102, 147, 148, 173)]:
            ImageDraw.Draw(mask).ellipse(box, fill=UNLABELLED)
    known = np.asarray(mask) != UNLABELLED
    return make_photo(path, image, target, known)


def make_negative(path: Path, image: Image.Image) -> Photo:
    nothing = np.zeros(image.size[::-1], bool)
    return make_photo(path, image, nothing, ~nothing)


def make_photo(path: Path, image: Image.Image, cover: np.ndarray, known: np.ndarray) -> Photo:
    layers = [
        image,
        *(Image.fromarray((np.float32(255) * x).astype(np.uint8)) for x in (cover, known)),
    ]
    levels = [np.dstack(layers)]
    while min(layers[0].size) > 48:
        layers = [layer.reduce(2) for layer in layers]
        levels.append(np.dstack(layers))
    on_target = np.flatnonzero(cover > 0.5)
    ys, xs = np.unravel_index(on_target[:: max(1, len(on_target) // 199)], cover.shape)
    color = np.median(levels[0][ys, xs, :3], axis=0) if len(ys) else None
    return Photo(path, levels, np.column_stack([xs, ys]).astype(float), color)
