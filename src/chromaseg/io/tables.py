"""Writes CSV files."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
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
        writer.writerow(columns)
        yield lambda row: writer.writerow([_cell(row.get(column)) for column in columns])


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with csv_writer(path, columns) as write:
        for row in rows:
            write(row)


def write_results(folder: Path, columns: Sequence[str], rows: Iterable[Row]) -> Path:
    """The table of a batch, with a row for each input."""
    write_csv(path := folder / RESULTS, ("path", "status", *columns, "error"), rows)
    return path


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 6)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"./{value}"  # Still the same file name, but no formula to a spreadsheet.
    return value
