"""Runs the batch engine in the background, and packs its output folder as a ZIP file."""

import hashlib
import shutil
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chromaseg.arrays import Picture
from chromaseg.batch.engine import Workers
from chromaseg.batch.extras import Extras
from chromaseg.batch.folder import run_job
from chromaseg.batch.job import Job, Outcome, Plan, Records
from chromaseg.batch.segment import SegmentJob
from chromaseg.batch.tiles import TileRunner
from chromaseg.errors import InputError
from chromaseg.io.decoding import ImageLike
from chromaseg.io.encoding import save_image
from chromaseg.io.images import load_image
from chromaseg.io.layout import SUFFIXES
from chromaseg.io.tiff_header import georeference_of
from chromaseg.result import Result
from chromaseg.segmentation import SegmentOptions
from chromaseg.studio.image_folder import as_array, as_text
from chromaseg.studio.marks import as_mask
from chromaseg.studio.model import Model

Batch = tuple[Job, Iterable[str]]  # With the names of its photos.


class Export:
    """The archive holds the batch's journal, so that its files are never taken for photos."""

    def __init__(self, name: str, folder: Path, prepare: Callable[[], Batch]) -> None:
        self._scratch = Path(tempfile.mkdtemp())
        self.path = self._scratch / name
        self.status: dict[str, Any] = {
            "id": self._scratch.name, "running": True, "done": 0, "total": 0,
            "failures": [], "error": "",
        }  # fmt: skip
        self._is_cancelled = False
        self._thread = threading.Thread(target=self._run, args=[folder, prepare])
        self._thread.start()

    def close(self) -> None:
        self._is_cancelled = True
        self._thread.join()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _run(self, folder: Path, prepare: Callable[[], Batch]) -> None:
        output, outcome = self._scratch / "output", dict[str, Any](error="the export stopped")
        try:
            with suppress(CancelledError):
                job, names = prepare()
                files = [folder / name for name in names]
                errors = run_job(job, files, output, Workers(1), self._advance).errors
                with zipfile.ZipFile(self.path, "w") as archive:
                    for file in sorted(filter(Path.is_file, output.rglob("*"))):
                        archive.write(file, as_text(file.relative_to(output).as_posix()))
                outcome = {"failures": [as_text(f"{x}: {why}") for x, why in errors.items()]}
        except (InputError, OSError) as error:
            outcome = {"error": as_text(str(error))}
        finally:
            shutil.rmtree(output, ignore_errors=True)
            self.status = self.status | outcome | {"running": False}

    def _advance(self, done: int, total: int) -> None:
        if self._is_cancelled:
            raise CancelledError
        self.status = self.status | {"done": done, "total": total}


def results_batch(model: Model, extras: Extras) -> Batch:
    """What `segment` writes for every photo, with the marks overruling the target."""
    images, project = model.painter.images, model.project

    @dataclass(frozen=True, eq=False)
    class Marked(SegmentOptions):
        marks: str = ""  # Their digest, which tells these results from the command's.

        @property
        def classes(self) -> tuple[str, ...]:
            return model.names

        def run_on_file(self, picture: Picture, source: ImageLike) -> Result:
            return model.result(images.id_of(str(source)), picture).placed(georeference_of(source))

    marks = hashlib.sha256(ascii(model.training.marks).encode()).hexdigest()
    options = Marked(
        model.target, sensitivity=project.sensitivity, min_area=project.min_area, marks=marks
    )
    return _WholePhotoJob(options, extras), images.ids


def marks_batch(model: Model) -> Batch:
    names = [name for name, x in model.painter.images.ids.items() if x in model.training.marks]
    if not names:
        raise InputError("no photo has marks yet")
    return _MarksJob(model), names


class _WholePhotoJob(SegmentJob):
    """Marks lie on a whole photo, so none is worked in tiles."""

    def plan(self, path: Path) -> Plan:
        return super().plan(path)._replace(is_tiled=False)


@dataclass(frozen=True)
class _MarksJob:
    """Writes each marked photo, and its marks as a mask for `teach`."""

    model: Model
    columns = ()

    @property
    def exports(self) -> dict[str, Any]:
        return {}

    def with_exports(self, earlier: dict[str, Any]) -> "_MarksJob":
        return self

    def settings(self) -> dict[str, Any]:
        return {"command": "studio", "classes": self.model.names}

    def plan(self, path: Path) -> Plan:
        return Plan({kind: SUFFIXES[kind] for kind in ("pictures", "masks")})

    def process(self, path: Path, outputs: dict[str, Path], runner: TileRunner | None) -> Outcome:
        painter, training = self.model.painter, self.model.training
        if (photo := painter.images.id_of(str(path))) not in training.marks:
            raise InputError("it has changed since it was marked")
        picture = load_image(path)
        labels = painter.labels(
            photo, training.marks[photo], list(training.names), picture.rgb.shape
        )
        save_image(as_array(picture), outputs["pictures"])
        save_image(labels if len(training.names) > 1 else as_mask(labels), outputs["masks"])
        return Outcome({}, None, {})

    def export(self, folder: Path, records: Records) -> None:
        pass
