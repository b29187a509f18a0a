"""The photos of the studio's folder, each known by a digest of its content.

Nothing outside the folder is ever read, and no photo is changed.
"""

import hashlib
import math
import os
import shutil
import threading
import time
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import numpy as np

from chromaseg.arrays import Bytes, Picture, read_only
from chromaseg.errors import InputError
from chromaseg.imaging.resizing import mask_coverage, resize, shrunk_shape
from chromaseg.io.images import load_image
from chromaseg.io.search import IMAGE_SUFFIXES, find_images, natural_order
from chromaseg.targets.file_format import SUFFIX

PREVIEW_PIXELS, SHOWN_PIXELS = 640 * 480, 2_000_000
_SCAN_SECONDS = 0.5  # A large folder is read in such slices, and shown as far as it is known.
_SCAN_LOAD = 0.05  # The share of the time that goes into looking for changes.


class ImageFolder:
    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        self.folder = folder.resolve()
        self.ids: dict[str, str] = {}  # By name. It is replaced, never changed.
        self.target_files: list[str] = []
        self.unread = 0  # The files that the last scan had no time for.
        self.picture = lru_cache(2)(self.load)
        self.shown = lru_cache(2)(lambda photo: _shrunk(self.picture(photo), SHOWN_PIXELS))
        self.preview = lru_cache(128)(lambda photo: _shrunk(self.load(photo, 640), PREVIEW_PIXELS))
        self._digests: dict[tuple[object, ...], str] = {}
        self._lock, self._next_scan = threading.Lock(), 0.0
        self.watch()

    def holds(self, name: str) -> bool:
        """False for a name or a link that leads out of the folder."""
        with suppress(ValueError, RuntimeError):  # A null byte, or a loop of links.
            return (self.folder / name).resolve().is_relative_to(self.folder)
        return False

    def watch(self) -> None:
        """Look for changes, if that is due."""
        if (start := time.monotonic()) >= self._next_scan:
            self.scan(_SCAN_SECONDS)
            spent = min(time.monotonic() - start, _SCAN_SECONDS)
            self._next_scan = 0 if self.unread else start + spent / _SCAN_LOAD

    def scan(self, seconds: float = math.inf) -> None:
        with self._lock:
            names: list[str] = []
            with suppress(InputError, OSError):  # An empty folder waits for photos.
                names = list(filter(self.holds, find_images(self.folder)[1]))
            ids, deadline = {}, time.monotonic() + seconds
            for name in names:
                if time.monotonic() < deadline or self._signature(name) in self._digests:
                    ids[name] = self.id_of(name)
            self.unread = len(names) - len(ids)
            self.ids = self.ids if ids == self.ids else ids
            files = (path.name for path in self.folder.glob(f"*{SUFFIX}"))
            self.target_files = sorted(filter(self.holds, files))

    def id_of(self, name: str) -> str:
        """A file that cannot be read goes by its name."""
        signature = self._signature(name)
        if signature not in self._digests:
            try:
                if not (path := self.folder / name).is_file():
                    raise FileNotFoundError
                with path.open("rb") as file:
                    self._digests[signature] = _digest(file)
            except OSError:
                return hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
        return self._digests[signature]

    def load(self, photo: str, draft: int = 0) -> Picture:
        if not (name := self._name_of(photo)):
            self.scan(_SCAN_SECONDS)  # It may have been renamed.
            if not (name := self._name_of(photo)):
                raise InputError("this photo is no longer in the folder; its marks are kept")
        return load_image(self.folder / name, draft=draft)

    def add(self, file_name: str, content: BinaryIO) -> None:
        """Store an uploaded photo in its subfolder, under a name that no file has yet."""
        parts = (part.lstrip(".") for part in file_name.replace("\\", "/").split("/"))
        given = PurePosixPath(*parts)
        if given.suffix.lower() not in IMAGE_SUFFIXES or not str(given).isprintable():
            raise InputError(f"{file_name} is not named like an image")
        if not self.holds(str(given.parent)):
            raise InputError(f"{file_name} would lie outside the folder")
        if self.unread:
            self.scan()
        with self._lock:
            if twin := self._name_of(_digest(content)):
                raise InputError(f"{file_name} is already here, as {twin}")
            try:
                content.seek(0)
                load_image(content, draft=640)
            except InputError as error:
                raise InputError(f"{file_name}: {error}") from None
            content.seek(0)
            name = self._store(given, content)
            ids = self.ids | {name: self.id_of(name)}
            self.ids = {name: ids[name] for name in sorted(ids, key=natural_order)}

    def _store(self, given: PurePosixPath, content: BinaryIO) -> str:
        (self.folder / given.parent).mkdir(parents=True, exist_ok=True)
        for number in count(1):
            name = given if number == 1 else given.with_stem(f"{given.stem}-{number}")
            with suppress(FileExistsError):
                file = (self.folder / name).open("xb")
                break
        try:
            with file:
                shutil.copyfileobj(content, file)
        except BaseException:
            (self.folder / name).unlink()
            raise
        return str(name)

    def _name_of(self, photo: str) -> str | None:
        names = (name for name, other in self.ids.items() if other == photo)
        return next((x for x in names if self.holds(x) and self.id_of(x) == photo), None)

    def _signature(self, name: str) -> tuple[object, ...]:
        """It changes whenever the content does."""
        with suppress(OSError):
            status = (self.folder / name).stat()
            file = status.st_dev, status.st_ino or name
            return *file, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return ()


def as_array(picture: Picture) -> Bytes:
    """RGB, or RGBA if some of it is transparent."""
    rgb, opaque = picture
    return rgb if opaque is None else np.dstack([rgb, opaque * np.uint8(255)])


def as_text(name: str) -> str:
    """A file name that is not valid Unicode, made fit for JSON."""
    return name.encode(errors="replace").decode()


def _digest(file: BinaryIO) -> str:
    digest = hashlib.sha256()
    while part := file.read(1 << 20):
        digest.update(part)
    return digest.hexdigest()[:32]


def _shrunk(picture: Picture, pixels: int) -> Picture:
    rgb, opaque = picture
    if (shape := shrunk_shape(rgb.shape, pixels)) == rgb.shape[:2]:
        return picture
    small = read_only(resize(rgb, shape))
    return Picture(small, None if opaque is None else mask_coverage(opaque, shape) > 0.5)
