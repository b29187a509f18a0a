"""`chromaseg studio`."""

import threading
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, get_app_dir

from chromaseg.cli import console
from chromaseg.errors import needs_extra


def studio(
    folder: Annotated[
        Path | None, Argument(help="A folder of photos.  [default: a new ./chromaseg-photos]")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Teach a target with a brush, in the browser."""
    with needs_extra("studio", "the studio"):
        from chromaseg.studio.server import serve
    console.prepare()
    if folder is None:
        folder = Path("chromaseg-photos")
        folder.mkdir(exist_ok=True)

    def announce(address: str) -> None:
        print(f"The studio is at {address} - press Ctrl-C to stop it.", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(folder, Path(get_app_dir("chromaseg")) / "studio", port, announce)
