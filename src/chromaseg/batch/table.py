"""The records of an output folder. Each run adds to them, so its table lists every input so far."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from chromaseg.batch.job import Record
from chromaseg.batch.outputs import Origin, OutputFolder
from chromaseg.io.search import natural_order


class Table:
    """One command's records, by the names in the `path` column."""

    def __init__(self, outputs: OutputFolder, command: str) -> None:
        self._outputs, self._journal, self._command = outputs, outputs.journal, command
        self.origins: dict[str, Origin] = {}
        self.settings: dict[str, str] = {}
        self.failed: set[str] = set()
        for name in self._journal.names(command):
            self._index(name, self[name])

    def __getitem__(self, name: str) -> Record:
        fields = self._journal.get(self._command, name)
        if fields is None:
            raise sqlite3.DatabaseError  # A table must never come out short of a row.
        return Record(Origin(*fields[0]), *fields[1:])

    def __iter__(self) -> Iterator[Record]:
        return (self[name] for name in sorted(self.origins, key=natural_order))

    def put(self, record: Record) -> None:
        self._journal.put(self._command, record.row["path"], record)
        self._index(record.row["path"], record)

    def remove_outputs(self, name: str) -> None:
        """Except for any that another input has taken over since."""
        origin = self.origins.get(name)
        for output in self[name].outputs if origin else ():
            if self._outputs.origin_of(output) == origin:
                self._outputs.remove(output)

    def forget(self, name: str) -> None:
        self._journal.forget(self._command, name)
        del self.origins[name], self.settings[name]

    def rebased(self, root: Path, names: list[str]) -> tuple[Path, list[str]]:
        """Name inputs from an earlier run's root, if they lie inside it."""
        roots = {x.name[: len(x.name) - len(name)] for name, x in self.origins.items()}
        outer = next((Path(x) for x in sorted(roots) if root.is_relative_to(x)), root)
        prefix = "".join(f"{part}/" for part in root.relative_to(outer).parts)
        return outer, [prefix + name for name in names]

    def renamed(self, root: Path, names: list[str]) -> dict[str, str]:
        """The earlier name of each input that now has another: it was moved, or the root was."""
        by_size = defaultdict(list)
        for name in sorted(self.origins.keys() - names - self.failed):
            by_size[(self.origins[name].fingerprint or [0, 0])[1]].append(name)
        earlier = {}
        for name in (x for x in names if by_size and x not in self.origins):
            with suppress(OSError):
                path = root / name
                for other in (alike := by_size.get(path.stat().st_size, [])):
                    origin = self.origins[other]
                    is_here = origin.name == str(path) or not os.path.lexists(origin.name)
                    if is_here and origin.is_of(path):
                        earlier[name] = other
                        alike.remove(other)
                        break
        return earlier

    def described(self, digest: str) -> dict[str, Any]:
        return self._journal.get("settings", digest) or {}

    def _index(self, name: str, record: Record) -> None:
        self.origins[name], self.settings[name] = record.origin, record.settings
        (self.failed.discard if record.row["status"] == "ok" else self.failed.add)(name)
