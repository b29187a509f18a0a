"""`chromaseg explain`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import chromaseg
from chromaseg.cli import console
from chromaseg.cli.options import Force, segment_options, tree_options, with_options
from chromaseg.errors import InputError


@with_options(segment_options, tree_options)
def explain(
    image: Annotated[Path, Argument(help="An image file.")],
    output: Annotated[Path, Option("--output", "-o", help="The picture to write, .png or .jpg.")],
    force: Force = False,
    **options: Any,
) -> None:
    """Draw every step from an image to its mask."""
    import numpy as np

    from chromaseg.batch.outputs import Origin, open_outputs
    from chromaseg.io.encoding import save_image

    console.prepare()
    if output.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{output}: the picture's name must end in .png or .jpg")
    picture = np.asarray(chromaseg.explain(image, **options))
    with open_outputs(output.parent, force=force) as outputs:
        outputs.claim(output.name, image)
        save_image(picture, outputs.staging / output.name)
        outputs.commit(output.name, Origin.of(image.absolute()))
    console.report_edited(outputs.edited, output.parent)
    print(console.printable(f"Wrote {output}"))
