"""Options that several commands share."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from chromaseg.tree.settings import TreeSettings

Command = Callable[..., None]


def _numbers(count: int) -> Callable[[str], tuple[float, ...]]:
    def parse(text: str) -> tuple[float, ...]:
        try:
            numbers = tuple(map(float, text.strip("()[] ").replace(",", " ").split()))
        except ValueError:
            numbers = ()
        if len(numbers) != count:
            raise BadParameter(f"expected {count} numbers with commas between them, not {text!r}")
        return numbers

    return parse


def _area(text: str) -> Any:
    return _numbers(4)(text) if "," in text and not Path(text).exists() else text


def _number_or_color(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _classes(text: str) -> dict[str, int | str]:
    pairs = [[word.strip() for word in pair.split("=")] for pair in text.split(",")]
    if not all(len(pair) == 2 and all(pair) for pair in pairs) or len(dict(pairs)) < len(pairs):
        raise BadParameter(f"expected a value for each name, as in soil=0,crop=1, not {text!r}")
    return {name: _number_or_color(value) for name, value in pairs}


def whole_numbers(count: int, example: str) -> Callable[[str], tuple[int, ...]]:
    def parse(text: str) -> tuple[int, ...]:
        words = re.split(r"\s*[,xX×]\s*", text.strip())
        if len(words) != count or not all(word.isdecimal() for word in words):
            raise BadParameter(f"expected {count} whole numbers, as in {example}, not {text!r}")
        return tuple(map(int, words))

    return parse


Inputs = Annotated[list[str], Argument(help="Image files, folders or glob patterns.")]
Images = Annotated[Path, Argument(help="A folder of images.")]
Masks = Annotated[Path, Argument(help="A folder with a mask for each image: a.png or a_mask.png.")]
Folder = Annotated[Path, Option("--output", "-o", help="The output folder.")]
TargetNames = Annotated[
    list[str] | None,
    Option(
        "--target",
        "-t",
        help="skin (default), vegetation, a color such as orange or '#d02020', or a .target file. "
        "Repeat it for several classes.",
    ),
]
Sensitivity = Annotated[float, Option(help="From 0 to 1; higher marks more.")]
Box = Annotated[
    Any, Option(parser=_numbers(4), metavar="X0,Y0,X1,Y1", help="Find the thing in this box.")
]
MaskClass = Annotated[
    Any,
    Option(
        "--class",
        parser=_number_or_color,
        metavar="VALUE",
        help="The target's value, index or color in masks of several classes.",
    ),
]
Classes = Annotated[
    Any,
    Option(
        parser=_classes,
        metavar="NAME=VALUE,...",
        help="Each class's value or color in the masks, as in soil=0,crop=1,weed=2.",
    ),
]
Split = Annotated[bool, Option("--split", help="Separate touching objects.")]
MinArea = Annotated[int, Option(help="Drop connected parts of fewer pixels.")]
Within = Annotated[
    Any,
    Option(
        parser=_area,
        metavar="BOX|MASK",
        help="Look only in this X0,Y0,X1,Y1 box, mask file or folder of masks.",
    ),
]
Force = Annotated[
    bool, Option("--force", help="Replace files that chromaseg did not write for the same input.")
]
Workers = Annotated[int | None, Option("--workers", "-j", help="Cores to use.  [default: all]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def tree_options(
    within: Within = None,
    method: Annotated[
        Literal["default", "paper"], Option(help="paper is the published algorithm.")
    ] = "default",
    delta: Annotated[
        float | None, Option(help="Paper: the border score that a split needs.")
    ] = None,
    epsilon: Annotated[float | None, Option(help="Paper: the alpha that a cluster needs.")] = None,
    edge_window: Annotated[int | None, Option(help="Paper: k of Eq. 1.")] = None,
    smoothing_window: Annotated[int | None, Option(help="Paper: l of Eq. 2.")] = None,
    no_spatial: Annotated[bool, Option("--no-spatial", help="Paper: leave out Eq. 2.")] = False,
) -> dict[str, Any]:
    values: dict[str, Any] = {
        "delta": delta,
        "epsilon": epsilon,
        "edge_window": edge_window,
        "smoothing_window": smoothing_window,
        "spatial": False if no_spatial else None,
    }
    given = {name: value for name, value in values.items() if value is not None}
    return {
        "within": within,
        "method": method,
        "settings": TreeSettings(**given) if given else None,
    }


def segment_options(
    target: TargetNames = None,
    sensitivity: Sensitivity = 0.5,
    box: Box = None,
    point: Annotated[
        list[str] | None, Option(metavar="X,Y", help="Find the thing at this point. Repeatable.")
    ] = None,
    not_point: Annotated[
        list[str] | None,
        Option(metavar="X,Y", help="A point that is not on the thing. Repeatable."),
    ] = None,
    min_area: MinArea = 0,
) -> dict[str, Any]:
    return {
        "target": target or None,
        "sensitivity": sensitivity,
        "box": box,
        "points": (point and list(map(_numbers(2), point))) or None,
        "not_points": (not_point and list(map(_numbers(2), not_point))) or None,
        "min_area": min_area,
    }


def with_options(*groups: Callable[..., dict[str, Any]]) -> Callable[[Command], Command]:
    """Give a command the parameters of these functions, and their results as its `**options`."""

    def decorate(command: Command) -> Command:
        shared = {group: inspect.signature(group).parameters for group in groups}

        @wraps(command)
        def run(**values: Any) -> None:
            for group, names in shared.items():
                arguments = {name: values.pop(name) for name in names}
                values |= group(**arguments)
            command(**values)

        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *(p for group in shared.values() for p in group.values())]
        setattr(run, "__signature__", inspect.Signature(parameters))  # noqa: B010
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorate
