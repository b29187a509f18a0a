"""Converts the journal of release 0.3.0, in one transaction."""

import hashlib
import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from chromaseg.io.files import PARTIAL_SUFFIX
from chromaseg.io.journal import FILES, LOST, Journal
from chromaseg.io.layout import COCO, REPORT, SETTINGS, SUFFIXES


def migrate(journal: Journal, folder: Path) -> None:
    """Its table `owned` listed the outputs, and `records` held each input's outcome under
    "COMMAND NAME" and the fingerprint of each file about the whole batch under that file's name."""
    if not journal.has_table("owned"):
        return
    database = journal.database
    database.execute("BEGIN")
    with database:
        for (name,) in database.execute("SELECT name FROM owned").fetchall():
            if name == b"*":
                journal.put(*LOST, True)
            else:
                _put_file(journal, os.fsdecode(name), None, None)
        command = _migrate_settings(journal, folder)
        for key, text, checksum in database.execute("SELECT * FROM records"):
            if isinstance(text, bytes) and zlib.crc32(text) == checksum:
                section, _, name = os.fsdecode(key).partition(" ")
                if not name:
                    origin = command and [f"chromaseg {command}", None]
                    _put_file(journal, section, origin, json.loads(text))
                elif section != "origin":
                    _migrate_record(journal, section, name, *json.loads(text))
        database.execute("DROP TABLE owned")
        database.execute("DROP TABLE records")
    for kind in SUFFIXES:
        for partial in (folder / kind).rglob(f".*{PARTIAL_SUFFIX}"):
            partial.unlink()


def _migrate_settings(journal: Journal, folder: Path) -> str | None:
    """Record the last run's settings and exports, and return its command, if they can be read."""
    command = None
    with suppress(OSError, ValueError, LookupError, TypeError):
        text = (folder / SETTINGS).read_text()
        settings = json.loads(text)
        command = settings["command"]
        exports: dict[str, Any] = {REPORT: {"extra": "report"}}
        journal.put("settings", hashlib.sha256(text.encode()).hexdigest(), settings)
        with suppress(OSError, ValueError, LookupError), (folder / COCO).open() as file:
            category = json.loads(file.readline() + "]}")["categories"][0]["name"]
            is_default = category == (settings["target"] or {"name": "object"})["name"]
            extra = "coco-components" if settings["coco"] == "component" else "coco"
            exports[COCO] = {"extra": extra, "category": None if is_default else category}
        journal.put("exports", command, exports)
    return command


def _migrate_record(
    journal: Journal, command: str, name: str, source: str, row: Any, outputs: Any, annotations: Any
) -> None:
    digest, _, identity = source.partition(" ")
    if identity != "missing":
        size, modified, _, path = identity.split(" ", 3)
        origin = [path, [None, int(size), int(modified)]]
        settings = journal.get("settings", digest)
        has_coco = annotations or (outputs and settings and settings.get("coco"))
        annotated = annotations if has_coco else None
        journal.put(command, name, [origin, digest, row, list(outputs), annotated])
        for output, fingerprint in outputs.items():
            _put_file(journal, output, origin, fingerprint)


def _put_file(journal: Journal, name: str, origin: Any, old: list[int] | None) -> None:
    """Fingerprints were a size, a time and a checksum."""
    journal.put(FILES, name, {"origin": origin, "fingerprint": old and [old[2], *old[:2]]})
