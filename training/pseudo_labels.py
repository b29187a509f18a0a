"""Labels the pools with the teacher. Finished labels are kept, so a stopped run resumes."""

from pathlib import Path

import numpy as np
from PIL import Image
from rich.progress import track
from scipy.ndimage import label, maximum_filter

from chromaseg.arrays import Bools, Bytes, Floats
from chromaseg.imaging.filters import sigmoid
from chromaseg.imaging.geometry import Box
from chromaseg.io.files import atomic
from training.pools import (
    FOREARM,
    HEAD,
    THINGS,
    WORK,
    body_parts,
    label_path,
    pool_paths,
    read_image,
)
from training.teacher import Teacher

_HEAD_PATCHES = 24  # People are scaled so that a typical head covers this many patches.
_PATCHES, _SCREENING_PATCHES = (280, 620), 140
_SMALLEST_PATCH = 8  # In the photo's pixels. Enlarging further shows nothing new.
_SMALLEST_PEOPLE = 1500  # Pixels of heads and forearms. With fewer, bodies stay unlabelled.
_BODY_MARGIN = 5  # The width of the filter that grows the body masks, whose edges are rough.


def label_pools(teacher: Teacher, data: Path) -> None:
    """Each label is a PNG of two bands: the probability of skin, and whether that is known."""
    for name in ("pascal", *THINGS):
        paths = [*pool_paths(data, name, set_aside=True), *pool_paths(data, name)]
        (data / WORK / name).mkdir(parents=True, exist_ok=True)
        for path in track(paths, f"Labelling {name}"):
            if not (file := label_path(data, name, path)).exists():
                rgb = np.array(read_image(path))
                if name in THINGS:
                    skin, known = _label_things(teacher, rgb)
                else:
                    skin, known = _label_people(teacher, rgb, body_parts(path))
                bands = np.rint(255 * np.dstack([skin * known, known])).astype(np.uint8)
                with atomic(file) as partial:
                    Image.fromarray(bands).save(partial, "PNG", compress_level=1)


def _label_people(teacher: Teacher, rgb: Bytes, parts: Bytes) -> tuple[Floats, Bools]:
    """The teacher looks at the people alone, and only their bodies may be skin."""
    body, skin = maximum_filter(parts > 0, _BODY_MARGIN), np.zeros(parts.shape, np.float32)
    unknown, box = np.zeros_like(body), Box.around(body)
    if box and np.count_nonzero(np.isin(parts, (FOREARM, HEAD))) >= _SMALLEST_PEOPLE:
        box = box.grown(*np.full(2, 0.1 * min(box.shape) + 8), rgb.shape)
        heads, count = label(parts == HEAD)
        pixels, head = np.prod(box.shape), (np.count_nonzero(heads) + 1) / max(count, 1)
        patches = np.clip(_HEAD_PATCHES * pixels / head, *_PATCHES)
        logits, person = teacher.logits(rgb[box.slices], min(patches, pixels / _SMALLEST_PATCH**2))
        skin[box.slices] = sigmoid(logits)
        unknown[box.slices] = (logits > 0) & (person > 0)  # Bystanders have no body mask.
        return skin * body, body | ~unknown
    return skin, ~body


def _label_things(teacher: Teacher, rgb: Bytes) -> tuple[Floats, Bools]:
    """All is background, but for the people that the teacher sees, which stay unlabelled."""
    logits, person = teacher.logits(rgb, _SCREENING_PATCHES)
    people = (person > 0) | ((person > -3) & (logits > -1))
    return np.zeros_like(logits), ~maximum_filter(people, max(rgb.shape) // 16)
