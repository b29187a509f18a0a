"""The pools of photos that have no skin masks, and the labels that they do come with."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import minimum_filter

from chromaseg.arrays import Bools, Bytes
from chromaseg.imaging.illuminant import log_chroma
from chromaseg.imaging.resizing import as_fractions
from training.photos import UNLABELLED, Photo, is_set_aside, make_photo

PATTERNS = {
    "pascal": "JPEGImages/*.jpg",
    "celebamask": "images/*.jpg",
    "imagenet": "*.JPEG",
    "imagen": "imagen/*.jpg",
}
WORK = "work"  # The folder in the data folder for checkpoints and the teacher's labels.
THINGS = ("imagenet", "imagen")  # Animals, food and objects. Some show people too.
FOREARM, HEAD = 1, 4  # Among PASCAL's body parts.
_FACE_SKIN, _FACE_BACKGROUND, _GLASSES = (1, 2, 8, 9, 17), 0, 3  # CelebAMask-HQ's parts.
_FACE_SIDE, _LONGEST_SIDE = 320, 512


@cache
def pool_paths(data: Path, name: str, *, set_aside: bool = False) -> list[Path]:
    paths = sorted((data / "pools" / name).glob(PATTERNS[name]))
    if not paths:
        raise FileNotFoundError(f"no photos in {data / 'pools' / name}; see docs/models.md")
    return [path for path in paths if is_set_aside(path) == set_aside]


def read_image(path: Path) -> Image.Image:
    """In RGB, and no larger than PASCAL's photos."""
    with Image.open(path) as image:
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        return image.convert("RGB")


def body_parts(path: Path) -> Bytes:
    """(H, W), the body part at each pixel of a PASCAL photo; 0 is the background."""
    parts: Bytes = np.load(path.parents[1] / "gt_masks" / f"{path.stem}.npy")
    return parts


def is_skin_colored(rgb: np.ndarray) -> np.ndarray:
    """A wide range, which holds nearly all skin in white light."""
    red, green, blue = np.moveaxis(rgb + 1.0, -1, 0)
    return (0.48 * red < green) & (green < 0.94 * red) & (green < 2 * blue) & (blue < 1.12 * green)


def read_weakly_labelled(path: Path) -> Photo:
    """A PASCAL photo. Forearms of the face's color are skin, and bodies of no skin's color not."""
    image, parts = read_image(path), body_parts(path)
    rgb = np.asarray(image)
    plausible = is_skin_colored(rgb)
    face = rgb[plausible & (parts == HEAD)]
    if len(face) < 0.4 * np.count_nonzero(parts == HEAD) + 1:  # The light has a color.
        return make_photo(path, image, parts < 0, parts < 0)
    chroma, own = (log_chroma(x + 8.0) for x in (rgb, np.median(face, axis=0)))
    distance = np.abs(chroma - own).max(axis=2)
    skin = minimum_filter(parts == FOREARM, 3) & plausible & (distance < 0.12)
    clothes = (parts > 0) & (parts != HEAD) & minimum_filter(~plausible & (distance > 0.17), 3)
    return make_photo(path, image, skin, skin | clothes)


def read_face(path: Path) -> Photo:
    """A CelebAMask-HQ portrait. Its background is unlabelled where bare shoulders may lie."""
    size = (_FACE_SIDE, _FACE_SIDE)
    with Image.open(path.parents[1] / "masks" / f"{path.stem}.png") as mask:
        parts = np.asarray(mask.resize(size, Image.Resampling.NEAREST))
    unknown: Bools = parts == _FACE_BACKGROUND
    unknown[: _FACE_SIDE * 3 // 5] = False
    image = read_image(path).resize(size)
    return make_photo(path, image, np.isin(parts, _FACE_SKIN), ~unknown & (parts != _GLASSES))


def label_path(data: Path, name: str, path: Path) -> Path:
    return data / WORK / name / f"{path.stem}.png"


def read_pseudo_labelled(path: Path, labels: Path) -> Photo:
    with Image.open(labels) as bands:
        cover, known = as_fractions(np.asarray(bands)).transpose(2, 0, 1)
    return make_photo(path, read_image(path), cover, known)


def set_aside_labels(data: Path, name: str) -> Iterator[tuple[Bytes, Bytes]]:
    """A pool's photos that nothing was trained on, with masks of 255, 0 and 128 for unlabelled."""
    for path in pool_paths(data, name, set_aside=True):
        is_face = name == "celebamask"
        photo = (
            read_face(path) if is_face else read_pseudo_labelled(path, label_path(data, name, path))
        )
        bands = photo.levels[0]
        mask = np.where(bands[..., 4] < 128, UNLABELLED, 255 * (bands[..., 3] >= 128))
        yield bands[..., :3].copy(), mask.astype(np.uint8)
