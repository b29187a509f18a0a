"""`segment_files`: masks, a table and other outputs for many images."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from chromaseg.batch.engine import Workers
from chromaseg.batch.folder import Summary, run_job
from chromaseg.batch.job import Records, describe
from chromaseg.drawing import overlays
from chromaseg.errors import InputError
from chromaseg.imaging.components import mask_components
from chromaseg.io.coco import Annotation, annotate, write_coco
from chromaseg.io.contact_sheet import write_contact_sheet
from chromaseg.io.encoding import save_image
from chromaseg.io.files import PathLike
from chromaseg.io.layout import COCO, REPORT
from chromaseg.io.tables import Row
from chromaseg.progress import Progress
from chromaseg.result import Result
from chromaseg.segmentation import SegmentOptions
from chromaseg.targets.catalog import TargetLike

EXTRAS = ("overlays", "cutouts", "probabilities", "coco", "coco-components", "report")
COLUMNS = (
    *("width", "height", "pixels", "coverage"),
    *("mean_r", "mean_g", "mean_b", "confidence", "flags"),
)
_DRAW: dict[str, Callable[[Result], np.ndarray]] = {
    "masks": lambda result: result.mask,
    "overlays": Result.overlay,
    "cutouts": Result.cutout,
    "probabilities": lambda result: overlays.to_levels(result.probability),
    "thumbnails": lambda result: result.preview(400 * 300),
}


def segment_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    target: TargetLike | None = None,
    *,
    extras: Collection[str] = (),
    category: str | None = None,
    force: bool = False,
    workers: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Segment files, folders and globs into `output`, skipping what is already done there.

    Args:
        inputs: Files, folders and glob patterns.
        output: The folder for masks/, results.csv and settings.json.
        target: As for `segment`, and so are the `options`, but for `bgr`.
        extras: Any of "overlays", "cutouts", "probabilities", "coco", "coco-components", "report".
        category: The category's name in the COCO file; by default the target's.
        force: Replace files that are not chromaseg's, or are the outputs of other inputs.
        workers: How many cores to use; by default all.
        client: A dask.distributed client, whose workers are used in place of this machine.
        progress: Called with the number of files done, and of all.

    Returns:
        The counts, and the message of each file that failed.

    Example:
        >>> chromaseg.segment_files("photos", "rust", "rust.target", extras=["overlays"]).total
        5
    """
    extras = [extras] if isinstance(extras, str) else extras
    if unknown := set(extras) - set(EXTRAS):
        raise InputError(f"extras are {', '.join(EXTRAS)}, not {', '.join(sorted(unknown))}")
    checked = SegmentOptions.of(target, **options)
    job = SegmentJob(checked, frozenset(extras), category)
    return run_job(job, inputs, output, Workers(workers, client), progress, force=force)


def row_of(result: Result) -> Row:
    height, width = result.mask.shape
    counts = (width, height, result.pixel_count, result.coverage)
    color = result.mean_color or (None, None, None)
    return dict(
        zip(COLUMNS, (*counts, *color, result.confidence, " ".join(result.flags)), strict=True)
    )


@dataclass(frozen=True)
class SegmentJob:
    options: SegmentOptions
    extras: frozenset[str]
    category: str | None
    columns = COLUMNS

    @property
    def kinds(self) -> list[str]:
        wanted = {"masks", *self.extras, *(["thumbnails"] if "report" in self.extras else [])}
        return [kind for kind in _DRAW if kind in wanted]

    @property
    def coco(self) -> str | None:
        """What one annotation stands for, if there are any."""
        if "coco-components" in self.extras:
            return "component"
        return "mask" if "coco" in self.extras else None

    @property
    def exports(self) -> dict[str, Any]:
        coco = {COCO: [self.coco, self.category]} if self.coco else {}
        return coco | ({REPORT: None} if "report" in self.extras else {})

    def with_exports(self, earlier: dict[str, Any]) -> "SegmentJob":
        job = replace(self, extras=self.extras | {"report"}) if REPORT in earlier else self
        if self.coco or COCO not in earlier:
            return job
        mode, category = earlier[COCO]
        extra = "coco-components" if mode == "component" else "coco"
        return replace(job, extras=job.extras | {extra}, category=self.category or category)

    def settings(self) -> dict[str, Any]:
        return {"command": "segment", **describe(self.options), "coco": self.coco}

    def process(self, path: Path, outputs: dict[str, Path]) -> tuple[Row, list[Annotation] | None]:
        result = self.options.read_and_run(path)
        for kind, file in outputs.items():
            save_image(_DRAW[kind](result), file)
        labels = mask_components(result.mask) if self.coco == "component" else result.mask
        return row_of(result), annotate(labels) if self.coco else None

    def export(self, folder: Path, records: Records) -> None:
        if self.coco:
            write_coco(
                folder / COCO,
                self.category or self.options.name,
                lambda: (
                    (x.row["path"], x.row["width"], x.row["height"], x.annotations)
                    for x in records()
                    if x.annotations is not None
                ),
            )
        if "report" in self.extras:
            cards = sorted(_card(record.row, record.outputs) for record in records())
            write_contact_sheet(folder / REPORT, (card[1:] for card in cards))


def _card(row: Row, outputs: Iterable[str]) -> tuple[float, str, str, str | None]:
    if row["status"] != "ok":
        return -1, row["path"], row["error"], None
    caption = f"confidence {row['confidence']:.2f}, coverage {row['coverage']:.1%} {row['flags']}"
    thumbnail = next((name for name in outputs if name.startswith("thumbnails/")), None)
    return row["confidence"], row["path"], caption, thumbnail
