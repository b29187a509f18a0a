"""`chromaseg explain`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import chromaseg
from chromaseg.cli import console
from chromaseg.cli.options import search_options, tree_options, with_options
from chromaseg.errors import InputError


@with_options(search_options, tree_options)
def explain(
    image: Annotated[Path, Argument(help="An image file.")],
    output: Annotated[Path, Option("--output", "-o", help="The picture to write, .png or .jpg.")],
    **options: Any,
) -> None:
    """Draw every step from an image to its mask."""
    import numpy as np

    from chromaseg.io.encoding import save_image

    console.prepare()
    if output.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{output}: the picture's name must end in .png or .jpg")
    if output.exists() and image.exists() and output.samefile(image):
        raise InputError(f"{output}: the picture would replace the image")
    save_image(np.asarray(chromaseg.explain(image, **options)), output)
    print(console.printable(f"Wrote {output}"))
