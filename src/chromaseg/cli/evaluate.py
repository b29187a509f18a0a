"""`chromaseg evaluate`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import chromaseg
from chromaseg.cli import console
from chromaseg.cli.options import (
    Classes,
    Images,
    MaskClass,
    Masks,
    Scheduler,
    Workers,
    segment_options,
    tree_options,
    with_options,
)

if TYPE_CHECKING:
    from chromaseg.batch.evaluate import Evaluation
    from chromaseg.measuring.cover_error import Estimate


@with_options(segment_options, tree_options)
def evaluate(
    images: Images,
    masks: Masks,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of a table.")] = False,
    mask_class: MaskClass = None,
    classes: Classes = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Score a target against true masks."""
    console.prepare()
    with console.cluster(scheduler) as client, console.progress_display("Evaluating") as progress:
        evaluation = chromaseg.evaluate(
            images,
            masks,
            mask_class=mask_class,
            classes=classes,
            workers=workers,
            client=client,
            progress=progress,
            **options,
        )
    if as_json:
        print(json.dumps(evaluation.as_dict(), indent=2))
    elif evaluation.scores:
        print("    F1    IoU  precision  recall  cover error")
        for name, score in evaluation.scores.items():
            _print_row(name, score.measures())
        print()
        _print_row("mean over images", evaluation.mean)
        _print_row("pooled over all pixels", evaluation.pooled)
        if len(evaluation.classes) > 2:
            _print_classes(evaluation)
        print()
        for name, (bias, relative) in evaluation.cover.items():
            error = f"; relative error {_interval(relative, '.1f', '%')}" if relative else ""
            print(
                console.printable(
                    f"Cover of {name}: bias {_interval(bias, '+.2f', ' points')}{error}"
                )
            )
        print("\nWorst:", console.printable(", ".join(evaluation.worst())))
    console.fail_on(evaluation.errors)


def _print_classes(evaluation: "Evaluation") -> None:
    print()
    for name, measures in evaluation.by_class.items():
        _print_row(f"class {name}", measures)
    print("\nPixels, with a row for each true class and a column for each found one:")
    names = list(map(console.printable, evaluation.classes))
    width = max(map(len, [*names, str(evaluation.confusion.max())])) + 2
    for head, cells in zip(["", *names], [names, *evaluation.confusion.tolist()], strict=True):
        print("".join(f"{cell:>{width}}" for cell in (head, *cells)))


def _interval(estimate: "Estimate", form: str, unit: str) -> str:
    value, low, high = (x if x is None else format(100 * x, form) for x in estimate)
    return f"{value}{unit}" + (f" (95% interval {low} to {high})" if low else "")


def _print_row(name: str, measures: dict[str, float]) -> None:
    row = "{f1:6.3f} {iou:6.3f} {precision:10.3f} {recall:7.3f} {cover_error:12.1%}".format(
        **measures
    )
    print(f"{row}  {console.printable(name)}")
