"""What a batch writes besides masks and results.csv."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from chromaseg.batch.fingerprints import fingerprint_of
from chromaseg.errors import InputError
from chromaseg.imaging.scale import PIXELS
from chromaseg.io.files import PathLike, as_path
from chromaseg.io.layout import COCO, OBJECTS, REPORT, YOLO, YOLO_IMAGES, YOLO_LABELS, ZONES
from chromaseg.measuring.zones import check_grid
from chromaseg.zones import Zones

# What one annotation stands for, by the extra's name. Of several, the first counts.
COCO_MODES = {"coco-polygons": "polygon", "coco-components": "component", "coco": "mask"}
# The subfolders that each extra fills.
_KINDS = {
    **{name: [name] for name in ("overlays", "cutouts", "soft-cutouts", "probabilities")},
    **{name: [] for name in (*COCO_MODES, "objects")},
    "report": ["thumbnails", "previews", "tints"],
    "yolo": [YOLO_IMAGES, YOLO_LABELS],
    "geojson": ["outlines"],
}
EXTRAS = tuple(_KINDS)
# Each file about the whole batch, the extras that ask for it, and the fields that it depends on.
_EXPORTS = {
    COCO: (COCO_MODES, ("category", "split")),
    YOLO: (["yolo"], ("category", "split")),
    OBJECTS: (["objects"], ("split", "pixel_size")),
    ZONES: (["zones"], ("zones", "pixel_size")),
    REPORT: (["report"], ()),
}
_BY_OBJECT = {"objects", "coco-components", "coco-polygons", "yolo", "geojson"}


@dataclass(frozen=True)
class Extras:
    """The arguments of `segment_files` of these names. `zones` is a grid or an absolute path."""

    names: frozenset[str]
    category: str | None = None
    split: bool = False
    pixel_size: float | None = None
    zones: Sequence[int] | str | None = None

    @classmethod
    def of(
        cls,
        names: Collection[str],
        category: str | None,
        split: bool,
        pixel_size: float | None,
        zones: Sequence[int] | PathLike | None,
    ) -> "Extras":
        wanted = {names} if isinstance(names, str) else set(names)
        if unknown := wanted - _KINDS.keys():
            raise InputError(f"extras are {', '.join(EXTRAS)}, not {', '.join(sorted(unknown))}")
        if split and wanted.isdisjoint(_BY_OBJECT):
            wanted.add("objects")
        size = None if pixel_size is None else PIXELS.overruled(pixel_size).x
        if zones is None:
            return cls(frozenset(wanted), category, bool(split), size)
        where = check_grid(zones) if isinstance(zones, tuple | list) else as_path(zones).absolute()
        given = str(where) if isinstance(where, Path) else where
        return cls(frozenset(wanted | {"zones"}), category, bool(split), size, given)

    def __contains__(self, name: str) -> bool:
        return name in self.names

    @property
    def by_object(self) -> bool:
        return not self.names.isdisjoint(_BY_OBJECT)

    @property
    def kinds(self) -> list[str]:
        return ["masks", *(kind for name in _KINDS if name in self for kind in _KINDS[name])]

    @property
    def coco(self) -> str | None:
        return next((mode for name, mode in COCO_MODES.items() if name in self), None)

    @cached_property
    def layout(self) -> Zones | None:
        """The zones, read once."""
        return None if self.zones is None else Zones.read(self.zones)

    @property
    def exports(self) -> dict[str, Any]:
        return {
            file: {"extra": asked[0], **{field: getattr(self, field) for field in fields}}
            for file, (names, fields) in _EXPORTS.items()
            if (asked := [name for name in names if name in self])
        }

    def with_exports(self, earlier: dict[str, Any]) -> "Extras":
        """An export that is not asked for again keeps its options, unless they are given."""
        extras = self
        for file in (x for x in _EXPORTS if x in earlier and x not in self.exports):
            kept = {x: getattr(extras, x) or earlier[file].get(x) for x in _EXPORTS[file][1]}
            if isinstance(kept.get("zones"), str) and not Path(kept["zones"]).exists():
                raise InputError(
                    f"{file} was made with {kept['zones']}, which is gone; "
                    f"give the zones again, or delete {file}"
                )
            extras = replace(extras, names=extras.names | {earlier[file]["extra"]}, **kept)
        return extras

    def settings(self) -> dict[str, Any]:
        """Those that an image's record depends on. Later ones are left out unless they are set."""
        zones: Any = self.layout and self.zones
        if isinstance(zones, str):
            zones = {"name": Path(zones).name, "crc32": fingerprint_of(Path(zones))[0]}
        later = {"objects": "objects" in self, "split": self.split, "pixel_size": self.pixel_size}
        return {"coco": self.coco} | {k: x for k, x in (later | {"zones": zones}).items() if x}
