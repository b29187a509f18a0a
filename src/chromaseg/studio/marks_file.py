"""The marks file: an append-only log of operations, one JSON object to a line.

Nothing in it is ever rewritten, so neither a crash nor a second studio can lose a mark.
"""

import errno
import hashlib
import json
import os
from pathlib import Path

from pydantic import TypeAdapter

from chromaseg.errors import InputError
from chromaseg.studio.operations import VERSION, Header, Operation
from chromaseg.studio.project import Project

NAME = "chromaseg-marks.jsonl"
_OPERATION: TypeAdapter[Operation] = TypeAdapter(Operation)


def folder_key(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


class MarksFile:
    """Lies in the photos' folder, or under `home` while that is read-only. Not thread-safe."""

    def __init__(self, folder: Path, home: Path) -> None:
        self.project = Project()
        self.damaged: set[bytes] = set()
        self._operations: dict[str, Operation] = {}
        self._spare = home / folder_key(folder) / NAME
        own = folder / NAME
        is_inside = own.resolve().is_relative_to(folder)
        is_writable = is_inside and os.access(own if own.exists() else folder, os.W_OK)
        self._use(own if is_writable else self._spare)
        for path in (own, self._spare) if is_inside else (self._spare,):
            if path.exists():
                self._take(path.read_bytes())
        if not self._operations:
            self._operations[folder_key(folder)] = Header(id=folder_key(folder))
        self.key = next(iter(self._operations))
        self.refresh()

    def __contains__(self, operation_id: str) -> bool:
        return operation_id in self._operations

    def refresh(self) -> None:
        """Take in what was appended since, by this studio or another."""
        try:
            with self.path.open("rb") as file:
                status = os.fstat(file.fileno())
                if status.st_ino != self._inode or status.st_size < self._offset:
                    self._use(self.path, status.st_ino)
                file.seek(self._offset)
                lines = file.read()
        except FileNotFoundError:
            self._use(self.path)
            return
        self._offset += lines.rfind(b"\n") + 1
        self._stored.update(self._take(lines))

    def append(self, *operations: Operation) -> None:
        """Store these, and any earlier ones that the file lacks, as after it was replaced."""
        self.refresh()
        lacking = [x for x in (*self._operations.values(), *operations) if x.id not in self._stored]
        text = "".join(json.dumps(x.model_dump(), separators=(",", ":")) + "\n" for x in lacking)
        try:
            if self.path == self._spare:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                is_torn = file.tell() > self._offset  # By a crash in the middle of a line.
                file.write(b"\n" * is_torn + text.encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            is_refused = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
            if self.path == self._spare or not is_refused:
                raise
            self._use(self._spare)
            self.append(*operations)
        self.refresh()

    def _use(self, path: Path, inode: int | None = None) -> None:
        self.path, self._inode, self._offset = path, inode, 0
        self._stored: set[str] = set()

    def _take(self, lines: bytes) -> list[str]:
        """Apply the new operations, and return the ids of all."""
        ids = []
        for line in filter(bytes.strip, lines.splitlines(keepends=True)):
            try:
                operation = _OPERATION.validate_python(json.loads(line))
            except ValueError:
                if line.endswith(b"\n"):  # Otherwise it may still be on its way.
                    self.damaged.add(line)
                continue
            if isinstance(operation, Header) and operation.version > VERSION:
                raise InputError(f"{NAME} is from a newer chromaseg; upgrade to open it")
            if operation.id not in self._operations:
                self._operations[operation.id] = operation
                self.project = self.project.after(operation)
            ids.append(operation.id)
        return ids
