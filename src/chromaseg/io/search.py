"""Finds image files, and names their outputs."""

import glob
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

from chromaseg.errors import InputError
from chromaseg.io.files import PathLike, as_path
from chromaseg.io.journal import recorded_outputs
from chromaseg.io.layout import EDITED, JOURNAL, MASK_FRAMES, SUFFIXES, TRACE

IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".tif", ".tiff", ".webp"),
    *(".avif", ".heic", ".heif", ".hif", ".bmp", ".gif", ".ppm", ".pgm", ".pbm", ".pnm"),
    *(".jp2", ".j2k", ".tga"),
}
_OUTPUT_FOLDERS = {MASK_FRAMES, *(kind.partition("/")[0] for kind in SUFFIXES)}


def find_images(
    inputs: PathLike | Iterable[PathLike], skip: Iterable[Path] = ()
) -> tuple[Path, list[str]]:
    """The folder common to these files, folders and globs, and their images' names within it.

    Searches pass over hidden files, the outputs of any run, and the folders in `skip`.
    """
    skipped, outputs_in = {folder.resolve() for folder in skip}, cache(recorded_outputs)
    roots: list[Path] = []
    found: set[str] = set()
    for given in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        path = _absolute(as_path(given))
        if path.is_dir():
            roots.append(path)
            found.update(x for x in _walk(path, skipped) if not _is_output(x, path, (), outputs_in))
        elif os.path.lexists(path) or not glob.has_magic(str(given)):
            roots.append(path.parent)
            found.add(str(path))
        else:
            matches = list(map(_absolute, glob.iglob(str(given), recursive=True)))  # noqa: PTH207
            if not matches:
                raise InputError(f"{given}: nothing matches this pattern")
            parts = Path(given).parts
            roots.append(
                root := _absolute(Path(*takewhile(lambda x: not glob.has_magic(x), parts)))
            )
            for match in (x for x in matches if skipped.isdisjoint(x.resolve().parents)):
                files = _walk(match, skipped) if match.is_dir() else _images([match])
                found.update(x for x in files if not _is_output(x, root, parts, outputs_in))
    if not found:
        raise InputError(f"no images in {', '.join(map(str, roots)) or 'an empty list of inputs'}")
    if not any(map(os.path.lexists, found)):
        raise InputError(f"{min(found)}: no such file or folder")
    try:
        root = Path(os.path.commonpath(roots))
    except ValueError:
        raise InputError("the inputs are on several drives; give each a run of its own") from None
    names = (os.path.relpath(file, root).replace(os.sep, "/") for file in found)
    return root, sorted(names, key=natural_order)


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts frame2 before frame10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def folded(name: str) -> str:
    """The same for names that differ only in case, or in how their accents are encoded."""
    return unicodedata.normalize("NFC", name.casefold())


def stem_of(name: str) -> str:
    return os.path.splitext(name)[0]  # noqa: PTH122 - far quicker than Path, for large folders


def output_stems(names: list[str]) -> list[str]:
    """Each name without its suffix, unless two outputs would then collide on any file system."""
    stems = [stem_of(name) for name in names]
    while True:
        counts = Counter(map(folded, stems))
        longer = [n if counts[folded(s)] > 1 else s for n, s in zip(names, stems, strict=True)]
        if longer == stems:
            return stems
        stems = longer


def _absolute(path: PathLike) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own name


def _is_output(
    file: str,
    root: Path,
    named: tuple[str, ...],
    outputs_in: Callable[[Path], Callable[[str], bool]],
) -> bool:
    """Whether a run into `root` or below wrote it, to a subfolder that was not asked for."""
    parts = file[len(str(root)) :].strip(os.sep).split(os.sep)  # noqa: PTH206
    for depth, part in enumerate(parts[:-1]):
        if part in named or part not in _OUTPUT_FOLDERS:
            continue
        owner = root.joinpath(*parts[:depth])
        if (
            outputs_in(owner)("/".join(parts[depth:]))
            or (depth and owner.name == EDITED and (owner.parent / JOURNAL).exists())
            or (part == MASK_FRAMES and (owner / TRACE).exists())  # 0.3.0 kept no journal of these.
        ):
            return True
    return False


def _walk(folder: Path, skipped: set[Path]) -> Iterator[str]:
    real = folder.resolve()
    if real in skipped:
        return
    entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    yield from _images(entry.path for entry in entries if not entry.is_dir())
    for below in (Path(entry.path) for entry in entries if entry.is_dir()):
        if not os.access(below, os.R_OK | os.X_OK):
            yield str(below)  # To be reported like a file that cannot be read.
        else:  # Links are followed, but not back to a folder on the way.
            yield from _walk(below, skipped | {real})


def _images(paths: Iterable[PathLike]) -> Iterator[str]:
    return (str(p) for p in paths if os.path.splitext(p)[1].lower() in IMAGE_SUFFIXES)  # noqa: PTH122
