"""`chromaseg segment`."""

from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

import chromaseg
from chromaseg.cli import console
from chromaseg.cli.options import (
    Folder,
    Force,
    Inputs,
    Scheduler,
    Split,
    Workers,
    segment_options,
    tree_options,
    whole_numbers,
    with_options,
)


@with_options(segment_options, tree_options)
def segment(
    inputs: Inputs,
    output: Folder,
    overlays: Annotated[bool, Option("--overlays", help="Write pictures to look at.")] = False,
    cutouts: Annotated[bool, Option("--cutouts", help="Write the target alone, as RGBA.")] = False,
    soft_cutouts: Annotated[
        bool, Option("--soft-cutouts", help="The same, with soft edges for retouching.")
    ] = False,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Write probability maps.")
    ] = False,
    report: Annotated[
        bool, Option("--report", help="Write report.html, least confident first.")
    ] = False,
    objects: Annotated[
        bool, Option("--objects", help="Write objects.csv, with a row for each object.")
    ] = False,
    split: Split = False,
    pixel_size: Annotated[
        float | None,
        Option(metavar="MM", help="A pixel's side in millimeters.  [default: a GeoTIFF's own]"),
    ] = None,
    grid: Annotated[
        Any,
        Option(
            parser=whole_numbers(2, "4x5"),
            metavar="ROWSxCOLUMNS",
            help="Write zones.csv for a grid over the image, or over --within.",
        ),
    ] = None,
    zones: Annotated[
        Path | None, Option(help="Write zones.csv for a label image or a GeoJSON file.")
    ] = None,
    coco: Annotated[bool, Option("--coco", help="Write coco.json for CVAT.")] = False,
    coco_components: Annotated[
        bool, Option("--coco-components", help="The same, with an annotation for each part.")
    ] = False,
    coco_polygons: Annotated[
        bool, Option("--coco-polygons", help="The same, as polygons, for Label Studio.")
    ] = False,
    yolo: Annotated[bool, Option("--yolo", help="Write a YOLO segmentation data set.")] = False,
    geojson: Annotated[
        bool, Option("--geojson", help="Write outlines, in a GeoTIFF's coordinates.")
    ] = False,
    category: Annotated[
        str | None, Option(help="COCO or YOLO category.  [default: the target's name]")
    ] = None,
    bands: Annotated[
        Any,
        Option(
            parser=whole_numbers(3, "3,2,1"),
            metavar="R,G,B",
            help="A TIFF's bands to use, numbered from 1.",
        ),
    ] = None,
    tile: Annotated[
        int | None,
        Option(
            metavar="PIXELS", help="Work TIFFs in tiles of this side.  [default: 2048, if huge]"
        ),
    ] = None,
    force: Force = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Write a mask for each image, and results.csv.

    Run the same command again to finish an interrupted batch.
    """
    if grid and zones:
        raise BadParameter("give either --grid or --zones")
    wanted = {
        "overlays": overlays,
        "cutouts": cutouts,
        "soft-cutouts": soft_cutouts,
        "probabilities": probabilities,
        "report": report,
        "coco": coco,
        "coco-components": coco_components,
        "coco-polygons": coco_polygons,
        "yolo": yolo,
        "geojson": geojson,
        "objects": objects,
    }
    extras = [name for name, is_wanted in wanted.items() if is_wanted]
    options |= {"extras": extras, "category": category, "force": force, "workers": workers}
    options |= {"split": split, "pixel_size": pixel_size, "zones": grid or zones}
    options |= {"bands": bands, "tile": tile}
    console.run_batch(chromaseg.segment_files, "Segmenting", inputs, output, scheduler, **options)
