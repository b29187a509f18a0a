"""A project's classes, settings and marks: what its operations add up to."""

from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

from chromaseg.drawing.overlays import CLASS_COLORS
from chromaseg.studio.marks import FIRST_CLASS
from chromaseg.studio.operations import (
    AcceptMask,
    AddMark,
    Configure,
    EditClass,
    Operation,
    SetStart,
    SwitchMark,
)
from chromaseg.targets.target import BACKGROUND_NAME

MAX_CLASSES = 16  # The page has a key for each.
COLORS = ["#" + bytes(color).hex() for color in CLASS_COLORS[:MAX_CLASSES]]


class LabelClass(NamedTuple):
    id: str
    name: str
    color: str
    deleted: bool = False


class PhotoMarks(NamedTuple):
    """The marks that are in force on one photo. Drawn ones overrule an accepted mask."""

    drawn: tuple[AddMark, ...] = ()
    accepted: AcceptMask | None = None

    @property
    def class_ids(self) -> set[str]:
        drawn = {mark.class_id for mark in self.drawn if mark.has_class}
        return drawn.union(self.accepted.class_ids if self.accepted else ())


@dataclass(frozen=True)
class Project:
    """Attributes:
    all_classes: With the deleted ones, whose marks are kept.
    history: Each photo's marks, undone or not. The photo that was marked last comes last.
    """

    all_classes: tuple[LabelClass, ...] = (LabelClass(FIRST_CLASS, "target", COLORS[0]),)
    history: dict[str, tuple[AddMark | AcceptMask, ...]] = field(default_factory=dict)
    undone: frozenset[str] = frozenset()
    start: SetStart | None = None
    sensitivity: float = 0.5
    min_area: int = 0
    backbone: str = ""

    @property
    def classes(self) -> tuple[LabelClass, ...]:
        return tuple(one for one in self.all_classes if not one.deleted)

    def after(self, operation: Operation) -> "Project":
        """Never fails, since operations of two studios can interleave in any order."""
        match operation:
            case AddMark() | AcceptMask():
                history = dict(self.history)
                history[operation.photo] = (*history.pop(operation.photo, ()), operation)
                return replace(self, history=history)
            case SwitchMark(mark=mark, undone=undone):
                return replace(
                    self, undone=self.undone | {mark} if undone else self.undone - {mark}
                )
            case EditClass():
                return self._with_class(operation)
            case Configure():
                return replace(self, **_given(operation))
            case SetStart():
                return replace(self, start=operation if operation.name else None)
        return self

    def marks_on(self, photo: str) -> PhotoMarks:
        done = [mark for mark in self.history.get(photo, ()) if mark.id not in self.undone]
        accepted = [mark for mark in done if isinstance(mark, AcceptMask)]
        drawn = [mark for mark in done if isinstance(mark, AddMark)]
        removed = {other for mark in drawn for other in mark.removes}
        class_ids = {one.id for one in self.classes}
        drawn = [
            mark
            for mark in drawn
            if mark.id not in removed
            and (mark.class_id in class_ids or not mark.has_class)
            and mark.touches_photo
        ]
        only_erasers = all(mark.kind == "erase" for mark in drawn)
        return PhotoMarks(() if only_erasers else tuple(drawn), accepted[-1] if accepted else None)

    def _with_class(self, edit: EditClass) -> "Project":
        classes = {one.id: one for one in self.all_classes}
        new = LabelClass(edit.class_id, "class", COLORS[len(classes) % len(COLORS)])
        own = classes.get(edit.class_id, new)._replace(**_given(edit))
        others = [one.name for one in self.classes if one.id != own.id]
        if not others if own.deleted else len(others) >= MAX_CLASSES:
            return self
        names = (own.name if number == 1 else f"{own.name} {number}" for number in count(1))
        name = next(name for name in names if name not in (BACKGROUND_NAME, *others))
        classes[own.id] = own._replace(name=name)
        return replace(self, all_classes=tuple(classes.values()))


def _given(operation: Configure | EditClass) -> dict[str, Any]:
    return operation.model_dump(exclude={"id", "type", "class_id"}, exclude_none=True)
