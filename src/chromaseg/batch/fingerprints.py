"""Tells the files that a batch wrote from those that someone has edited since."""

import zlib
from contextlib import suppress
from pathlib import Path

from chromaseg.io.layout import EDITED

Fingerprint = list[int]  # A file's size, time and checksum.
_PART_BYTES = 1 << 20


def fingerprint_of(path: Path) -> Fingerprint:
    status, checksum = path.stat(), 0
    with path.open("rb") as file:
        while part := file.read(_PART_BYTES):
            checksum = zlib.crc32(part, checksum)
    return [status.st_size, status.st_mtime_ns, checksum]


def is_unchanged(path: Path, fingerprint: Fingerprint) -> bool:
    """A copy has another time, and only then is the file read."""
    with suppress(OSError):
        status = path.stat()
        return (
            fingerprint[:2] == [status.st_size, status.st_mtime_ns]
            or fingerprint[::2] == fingerprint_of(path)[::2]
        )
    return False


def remove_output(folder: Path, name: str, fingerprint: Fingerprint | None) -> list[Path]:
    """A file that differs from its stamp is someone's work: move it aside, and return its path."""
    path = folder / name
    if fingerprint is None or not path.exists() or is_unchanged(path, fingerprint):
        path.unlink(missing_ok=True)
        return []
    place = (folder / EDITED / name).with_stem(f"{path.stem}-{path.stat().st_mtime_ns}")
    place.parent.mkdir(parents=True, exist_ok=True)
    return [path.replace(place)]
