"""Finds image files, and names their outputs."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from chromaseg.errors import InputError
from chromaseg.io.files import PathLike, as_path
from chromaseg.io.layout import holds_outputs

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".tif", ".tiff", ".webp"),
    *(".avif", ".heic", ".heif", ".hif", ".bmp", ".gif", ".ppm", ".pgm", ".pbm", ".pnm"),
    *(".jp2", ".j2k", ".tga"),
}


def find_images(
    inputs: PathLike | Iterable[PathLike], skip: Iterable[Path] = ()
) -> tuple[Path, list[str]]:
    """The folder common to these files, folders and globs, and their images' names within it.

    Searches pass over hidden files, the outputs of any run, and the folders in `skip`.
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
            named = Path(given).parts
            for match in map(Path, matches):
                on_the_way = (x for x in (match, *match.parents) if x.name not in named)
                is_output = any(map(holds_outputs, on_the_way))
                if skipped.isdisjoint(match.resolve().parents) and not is_output:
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
    for below in (Path(entry.path) for entry in entries if entry.is_dir()):
        if not os.access(below, os.R_OK | os.X_OK):
            yield str(below)  # To be reported like a file that cannot be read.
        elif not holds_outputs(below):  # Links are followed, but not back to a folder on the way.
            yield from _walk(below, skipped | {real})


def _images(paths: Iterable[PathLike]) -> Iterator[str]:
    return (str(p) for p in paths if os.path.splitext(p)[1].lower() in IMAGE_SUFFIXES)  # noqa: PTH122
