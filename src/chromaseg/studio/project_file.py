"""The project file: a folder's marks and settings, kept between runs of the studio."""

import hashlib
import json
import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from chromaseg.errors import InputError
from chromaseg.io.files import atomic
from chromaseg.studio.marks import Mark


class Settings(BaseModel, frozen=True):
    start: str = ""  # A built-in target, a target file in the folder, or nothing.
    sensitivity: float = Field(default=0.5, ge=0, le=1)


class ProjectFile(BaseModel):
    version: Literal[1] = 1
    settings: Settings = Settings()
    marks: dict[str, list[Mark]] = {}  # By photo, the most recently marked last.
    saved: list[str] = []  # Digests of the target files that the studio wrote, and so may replace.
    _stored: bytes = b""  # The file as this studio last read or wrote it.

    @staticmethod
    def path_for(folder: Path, home: Path) -> Path:
        """It is kept outside the folder, which may be read-only."""
        return home / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}.json"

    @classmethod
    def load(cls, path: Path) -> "ProjectFile":
        if not path.exists():
            return cls()
        try:
            project = cls.model_validate(json.loads(stored := path.read_bytes()))
        except ValueError:
            raise InputError(
                f"{path}: the saved strokes are damaged; move this file away"
            ) from None
        project._stored = stored
        return project

    def save(self, path: Path) -> None:
        if path.exists() and path.read_bytes() != self._stored:
            raise InputError("another studio has marked this folder since; restart this one")
        content = json.dumps(self.model_dump()).encode()
        with atomic(path) as partial:
            partial.write_bytes(content)
        self._stored = content
