"""The targets that a project can start from."""

import base64
import tempfile
from functools import lru_cache
from pathlib import Path

from chromaseg.errors import InputError
from chromaseg.studio.image_folder import ImageFolder
from chromaseg.studio.operations import SetStart
from chromaseg.targets.catalog import BUILT_IN, find_target
from chromaseg.targets.color_names import TERMS
from chromaseg.targets.file_format import SUFFIX
from chromaseg.targets.target import Target


def choices(images: ImageFolder) -> dict[str, list[str]]:
    return {"Built in": [*BUILT_IN], "Colors": [*TERMS], "Files": images.target_files}


def with_content(start: SetStart, images: ImageFolder) -> SetStart:
    """The checked start. A file is copied into it."""
    content = b""
    if start.name.strip().lower().endswith(SUFFIX):
        if not (images.holds(start.name) and (images.folder / start.name).is_file()):
            raise InputError(f"there is no target {start.name} in this folder")
        if len(Target.load(path := images.folder / start.name).classes) > 2:
            raise InputError(f"{start.name} has several classes, but a start must have one")
        content = path.read_bytes()
    elif start.name:
        find_target(start.name)
    return start.model_copy(update={"content": base64.b64encode(content).decode()})


@lru_cache(maxsize=2)
def load_start(start: SetStart) -> Target:
    if not start.content:
        if start.name.strip().lower().endswith(SUFFIX):  # A marks file must name no path.
            raise InputError(f"the copy of {start.name} is missing; choose the start again")
        return find_target(start.name)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"start{SUFFIX}")).write_bytes(base64.b64decode(start.content))
        return Target.load(path)
