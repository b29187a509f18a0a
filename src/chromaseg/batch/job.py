"""What a batch does with each file, and how its settings are recorded."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from chromaseg.batch.outputs import Origin
from chromaseg.batch.tiles import TileRunner
from chromaseg.io.coco import Annotation
from chromaseg.io.pairs import MaskFolder
from chromaseg.io.tables import Row
from chromaseg.targets.target import Target


class Record(NamedTuple):
    """The outcome for one input, as the journal keeps it.

    Attributes:
        origin: The input's path and fingerprint.
        settings: The digest of the settings that it was made with.
        row: Its line of results.csv.
        outputs: The names of its files in the output folder.
        annotations: For the COCO file; None if they were not asked for.
        tables: Its rows of other tables, by their files' names.
    """

    origin: Origin
    settings: str
    row: Row
    outputs: list[str]
    annotations: list[Annotation] | None
    tables: dict[str, Sequence[Any]] | None = None


class Outcome(NamedTuple):
    """What a job returns for one input. The fields are those of `Record`."""

    row: Row
    annotations: list[Annotation] | None
    tables: dict[str, Sequence[Any]]


class Plan(NamedTuple):
    """The suffix of each kind of output of one input, and whether it is worked in tiles."""

    suffixes: dict[str, str]
    is_tiled: bool = False


Records = Callable[[], Iterator[Record]]


class Job(Protocol):
    """What to do with each file. It is pickled on its way to the workers."""

    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def exports(self) -> dict[str, Any]:
        """The files about the whole batch that `export` writes, each with its options as JSON."""

    def with_exports(self, earlier: dict[str, Any]) -> "Job":
        """A job that also keeps these exports of an earlier run up to date."""

    def settings(self) -> dict[str, Any]:
        """Everything that its results depend on, besides the input."""

    def plan(self, path: Path) -> Plan: ...

    def process(self, path: Path, outputs: dict[str, Path], runner: TileRunner | None) -> Outcome:
        """Write an output of each kind. A tiled input gets a runner, in the calling process."""

    def export(self, folder: Path, records: Records) -> None:
        """Write the `exports`."""


def describe(value: Any) -> Any:
    """Settings as JSON, with a digest in place of anything large."""
    if isinstance(value, Target):
        named = {"name": value.name, "sha256": hashlib.sha256(value.to_json()).hexdigest()}
        return named | ({"classes": list(value.classes)} if len(value.classes) > 2 else {})
    if isinstance(value, MaskFolder):
        files = ((name, zlib.crc32((value.root / name).read_bytes())) for name in value.names)
        return {
            "masks": len(value.names),
            "sha256": hashlib.sha256(ascii([*files]).encode()).hexdigest(),
        }
    if is_dataclass(value):
        return {name: describe(setting) for name, setting in vars(value).items()}
    if isinstance(value, np.ndarray) and value.dtype == bool:
        return {"shape": value.shape, "sha256": hashlib.sha256(value.tobytes()).hexdigest()}
    return np.asarray(value).tolist()
