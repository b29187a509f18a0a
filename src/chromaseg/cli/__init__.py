"""The `chromaseg` command. Commands import the library when they run, so that help is quick."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings

import typer

from chromaseg import __version__
from chromaseg.cli import evaluate, explain, regions, segment, studio, teach, video
from chromaseg.cli.console import printable, say
from chromaseg.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    segment.segment,
    teach.teach,
    evaluate.evaluate,
    regions.regions,
    video.video,
    explain.explain,
    studio.studio,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"chromaseg {__version__}")
        raise typer.Exit


@app.callback()
def _(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Show the version."
    ),
) -> None:
    """Find everything of one kind of color in a photo or video, whatever the light."""


def main() -> None:
    # BLAS would start a thread for each core, which takes time, for matrices of three by three.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading Numba makes many objects and little garbage. Sweeping them slows a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a path's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Clean up first.
    warnings.formatwarning = lambda message, *_, **__: f"warning: {printable(str(message))}\n"
    try:
        app()
    except (InputError, OSError, MemoryError) as error:
        say(f"error: {str(error) or 'not enough memory'}")
        sys.exit(1)
