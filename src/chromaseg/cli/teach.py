"""`chromaseg teach`."""

import filecmp
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

import chromaseg
from chromaseg.cli import console
from chromaseg.cli.options import Classes, Force, MaskClass
from chromaseg.io.files import keep_copy

if TYPE_CHECKING:
    from chromaseg.targets.target import Target


def teach(
    output: Annotated[Path, Option("--output", "-o", help="The file to write, NAME.target.")],
    images: Annotated[Path | None, Argument(help="A folder of images.")] = None,
    masks: Annotated[Path | None, Argument(help="A folder with a mask for each image.")] = None,
    sample: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=FILE|COLOR",
            help="A swatch or a color. Repeat it; the first name is the background.",
        ),
    ] = None,
    classes: Classes = None,
    mask_class: MaskClass = None,
    backbone: Annotated[
        str | None, Option(help="mobilenet, or dinov2, which is slower and needs the deep extra.")
    ] = None,
    seed: Annotated[int, Option(help="Of the augmentation and the fit.")] = 0,
    base: Annotated[str | None, Option(help="A target to correct, with sparse masks.")] = None,
    force: Force = False,
) -> None:
    """Learn a new target from a few images and their masks, or from color samples."""
    from chromaseg.targets.file_format import check_target_path

    console.prepare()
    check_target_path(output)
    if sample and not (images or base or classes or backbone or mask_class is not None):
        _save(chromaseg.teach_colors(_by_name(sample), name=output.stem), output, force=force)
        return
    if sample or images is None or masks is None:
        raise BadParameter("give either IMAGES and MASKS, or --sample alone")
    with console.progress_display("Teaching") as progress:
        target = chromaseg.teach(
            images, masks, name=output.stem, classes=classes,
            mask_class=mask_class, base=base, backbone=backbone, seed=seed, progress=progress,
        )  # fmt: skip
    _save(target, output, force=force)
    if report := target.report:
        print(
            f"On {report.images} left-out images: F1 {report.f1:.3f}, "
            f"error of cover {100 * report.cover_error:.1f} points."
        )
        for name in report.outliers:
            print(console.printable(f"{name} disagrees with the other examples; check its labels."))
    if not target.color_table and (not report or report.f1 < 0.85):
        print("More examples, from other scenes, are likely to help.")


def _by_name(samples: list[str]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for text in samples:
        name, _, sample = text.partition("=")
        if not (name and sample):
            raise BadParameter(
                f"expected NAME=FILE or NAME=COLOR, not {text!r}", param_hint="--sample"
            )
        named.setdefault(name, []).append(sample)
    return named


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
    print(console.printable(f"Wrote {path}"))
