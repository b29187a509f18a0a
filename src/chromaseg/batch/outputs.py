"""The ownership rule, which every command's outputs go through.

Nothing is replaced or deleted unless chromaseg wrote it for the same input and it is unedited.
Another's file stops the run, unless `force` is set. An edited output moves to `edited/`.
"""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from chromaseg.batch.fingerprints import Fingerprint, fingerprint_of, is_unchanged
from chromaseg.batch.migration import migrate
from chromaseg.errors import InputError
from chromaseg.io.files import PARTIAL_SUFFIX, keep_copy
from chromaseg.io.journal import FILES, LOST, Journal, open_journal
from chromaseg.io.layout import EDITED

ADVICE = "choose another output, or pass --force (force=True) to replace it"


class Origin(NamedTuple):
    """What an output was made from: a file, which is known by its contents, or else a name."""

    name: str
    fingerprint: Fingerprint | None = None

    @classmethod
    def of(cls, source: Path | str) -> "Origin":
        return cls(source) if isinstance(source, str) else cls(str(source), fingerprint_of(source))

    def is_of(self, source: Path | str) -> bool:
        if isinstance(source, str):
            return source == self.name
        return is_unchanged(source, self.fingerprint)


@dataclass
class OutputFolder:
    """A locked folder. `claim` every name, write it under `staging`, then `commit` it.

    Names are relative, with slashes. `edited` lists where edited outputs were moved.
    """

    path: Path
    staging: Path
    journal: Journal
    force: bool
    edited: list[Path] = field(default_factory=list)

    def claim(self, name: str, source: Path | str) -> None:
        """Raise unless this name may be written, or removed, for this input."""
        path = self.path / name
        if not os.path.lexists(path):
            return
        if isinstance(source, Path) and path.resolve() == source.resolve():
            raise InputError(f"{source} lies among the outputs; choose another output")
        if path.is_dir():
            raise InputError(f"{path} is a folder; choose another output")
        if not (self.force or self.owns(name) or self.journal.get(*LOST)):
            raise InputError(f"{path} is not from chromaseg, as far as its journal says; {ADVICE}")
        if origin := self.origin_of(name):
            self.check_origin(str(path), origin, source)

    def check_origin(self, what: str, origin: Origin, source: Path | str) -> None:
        if not (self.force or origin.is_of(source)):
            other = "an earlier, different " if origin.name == str(source) else ""
            raise InputError(f"{what} is the output of {other}{origin.name}; {ADVICE}")

    def origin_of(self, name: str) -> Origin | None:
        entry = self.journal.get(FILES, name)
        return Origin(*entry["origin"]) if entry and entry["origin"] else None

    def owns(self, name: str) -> bool:
        return self.journal.get(FILES, name) is not None and (self.path / name).exists()

    def is_intact(self, name: str) -> bool:
        entry = self.journal.get(FILES, name)
        return entry is not None and is_unchanged(self.path / name, entry["fingerprint"])

    def commit(self, name: str, origin: Origin) -> None:
        """Move a staged file into place. It is recorded first, so a kill leaves none unrecorded."""
        staged, path = self.staging / name, self.path / name
        fingerprint = fingerprint_of(staged)[:3]  # Moving it alters the change time.
        if is_unchanged(path, [*fingerprint[:2], None]):
            path.unlink()
        self.remove(name)
        self.journal.put(FILES, name, {"origin": origin, "fingerprint": fingerprint})
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staged, path)

    def remove(self, name: str, *, keep: bool = False) -> None:
        """Delete a claimed file. If it was edited, or with `keep`, move it to `edited/`."""
        path, forced = self.path / name, self.force and not self.owns(name)
        if path.exists() and (keep or not (forced or self.is_intact(name))):
            self.edited.append(keep_copy(path, self.path / EDITED / name))
        path.unlink(missing_ok=True)
        self.journal.forget(FILES, name)


@contextmanager
def open_outputs(folder: Path, *, force: bool = False) -> Iterator[OutputFolder]:
    """Lock a folder. What this run, or a killed one, has staged but not committed is removed."""
    with open_journal(folder) as journal:
        migrate(journal, folder)
        staging = folder / f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}"
        try:
            yield OutputFolder(folder, staging, journal, force)
        finally:
            for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
                if partial.is_dir():
                    shutil.rmtree(partial, ignore_errors=True)
                else:
                    partial.unlink(missing_ok=True)
