"""`regions_files`: label images, pictures and tables of the regions of many images."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from chromaseg.batch.engine import Workers
from chromaseg.batch.folder import Summary, run_job
from chromaseg.batch.job import Outcome, Plan, Records, describe
from chromaseg.errors import InputError
from chromaseg.io.encoding import save_image
from chromaseg.io.files import PathLike
from chromaseg.io.layout import SUFFIXES
from chromaseg.io.tables import Row, write_csv
from chromaseg.progress import Progress
from chromaseg.region_merging.regions import Region, RegionOptions

_COLUMNS = (
    *("label", "area", "x0", "y0", "x1", "y1", "x", "y", "mean_r", "mean_g", "mean_b"),
    *("cov_rr", "cov_rg", "cov_rb", "cov_gg", "cov_gb", "cov_bb", "cluster"),
)


def regions_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    force: bool = False,
    workers: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Split images into regions, and write labels/, pictures/, tables/ and results.csv.

    The `options` are those of `regions`, but for `bgr`. The rest is as for `segment_files`.

    Returns:
        The counts, and the message of each file that failed.

    Example:
        >>> chromaseg.regions_files("photos", "five-regions", count=5).errors
        {}
    """
    job = RegionsJob(RegionOptions.of(**options))
    return run_job(job, inputs, output, Workers(workers, client), progress, force=force)


@dataclass(frozen=True)
class RegionsJob:
    options: RegionOptions
    columns = ("width", "height", "regions", "palette")

    @property
    def exports(self) -> dict[str, Any]:
        return {}

    def with_exports(self, earlier: dict[str, Any]) -> "RegionsJob":
        return self

    def settings(self) -> dict[str, Any]:
        return {"command": "regions", **describe(self.options)}

    def plan(self, path: Path) -> Plan:
        return Plan({kind: SUFFIXES[kind] for kind in ("labels", "pictures", "tables")})

    def process(self, path: Path, outputs: dict[str, Path], runner: object) -> Outcome:
        regions = self.options.read_and_run(path)
        if len(regions) > 65535:
            raise InputError(f"{len(regions)} regions do not fit a 16-bit PNG")
        save_image(regions.labels.astype(np.uint16), outputs["labels"])
        save_image(regions.picture(), outputs["pictures"])
        write_csv(outputs["tables"], _COLUMNS, map(_row, regions.table))
        palette = " ".join(f"{color.hex}:{color.share:.3f}" for color in regions.palette)
        values = (*regions.labels.shape[::-1], len(regions), palette)
        return Outcome(dict(zip(self.columns, values, strict=True)), None, {})

    def export(self, folder: Path, records: Records) -> None:
        """There are none."""


def _row(region: Region) -> Row:
    covariance = region.covariance[np.triu_indices(3)].tolist()
    place = (region.label, region.area, *region.box, *region.centroid)
    return dict(
        zip(_COLUMNS, (*place, *region.mean_color, *covariance, region.cluster), strict=True)
    )
