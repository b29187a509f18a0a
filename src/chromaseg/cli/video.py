"""`chromaseg video`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import chromaseg
from chromaseg.cli import console
from chromaseg.cli.options import (
    Box,
    Folder,
    Force,
    MinArea,
    Sensitivity,
    Split,
    TargetNames,
    Within,
)
from chromaseg.errors import InputError
from chromaseg.io.layout import TRACE


def video(
    clip: Annotated[Path, Argument(help="A video file, or a folder of frames.")],
    output: Folder,
    target: TargetNames = None,
    mask: Annotated[
        Path | None, Option(help="Follow the thing under this mask of the first frame.")
    ] = None,
    box: Box = None,
    within: Within = None,
    objects: Annotated[
        bool, Option("--objects", help="Write objects.csv, with an id that lasts for each.")
    ] = False,
    split: Split = False,
    min_area: MinArea = 0,
    sensitivity: Sensitivity = 0.5,
    adapt: Annotated[bool, Option(help="Let the color model follow the light.")] = True,
    masks: Annotated[
        Literal["video", "png", "none"], Option(help="How to write the masks.")
    ] = "video",
    overlay: Annotated[bool, Option(help="Write overlay.mp4.")] = True,
    fps: Annotated[
        float | None, Option(help="The frame rate.  [default: the clip's own; 30 for a folder]")
    ] = None,
    force: Force = False,
) -> None:
    """Track a target, and write its color and place in each frame.

    With both --target and --box, it follows the target's part of the box, such as one face's skin.
    """
    console.prepare()
    with console.progress_display("Tracking") as progress:
        frames, problem = chromaseg.trace_video(
            clip, output, target or None, mask=mask, box=box, within=within, objects=objects,
            split=split, min_area=min_area, sensitivity=sensitivity, adapt=adapt, masks=masks,
            overlay=overlay, fps=fps, force=force, progress=progress,
        )  # fmt: skip
    print(console.printable(f"Frames done: {frames}; see {output / TRACE}"))
    if problem:
        raise InputError(problem)
