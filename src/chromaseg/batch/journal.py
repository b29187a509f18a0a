"""Remembers what a batch has finished, so that the next run does only what is left."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from chromaseg.batch.fingerprints import Fingerprint
from chromaseg.errors import InputError
from chromaseg.io.layout import JOURNAL
from chromaseg.io.tables import Row

_ANY = b"*"  # Stands for every file, once the list of them is lost.
_ORIGIN = b"origin "  # Before an output's name, the key of its input's path.


class Record(NamedTuple):
    """The outcome for one input.

    Attributes:
        source: Identifies the input's contents and the settings.
        row: Its line of results.csv.
        outputs: The stamp of each file written, by its path within the output folder.
        annotations: For the COCO file.
    """

    source: str
    row: Row
    outputs: dict[str, Fingerprint]
    annotations: list[dict[str, Any]]


class Journal:
    def __init__(self, folder: Path, command: str, database: sqlite3.Connection) -> None:
        self._folder, self._command, self._database = folder, command, database

    def owns(self, name: str) -> bool:
        query = "SELECT 1 FROM owned WHERE name IN (?, ?)"
        return bool(self._database.execute(query, [os.fsencode(name), _ANY]).fetchone())

    def claim(self, files: Iterable[tuple[str, Path | None]]) -> None:
        """Note these files, each with its input if it has just one, as ours to write.

        None may be someone else's, such as a true mask, or be the output of another photo.
        """
        self._database.execute("BEGIN")
        with self._database:
            for name, origin in files:
                path, key = self._folder / name, os.fsencode(name)
                if os.path.lexists(path) and (obstacle := self._obstacle(name, origin)):
                    raise InputError(f"{path} {obstacle}; choose another output folder")
                self._database.execute("REPLACE INTO owned VALUES (?)", [key])
                if origin:
                    self._put(_ORIGIN + key, str(origin))

    def get(self, name: str) -> Record | None:
        """The record of this input, unless there is none or it is damaged."""
        fields = self._get(self._key(name))
        return Record(*fields) if fields else None

    def get_all(self, names: Iterable[str]) -> Iterator[Record]:
        """The records of finished inputs. A table must never come out short of one."""
        for name in names:
            if (record := self.get(name)) is None:
                raise sqlite3.DatabaseError
            yield record

    def put(self, name: str, record: Record) -> None:
        self._put(self._key(name), record)

    def forget(self, name: str) -> None:
        self._database.execute("DELETE FROM records WHERE name = ?", [self._key(name)])

    def get_fingerprint(self, name: str) -> Fingerprint | None:
        """Of a file about the whole batch. None while a run is making it, and empty if unknown."""
        fingerprint: Fingerprint | None = self._get(os.fsencode(name), unknown=[])
        return fingerprint

    def put_fingerprint(self, name: str, fingerprint: Fingerprint | None) -> None:
        self._put(os.fsencode(name), fingerprint)

    def _get(self, key: bytes, unknown: Any = None) -> Any:
        query = "SELECT record, checksum FROM records WHERE name = ?"
        found = self._database.execute(query, [key]).fetchone()
        if not (found and isinstance(found[0], bytes) and zlib.crc32(found[0]) == found[1]):
            return unknown
        return json.loads(found[0])

    def _put(self, key: bytes, value: Any) -> None:
        text = json.dumps(value).encode()
        self._database.execute(
            "REPLACE INTO records VALUES (?, ?, ?)", [key, text, zlib.crc32(text)]
        )

    def _obstacle(self, name: str, origin: Path | None) -> str | None:
        if not self.owns(name):
            return "is not from chromaseg"
        earlier = self._get(_ORIGIN + os.fsencode(name))
        with suppress(OSError):  # If the earlier input is gone, it was moved here.
            if origin and earlier and not origin.samefile(earlier):
                return f"is the output of {earlier}"
        return None

    def _key(self, name: str) -> bytes:
        return os.fsencode(f"{self._command} {name}")


@contextmanager
def open_journal(folder: Path, command: str) -> Iterator[Journal]:
    """The folder's journal, locked against other runs. Each `put` survives a kill."""
    path = folder / JOURNAL
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=0.5, isolation_level=None)) as database:
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                "PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS records (name BLOB PRIMARY KEY, record, checksum);"
                "CREATE TABLE IF NOT EXISTS owned (name BLOB PRIMARY KEY); COMMIT;"
            )
            # Checksums guard the records, but a damaged index would hide or swap them in silence.
            if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
            yield Journal(folder, command, database)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith("SQLITE_BUSY"):
            raise InputError(f"{folder}: another chromaseg run is writing here") from None
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")):
            raise OSError(f"{path}: cannot be written: {error}") from None
        path.write_bytes(b"")
        with open_journal(folder, command) as journal:
            journal.claim([(_ANY.decode(), None)])
        raise InputError(f"{path} was damaged and is now reset; run again to redo all") from None
