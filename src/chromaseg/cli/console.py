"""What commands print, and how they get ready to run."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from chromaseg.errors import InputError, needs_extra
from chromaseg.io.layout import EDITED, RESULTS
from chromaseg.progress import Progress

if TYPE_CHECKING:
    from chromaseg.batch.folder import Summary

_SECONDS_BETWEEN_LINES = 5


def printable(text: str) -> str:
    """Text in which a file name cannot move the cursor or forge a line."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def prepare() -> None:
    """Tune this process for images, and explain the wait if kernels have to be compiled."""
    from chromaseg.batch.engine import tune_allocator
    from chromaseg.io.images import lift_pillow_limit
    from chromaseg.kernels.jit import on_first_compilation

    notice = "Compiling kernels for this machine. Only the first run has to wait for this."
    on_first_compilation(lambda: say(notice))
    lift_pillow_limit()
    tune_allocator()


@contextmanager
def progress_display(label: str) -> Iterator[Progress]:
    """A bar with the time left on a terminal, and a plain line now and then elsewhere."""
    if sys.stderr.isatty():
        from rich import console, progress

        columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
        with progress.Progress(
            *columns, console=console.Console(stderr=True), transient=True
        ) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    due = 0.0

    def line(done: int, total: int) -> None:
        nonlocal due
        if total > 1 and time.monotonic() > due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            say(f"{label}: {done}/{total}")

    yield line


@contextmanager
def cluster(scheduler: str | None) -> Iterator[Any]:
    """A Dask client for this address, or None."""
    if scheduler is None:
        yield None
        return
    with needs_extra("dask", "--scheduler"):
        from distributed import Client
    try:
        client = Client(scheduler, timeout=10)
    except (ValueError, OSError) as error:
        raise InputError(f"cannot reach the scheduler {scheduler}: {error}") from None
    with client:
        if not client.nthreads():
            say("Waiting for a worker to join the cluster.")
        yield client


def fail_on(errors: dict[str, str]) -> None:
    for name, reason in errors.items():
        say(f"error: {name}: {reason}")
    if errors:
        raise typer.Exit(1)


def report_edited(edited: list[Path], folder: Path) -> None:
    if edited:
        say(f"{len(edited)} edited since, and moved to {folder / EDITED}")


def run_batch(
    batch: Callable[..., "Summary"],
    label: str,
    inputs: Any,
    output: Path,
    scheduler: str | None,
    **options: Any,
) -> None:
    prepare()
    try:
        with cluster(scheduler) as client, progress_display(label) as progress:
            summary = batch(inputs, output, client=client, progress=progress, **options)
    except KeyboardInterrupt:
        say("Stopped. The same command does what is left.")
        raise
    done = summary.total - len(summary.errors)
    reused = f" ({summary.reused} from an earlier run)" if summary.reused else ""
    print(printable(f"{done} of {summary.total} done{reused}; see {output / RESULTS}"))
    report_edited(summary.edited, output)
    fail_on(summary.errors)
