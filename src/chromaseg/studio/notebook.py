"""What the studio remembers about a folder from one start to the next."""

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


class Notebook(BaseModel):
    version: Literal[1] = 1
    settings: Settings = Settings()
    marks: dict[str, list[Mark]] = {}  # By photo, the most recently marked last.
    saved: list[str] = []  # The target files that the studio wrote, and so may replace.

    @staticmethod
    def path_for(folder: Path, home: Path) -> Path:
        """It is kept outside the folder, which may be read-only."""
        return home / f"{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}.json"

    @classmethod
    def load(cls, path: Path) -> "Notebook":
        try:
            return cls.model_validate(json.loads(path.read_bytes())) if path.exists() else cls()
        except ValueError:
            raise InputError(
                f"{path}: the saved strokes are damaged; move this file away"
            ) from None

    def save(self, path: Path) -> None:
        with atomic(path) as partial:
            partial.write_text(json.dumps(self.model_dump()))
