"""What a batch does with each file, and how its settings are recorded."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from chromaseg.batch.journal import Record
from chromaseg.io.tables import Row
from chromaseg.targets.target import Target

Records = Callable[[], Iterator[Record]]


class Job(Protocol):
    """What to do with each file. It is pickled on its way to the workers."""

    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def kinds(self) -> Sequence[str]:
        """The keys of `SUFFIXES` that it writes."""

    @property
    def summaries(self) -> dict[str, bool]:
        """The files about the whole batch that it can write, and whether it will."""

    def settings(self) -> dict[str, Any]:
        """Everything that its results depend on, besides the input."""

    def process(self, path: Path, outputs: dict[str, Path]) -> tuple[Row, list[dict[str, Any]]]:
        """Write an output of each kind, and return the file's row and its COCO annotations."""

    def summarize(self, folder: Path, records: Records) -> None:
        """Write any files about the whole batch."""


def describe(value: Any) -> Any:
    """Settings as JSON, with a digest in place of anything large."""
    if isinstance(value, Target):
        return {"name": value.name, "sha256": hashlib.sha256(value.to_json()).hexdigest()}
    if is_dataclass(value):
        return {name: describe(setting) for name, setting in vars(value).items()}
    if isinstance(value, np.ndarray) and value.dtype == bool:
        return {"shape": value.shape, "sha256": hashlib.sha256(value.tobytes()).hexdigest()}
    return np.asarray(value).tolist()
