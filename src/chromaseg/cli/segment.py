"""`chromaseg segment`."""

from typing import Annotated, Any

from typer import Option

import chromaseg
from chromaseg.cli import console
from chromaseg.cli.options import (
    Folder,
    Force,
    Inputs,
    Scheduler,
    Workers,
    segment_options,
    tree_options,
    with_options,
)


@with_options(segment_options, tree_options)
def segment(
    inputs: Inputs,
    output: Folder,
    overlays: Annotated[bool, Option("--overlays", help="Write pictures to look at.")] = False,
    cutouts: Annotated[bool, Option("--cutouts", help="Write the target alone, as RGBA.")] = False,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Write probability maps.")
    ] = False,
    report: Annotated[
        bool, Option("--report", help="Write report.html, least confident first.")
    ] = False,
    coco: Annotated[bool, Option("--coco", help="Write coco.json for CVAT.")] = False,
    coco_components: Annotated[
        bool, Option("--coco-components", help="The same, with an annotation for each part.")
    ] = False,
    category: Annotated[
        str | None, Option(help="COCO category.  [default: the target's name]")
    ] = None,
    force: Force = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Write a mask for each image, and results.csv.

    Run the same command again to finish an interrupted batch.
    """
    wanted = {
        "overlays": overlays,
        "cutouts": cutouts,
        "probabilities": probabilities,
        "report": report,
        "coco": coco,
        "coco-components": coco_components,
    }
    extras = [name for name, is_wanted in wanted.items() if is_wanted]
    options |= {"extras": extras, "category": category, "force": force, "workers": workers}
    console.run_batch(chromaseg.segment_files, "Segmenting", inputs, output, scheduler, **options)
