"""Writes CSV files."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from chromaseg.io.files import atomic
from chromaseg.io.layout import RESULTS

Row = dict[str, Any]


@contextmanager
def csv_writer(path: Path, columns: Sequence[str]) -> Iterator[Callable[[Row], object]]:
    """Yield a function that writes one row. Missing values and None are left empty."""
    with (
        atomic(path) as partial,
        partial.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        yield lambda row: writer.writerow([_cell(row.get(column), column) for column in columns])


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with csv_writer(path, columns) as write:
        for row in rows:
            write(row)


def write_results(folder: Path, columns: Sequence[str], rows: Iterable[Row]) -> Path:
    """The table of a batch, with a row for each input. Any other keys of the rows come last."""
    listed, head = list(rows), ("path", "status", *columns, "error")
    every = dict.fromkeys(chain(head, *listed))
    write_csv(path := folder / RESULTS, list(every), listed)
    return path


def headers_of(fields: Sequence[str]) -> list[str]:
    """The columns for a row's fields. Python keeps the word "class" for itself."""
    return ["class" if field == "class_name" else field for field in fields]


def _cell(value: Any, column: str = "") -> Any:
    if isinstance(value, float):
        return round(value, 6) if abs(value) >= 0.001 else float(f"{value:.4g}")
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        # No formula to a spreadsheet. A path still names the same file.
        return f"./{value}" if column == "path" else f"'{value}"
    return value
