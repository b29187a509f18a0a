"""The cross-validation result that a taught target keeps."""

from typing import NamedTuple


class Report(NamedTuple):
    """Means over the example images, each scored by a fit that left it out."""

    images: int
    f1: float
    cover_error: float
