"""Takes over the marks of release 0.3.0, which kept them by folder path and photo name.

Its file is left as it is. An operation's id comes from its content, so each is taken over once,
and the marks of a photo that is missing now are taken over when it is back.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from chromaseg.errors import InputError
from chromaseg.studio.image_folder import ImageFolder
from chromaseg.studio.marks import Mark
from chromaseg.studio.marks_file import MarksFile, folder_key
from chromaseg.studio.operations import AddMark, Configure, Operation, SaveTarget, SetStart
from chromaseg.studio.starts import with_content


class _Settings(BaseModel):
    start: str = ""
    sensitivity: float = Field(default=0.5, ge=0, le=1)


class _OldFile(BaseModel):
    version: Literal[1] = 1
    settings: _Settings = _Settings()
    marks: dict[str, list[Mark]] = {}
    saved: list[str] = []


def migrate(file: MarksFile, images: ImageFolder, home: Path) -> list[str]:
    """Append what is not there yet, and return a notice for each thing that had to be left."""
    path = home / f"{folder_key(images.folder)}.json"
    if not path.exists():
        return []
    try:
        old = _OldFile.model_validate(json.loads(path.read_bytes()))
    except ValueError:
        return [f"The marks of an earlier release are damaged, and were left in {path}."]
    notices: list[str] = []

    def operations() -> Iterator[Operation]:
        yield from (SaveTarget(id=digest) for digest in old.saved)
        if (settings_id := _id("settings")) not in file:
            yield Configure(id=settings_id, sensitivity=old.settings.sensitivity)
            try:
                yield with_content(SetStart(id=_id("start"), name=old.settings.start), images)
            except InputError as error:
                notices.append(f"The earlier start was not taken over: {error}.")
        for name, marks in old.marks.items():
            for index, mark in enumerate(marks):
                if (mark_id := _id(name, index, mark.kind, mark.points)) in file:
                    continue
                if not (images.holds(name) and (images.folder / name).is_file()):
                    notices.append(f"The earlier marks of {name} wait until that photo is back.")
                    break
                yield AddMark(id=mark_id, photo=images.id_of(name), **mark.model_dump())

    if new := [operation for operation in operations() if operation.id not in file]:
        file.append(*new)
    return notices


def _id(*content: object) -> str:
    return "old-" + hashlib.sha256(ascii(content).encode()).hexdigest()[:24]
