"""The hidden database of an output folder: which files chromaseg wrote, and what it finished."""

import json
import os
import sqlite3
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from chromaseg.errors import InputError
from chromaseg.io.layout import JOURNAL

FILES = "files"  # The section that has an entry for each output.
LOST = ("journal", "lost")  # Set from a reset until the next finished batch.
_LOCK = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; BEGIN EXCLUSIVE; COMMIT;"


class Journal:
    """JSON values by section and name. Each `put` survives a kill."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def get(self, section: str, name: str) -> Any:
        query = "SELECT value FROM entries WHERE key = ?"
        found = self.database.execute(query, [_key(section, name)]).fetchone()
        return json.loads(found[0]) if found else None

    def put(self, section: str, name: str, value: Any) -> None:
        key, text = _key(section, name), json.dumps(value).encode()
        self.database.execute(
            "REPLACE INTO entries VALUES (?, ?, ?)", [key, text, zlib.crc32(key + text)]
        )

    def forget(self, section: str, name: str) -> None:
        self.database.execute("DELETE FROM entries WHERE key = ?", [_key(section, name)])

    def names(self, section: str) -> list[str]:
        start = _key(section, "")
        query = "SELECT key FROM entries WHERE substr(key, 1, ?) = ?"
        keys = self.database.execute(query, [len(start), start])
        return [os.fsdecode(key[len(start) :]) for (key,) in keys]

    def has_table(self, name: str) -> bool:
        query = "SELECT 1 FROM sqlite_master WHERE name = ?"
        return bool(self.database.execute(query, [name]).fetchone())


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """The folder's journal, locked against other runs. A damaged one is reset."""
    path = folder / JOURNAL
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(_connect(path)) as database:
            database.executescript(
                "PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value, checksum);"
            )
            _check(database)
            yield Journal(database)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith("SQLITE_BUSY"):
            raise InputError(f"{folder}: another chromaseg run is writing here") from None
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_PERM")):
            raise OSError(f"{path}: cannot be written: {error}") from None
        path.write_bytes(b"")
        with open_journal(folder) as journal:
            journal.put(*LOST, True)
        raise InputError(f"{path} was damaged and is now reset; run again to redo all") from None


def recorded_outputs(folder: Path) -> Callable[[str], bool]:
    """A test of whether a run wrote a name. While the journal is in use or lost, any may be."""
    path = folder / JOURNAL
    if not path.exists():
        return lambda _: False
    at_rest = not path.with_name(f"{JOURNAL}-wal").exists()  # Then no lock or write is needed.
    uri = f"{_uri(path)}?immutable={at_rest:d}"
    with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(uri, 0, uri=True)) as base:
        base.execute("PRAGMA locking_mode = EXCLUSIVE")
        journal = Journal(base)
        if journal.has_table("owned"):  # As 0.3.0 wrote it, with a star once it was lost.
            names = {os.fsdecode(name) for (name,) in base.execute("SELECT name FROM owned")}
            return lambda name: name in names or "*" in names
        if not journal.get(*LOST):
            return set(journal.names(FILES)).__contains__
    return lambda _: True


def _connect(path: Path) -> sqlite3.Connection:
    try:
        return _locked(_uri(path))
    except sqlite3.OperationalError as error:
        is_refused = error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_IOERR"))
        if not is_refused or _has_locks(path.parent):
            raise
    database = _locked(f"{_uri(path)}?vfs={'win32' if os.name == 'nt' else 'unix'}-none")
    message = f"{path.parent} is on a file system without locks; run one command at a time there"
    warnings.warn(message, stacklevel=2)
    return database


def _has_locks(folder: Path) -> bool:
    """SQLite reports a file system without locks as busy. There, a new file is busy too."""
    with TemporaryDirectory(prefix=".", dir=folder) as scratch, suppress(sqlite3.OperationalError):
        _locked(_uri(Path(scratch, JOURNAL))).close()
        return True
    return False


def _locked(uri: str) -> sqlite3.Connection:
    database = sqlite3.connect(uri, timeout=1, isolation_level=None, uri=True)
    try:
        database.executescript(_LOCK)
    except BaseException:
        database.close()
        raise
    return database


def _check(database: sqlite3.Connection) -> None:
    intact = database.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",) and all(
        isinstance(key, bytes) and isinstance(text, bytes) and zlib.crc32(key + text) == checksum
        for key, text, checksum in database.execute("SELECT key, value, checksum FROM entries")
    )
    if not intact:
        raise sqlite3.DatabaseError


def _key(section: str, name: str) -> bytes:
    return os.fsencode(f"{section} {name}")


def _uri(path: Path) -> str:
    """With no host, which SQLite refuses: it wants that of a UNC path in the path."""
    name = path.absolute().as_posix()
    return "file://" + quote(os.fsencode(name if name.startswith("/") else f"/{name}"), "/:")
