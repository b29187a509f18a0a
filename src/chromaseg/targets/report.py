"""The cross-validation result that a taught target keeps."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any

from chromaseg.errors import check_number

_OUTLIER = 0.6  # Of the other examples' median F1.


@dataclass(frozen=True)
class Report:
    """Scores of the example images, each by a fit that left it out.

    Attributes:
        f1: The mean over the images. With several classes, an image's is the mean over them.
        cover_error: Likewise, from 0 to 1.
        examples: Each one's name and F1. They can be private paths, so a file leaves them out.
    """

    images: int
    f1: float
    cover_error: float
    examples: tuple[tuple[str, float], ...] = field(default=(), compare=False, repr=False)

    @property
    def outliers(self) -> tuple[str, ...]:
        """The examples that disagree with the rest: wrongly labelled, or the only of their kind."""
        scores = [f1 for _, f1 in self.examples]
        return tuple(
            name
            for i, (name, f1) in enumerate(self.examples)
            if len(scores) > 2 and f1 < _OUTLIER * median(scores[:i] + scores[i + 1 :])
        )

    def to_json(self) -> dict[str, Any]:
        return {"images": self.images, "f1": self.f1, "cover_error": self.cover_error}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Report":
        check_number("f1", fields["f1"], 0, 1)
        return cls(int(fields["images"]), fields["f1"], float(fields["cover_error"]))
