"""Writes report.html, which holds its own style, script and data, and so works from a file."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple
from urllib.parse import quote

from chromaseg.io.files import atomic


class Card(NamedTuple):
    """One input.

    Attributes:
        coverages: That of each class but the background.
        pictures: The relative paths of its thumbnail, its preview and its tint, or none.
    """

    path: str
    error: str | None = None
    coverages: Sequence[float] = ()
    confidence: float | None = None
    flags: str = ""
    captured: str | None = None
    objects: int | None = None
    pictures: Sequence[str] = ()


def write_report(
    path: Path, target: str, colors: Mapping[str, Sequence[int]], cards: Iterable[Card]
) -> None:
    """`colors` has the tint of each class but the background. Cards come in their names' order."""
    numbered = sorted(enumerate(cards), key=lambda x: (not x[1].error, x[1].confidence or 0))
    data = {
        "target": target,
        "classes": [{"name": k, "color": f"#{bytes(list(x)).hex()}"} for k, x in colors.items()],
        "photos": [_as_json(card) | {"order": order} for order, card in numbered],
    }
    html, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    text = escape(json.dumps(data, separators=(",", ":")), quote=False)
    with atomic(path) as partial:
        partial.write_text(
            Template(html).substitute(style=style, script=script, data=text), "utf-8"
        )


def _as_json(card: Card) -> dict[str, Any]:
    return card._asdict() | {
        "coverages": [round(share, 6) for share in card.coverages],
        "confidence": card.confidence and round(card.confidence, 4),
        "pictures": [quote(os.fsencode(picture)) for picture in card.pictures],
    }
