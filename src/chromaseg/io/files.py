"""Checks paths, and writes a file all at once or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from chromaseg.errors import InputError

PathLike = str | os.PathLike[str]

PARTIAL_SUFFIX = ".chromaseg-partial"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def keep_copy(path: Path, place: Path) -> Path:
    """Move a file to `place`, numbered so that it replaces nothing: a.png becomes a.1.png."""
    place.parent.mkdir(parents=True, exist_ok=True)
    numbered = (place.with_stem(f"{place.stem}.{number}") for number in count(1))
    return Path(shutil.move(path, next(x for x in numbered if not os.path.lexists(x))))


def as_path(value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"expected the path of a file or a folder, not {type(value).__name__}")
    return Path(value)


def output_folder(value: PathLike) -> Path:
    folder = as_path(value).resolve()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{value} is a file, but the output must be a folder")
    return folder
