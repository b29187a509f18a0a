"""Tells whether a file still has the contents that it had."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from zlib_ng import zlib_ng

# A file's checksum and size, and then its modification and change times, as far as they are known.
Fingerprint = Sequence[int | None]
_PART_BYTES = 1 << 20


def fingerprint_of(path: Path) -> Fingerprint:
    status, checksum = _status(path), 0
    with path.open("rb") as file:
        while part := file.read(_PART_BYTES):
            checksum = zlib_ng.crc32(part, checksum)
    return [checksum, *status]


def is_unchanged(path: Path, fingerprint: Fingerprint | None) -> bool:
    """The file is read only if it has the same size but other times, as a copy does."""
    if fingerprint:
        with suppress(OSError):
            checksum, *known = fingerprint
            status = _status(path)[: len(known)]
            return status == known or (
                status[0] == known[0] and fingerprint_of(path)[0] == checksum
            )
    return False


def _status(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
