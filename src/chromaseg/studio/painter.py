"""Turns a photo's marks into labels of any size."""

import base64
import io
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from PIL import Image

from chromaseg.arrays import NO_CLASS, Bytes
from chromaseg.errors import InputError
from chromaseg.io.encoding import encode
from chromaseg.studio.image_folder import ImageFolder
from chromaseg.studio.marks import Selection, is_hit, paint, resize_labels
from chromaseg.studio.operations import AcceptMask, AddMark
from chromaseg.studio.project import PhotoMarks


class Painter:
    def __init__(self, images: ImageFolder) -> None:
        self.images = images
        self._select = lru_cache(512)(lambda photo, mark: Selection.of(mark, images.picture(photo)))

    def labels(
        self, photo: str, marks: PhotoMarks, class_ids: Sequence[str], shape: tuple[int, ...]
    ) -> Bytes:
        """0 for the background, the classes from 1, and `NO_CLASS`."""
        drawn = paint(marks.drawn, shape, class_ids, partial(self._select, photo))
        if not marks.accepted:
            return drawn
        # A class that was deleted since becomes background.
        table = np.zeros(256, np.uint8)
        for index, class_id in enumerate(marks.accepted.class_ids, 1):
            table[index] = class_ids.index(class_id) + 1 if class_id in class_ids else 0
        accepted = table.take(resize_labels(_stored_labels(marks.accepted), shape))
        return np.where(drawn == NO_CLASS, accepted, drawn)

    def erased_by(self, eraser: AddMark, marks: PhotoMarks) -> tuple[str, ...]:
        """The marks that it takes away whole. Raises if it changes nothing."""
        photo, class_ids = eraser.photo, sorted(marks.class_ids)
        shape = self.images.shown(photo).rgb.shape
        hit = [x for x in marks.drawn if x.is_selection and is_hit(x, eraser, shape)]
        left = tuple(x for x in marks.drawn if x not in hit)
        after = self.labels(photo, PhotoMarks((*left, eraser)), class_ids, shape)
        if not hit and np.array_equal(
            after, self.labels(photo, PhotoMarks(left), class_ids, shape)
        ):
            raise InputError(
                "There is no mark there to erase. To remove a part of the mask, brush Not target."
            )
        return tuple(x.id for x in (marks.drawn if (after == NO_CLASS).all() else hit))


def stored(labels: Bytes) -> str:
    """As `AcceptMask` keeps them."""
    return base64.b64encode(encode(labels)).decode()


@lru_cache(maxsize=4)
def _stored_labels(accepted: AcceptMask) -> Bytes:
    try:
        with Image.open(io.BytesIO(base64.b64decode(accepted.labels)), formats=["PNG"]) as image:
            return np.asarray(image.convert("L"))
    except (ValueError, OSError):
        raise InputError("the accepted mask of this photo is damaged; undo it") from None
