"""`chromaseg evaluate`."""

import json
from typing import Annotated, Any

from typer import Option

import chromaseg
from chromaseg.cli import console
from chromaseg.cli.options import (
    Images,
    MaskClass,
    Masks,
    Scheduler,
    Workers,
    segment_options,
    tree_options,
    with_options,
)


@with_options(segment_options, tree_options)
def evaluate(
    images: Images,
    masks: Masks,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of a table.")] = False,
    mask_class: MaskClass = None,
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
        print("\nWorst:", console.printable(", ".join(evaluation.worst())))
    console.fail_on(evaluation.errors)


def _print_row(name: str, measures: dict[str, float]) -> None:
    row = "{f1:6.3f} {iou:6.3f} {precision:10.3f} {recall:7.3f} {cover_error:12.1%}".format(
        **measures
    )
    print(f"{row}  {console.printable(name)}")
