"""`chromaseg teach`."""

import filecmp
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import chromaseg
from chromaseg.cli import console
from chromaseg.cli.options import Force, Images, MaskClass, Masks
from chromaseg.io.files import keep_copy

if TYPE_CHECKING:
    from chromaseg.targets.target import Target


def teach(
    images: Images,
    masks: Masks,
    output: Annotated[Path, Option("--output", "-o", help="The file to write, NAME.target.")],
    mask_class: MaskClass = None,
    base: Annotated[str | None, Option(help="A target to correct, with sparse masks.")] = None,
    force: Force = False,
) -> None:
    """Learn a new target from a few images and their masks."""
    from chromaseg.targets.file_format import check_target_path

    console.prepare()
    check_target_path(output)
    with console.progress_display("Teaching") as progress:
        target = chromaseg.teach(
            images, masks, name=output.stem, mask_class=mask_class, base=base, progress=progress
        )
    _save(target, output, force=force)
    print(console.printable(f"Wrote {output}"))
    if report := target.report:
        print(
            f"On {report.images} left-out images: F1 {report.f1:.3f}, "
            f"error of cover {100 * report.cover_error:.1f} points."
        )
    if not report or report.f1 < 0.85:
        print("More examples, from other scenes, are likely to help.")


def _save(target: "Target", path: Path, *, force: bool) -> None:
    """Teaching again under one name is routine, so an earlier file is renamed, not an error."""
    kept = keep_copy(path, path) if path.is_file() and not force else None
    try:
        target.save(path)
    except BaseException:
        if kept:
            kept.replace(path)
        raise
    if kept and filecmp.cmp(kept, path, shallow=False):
        kept.unlink()
    elif kept:
        console.say(f"The earlier target is now {kept}")
