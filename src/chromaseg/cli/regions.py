"""`chromaseg regions`."""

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
    tree_options,
    with_options,
)


@with_options(tree_options)
def regions(
    inputs: Inputs,
    output: Folder,
    detail: Annotated[
        float | None, Option(help="From 0, a few objects, to 1, fine pieces.  [default: 0.5]")
    ] = None,
    count: Annotated[int | None, Option(help="The exact number of regions.")] = None,
    force: Force = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Split images into regions of homogeneous color.

    Writes a 16-bit label image, a picture and a table for each.
    """
    options |= {"detail": detail, "count": count, "force": force, "workers": workers}
    console.run_batch(chromaseg.regions_files, "Splitting", inputs, output, scheduler, **options)
