"""What the page is told, as JSON. It keeps no project of its own."""

from typing import Any

from chromaseg.batch.extras import EXTRAS
from chromaseg.imaging.components import Components
from chromaseg.result import Result
from chromaseg.studio.image_folder import as_text
from chromaseg.studio.model import Model
from chromaseg.studio.project import COLORS, PhotoMarks
from chromaseg.studio.session import Session
from chromaseg.studio.starts import choices

_FOR_THE_SERVER = {"labels", "class_ids", "seen"}


def project_state(session: Session, photo: str) -> dict[str, Any]:
    """With the marks of one photo, undone or not."""
    project, trainer = session.project(), session.trainer
    is_teaching = trainer.is_teaching  # Read first: the revision changes before teaching ends.
    return {
        "project": session.file.key,
        "folder": as_text(session.images.folder.name),
        "revision": trainer.revision,
        "teaching": is_teaching,
        "examples": len(trainer.training.marks),
        "classes": [one._asdict() for one in project.all_classes],
        "colors": COLORS,
        "start": project.start.name if project.start else "",
        "starts": {k: list(map(as_text, names)) for k, names in choices(session.images).items()},
        "sensitivity": project.sensitivity,
        "min_area": project.min_area,
        "backbone": project.backbone,
        "deep": session.has_deep,
        "extras": EXTRAS,
        "export": session.export and session.export.status,
        "notices": list(map(as_text, session.notices())),
        "photo": photo,
        "marks": [
            mark.model_dump(exclude=_FOR_THE_SERVER) | {"undone": mark.id in project.undone}
            for mark in project.history.get(photo, ())
        ],
    }


def photo_list(session: Session, known: str) -> dict[str, Any] | None:
    """None if its version is the `known` one."""
    images, trainer, review = session.images, session.trainer, session.review
    ids, project = images.ids, session.project()
    version = f"{trainer.revision}.{review.changes}.{hash(tuple(ids.items()))}.{images.unread}"
    if version == known:
        return None
    marked = trainer.training.marks

    def entry(name: str, photo: str) -> dict[str, Any]:
        rating, marks = review.ratings.get(photo), marked.get(photo, PhotoMarks())
        return {
            "id": photo,
            "name": as_text(name),
            "status": "accepted" if marks.accepted else "marked" if marks.drawn else "",
            "confidence": rating and rating.confidence,
            "rated": review.is_rated(photo),
        }

    absent = [] if images.unread else project.history.keys() - marked.keys()
    return {
        "version": version,
        "photos": [entry(name, photo) for name, photo in ids.items()],
        "unread": images.unread,
        "absent": sum(project.marks_on(photo) != PhotoMarks() for photo in absent),
    }


def measures(model: Model, photo: str, result: Result) -> dict[str, Any]:
    parts = zip(model.classes, result.parts or [result], strict=True)
    return {
        "revision": model.revision,
        "ready": model.fit.target is not None,
        "rough": model.fit.is_rough,
        "hint": as_text(model.fit.hint),
        "boxed": model.shows_only_boxes(photo),
        "coverage": result.coverage,
        "confidence": result.confidence,
        "flags": result.flags,
        "classes": {
            one.id: {"share": part.coverage, "objects": len(Components.of(part.mask).labels)}
            for one, part in parts
        },
    }
