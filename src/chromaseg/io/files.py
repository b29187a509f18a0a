"""Finding image files, naming their outputs, and writing a file all at once or not at all."""

import glob
import os
import re
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from chromaseg.errors import InputError
from chromaseg.io.layout import EDITED, JOURNAL, SUFFIXES

PathLike = str | os.PathLike[str]

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".tif", ".tiff", ".webp"),
    *(".avif", ".heic", ".heif", ".hif", ".bmp", ".gif", ".ppm", ".pgm", ".pbm", ".pnm"),
    *(".jp2", ".j2k", ".tga"),
}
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


def as_path(value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"expected the path of a file or a folder, not {type(value).__name__}")
    return Path(value)


def output_folder(value: PathLike) -> Path:
    folder = as_path(value).resolve()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{value} is a file, but the output must be a folder")
    return folder


def find_images(
    inputs: PathLike | Iterable[PathLike], skip: Iterable[Path] = ()
) -> tuple[Path, list[str]]:
    """The folder common to these files, folders and globs, and their images' names within it.

    Searches pass over hidden files, the outputs of batches, and the folders in `skip`.
    """
    skipped = {folder.resolve() for folder in skip}
    roots: list[Path] = []
    found: set[str] = set()
    for given in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        path = Path(os.path.abspath(as_path(given)))  # noqa: PTH100 - a link keeps its own name
        if path.is_dir():
            roots.append(path)
            found.update(_walk(path, skipped))
        elif os.path.lexists(path) or not glob.has_magic(str(given)):
            roots.append(path.parent)
            found.add(str(path))
        else:
            matches = [os.path.abspath(m) for m in glob.iglob(str(given), recursive=True)]  # noqa: PTH100, PTH207
            if not matches:
                raise InputError(f"{given}: nothing matches this pattern")
            fixed = takewhile(lambda part: not glob.has_magic(part), Path(given).parts)
            roots.append(Path(os.path.abspath(Path(*fixed))))  # noqa: PTH100
            for match in map(Path, matches):
                if skipped.isdisjoint(match.resolve().parents):
                    found.update(_walk(match, skipped) if match.is_dir() else _images([match]))
    if not found:
        raise InputError(f"no images in {', '.join(map(str, roots)) or 'an empty list of inputs'}")
    if not any(map(os.path.lexists, found)):
        raise InputError(f"{min(found)}: no such file or folder")
    root = Path(os.path.commonpath(roots))
    names = (os.path.relpath(file, root).replace(os.sep, "/") for file in found)
    return root, sorted(names, key=natural_order)


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts frame2 before frame10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def stem_of(name: str) -> str:
    return os.path.splitext(name)[0]  # noqa: PTH122 - far quicker than Path, for large folders


def output_stems(names: list[str]) -> list[str]:
    """Each name without its suffix, unless two outputs would then collide on any file system."""
    stems = [stem_of(name) for name in names]
    while True:
        counts = Counter(stem.casefold() for stem in stems)
        longer = [n if counts[s.casefold()] > 1 else s for n, s in zip(names, stems, strict=True)]
        if longer == stems:
            return stems
        stems = longer


def _walk(folder: Path, skipped: set[Path]) -> Iterator[str]:
    real = folder.resolve()
    if real in skipped:
        return
    entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    yield from _images(entry.path for entry in entries if not entry.is_dir())
    outputs = (*SUFFIXES, EDITED) if (folder / JOURNAL).exists() else ()
    for entry in entries:  # Links are followed, but not back to a folder on the way here.
        if entry.is_dir() and entry.name not in outputs:
            yield from _walk(Path(entry.path), skipped | {real})


def _images(paths: Iterable[PathLike]) -> Iterator[str]:
    return (str(p) for p in paths if os.path.splitext(p)[1].lower() in IMAGE_SUFFIXES)  # noqa: PTH122
