"""The photos of the studio's folder. Nothing outside it is ever read, and no photo is changed."""

import shutil
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import BinaryIO

import numpy as np

from chromaseg.arrays import Bytes, Picture
from chromaseg.errors import InputError
from chromaseg.imaging.resizing import resize, resize_mask, shrunk_shape
from chromaseg.io.images import load_image
from chromaseg.io.search import IMAGE_SUFFIXES, find_images

PREVIEW_PIXELS = 640 * 480


class ImageFolder:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        self.folder = folder.resolve()
        self.names: list[str] = []
        with suppress(InputError):  # An empty folder waits for photos to be dropped in.
            self.names = [name for name in find_images(self.folder)[1] if self.holds(name)]

    def holds(self, name: str) -> bool:
        """False for a link that leads out of the folder."""
        return (self.folder / name).resolve().is_relative_to(self.folder)

    def path(self, name: str) -> Path:
        if not self.holds(name):
            raise InputError(f"{name} is outside the folder")
        return self.folder / name

    def picture(self, name: str) -> Picture:
        return _picture(*self._version(name))

    def preview(self, name: str) -> Bytes:
        """A small RGB or RGBA array."""
        return _preview(*self._version(name))

    def add(self, file_name: str, content: BinaryIO) -> None:
        """Store an uploaded photo under a name that no file has yet."""
        given = Path(file_name.replace("\\", "/").rsplit("/", 1)[-1].lstrip("."))
        if given.suffix.lower() not in IMAGE_SUFFIXES or not str(given).isprintable():
            raise InputError(f"{file_name} is not named like an image")
        for number in count(1):
            path = self.folder / (given if number == 1 else f"{given.stem}-{number}{given.suffix}")
            with suppress(FileExistsError):
                file = path.open("xb")
                break
        try:
            with file:
                shutil.copyfileobj(content, file)
            self.preview(path.name)
        except BaseException:
            path.unlink()
            raise
        self.names.append(path.name)

    def _version(self, name: str) -> tuple[Path, int]:
        path = self.path(name)
        return path, path.stat().st_mtime_ns


@lru_cache(maxsize=2)
def _picture(path: Path, _modified: int) -> Picture:
    return load_image(path)


@lru_cache(maxsize=128)
def _preview(path: Path, _modified: int) -> Bytes:
    rgb, opaque = load_image(path, draft=640)
    shape = shrunk_shape(rgb.shape, PREVIEW_PIXELS)
    small = resize(rgb, shape)
    return small if opaque is None else np.dstack([small, resize_mask(opaque, shape)])
