"""An open folder. Every change of its project goes through `apply`, and is stored at once."""

import hashlib
import os
import re
import threading
import unicodedata
from collections import OrderedDict
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from chromaseg.arrays import Bytes
from chromaseg.batch.extras import Extras
from chromaseg.errors import InputError
from chromaseg.result import Result
from chromaseg.studio.export import Batch, Export, marks_batch, results_batch
from chromaseg.studio.image_folder import ImageFolder
from chromaseg.studio.marks import FIRST_CLASS
from chromaseg.studio.marks_file import NAME, MarksFile
from chromaseg.studio.migration import migrate
from chromaseg.studio.model import Model
from chromaseg.studio.operations import AcceptMask, AddMark, Edit, EditClass, SaveTarget, SetStart
from chromaseg.studio.painter import Painter, stored
from chromaseg.studio.project import Project
from chromaseg.studio.review import Review
from chromaseg.studio.starts import with_content
from chromaseg.studio.trainer import Trainer
from chromaseg.targets.file_format import SUFFIX

_SEEN_MASKS = 4  # The latest masks can be accepted as shown, even once the target has changed.


class Session:
    def __init__(self, folder: Path, home: Path) -> None:
        self.images = ImageFolder(folder)
        self.file = MarksFile(self.images.folder, home)
        self.has_deep = all(map(find_spec, ("torch", "transformers")))
        self.export: Export | None = None
        self._migration_notices = migrate(self.file, self.images, home)
        self._painter = Painter(self.images)
        self.trainer = Trainer(self._painter)
        self.review = Review(self.images, self.trainer)
        self._lock = threading.RLock()
        self._latest: tuple[tuple[str, str], Result] | None = None
        self._seen: OrderedDict[tuple[str, str], tuple[Bytes, tuple[str, ...]]] = OrderedDict()
        self.project()

    def project(self) -> Project:
        """As the marks file has it now."""
        with self._lock:
            self.file.refresh()
            self.trainer.follow(self.file.project)
            return self.file.project

    def notices(self) -> list[str]:
        notices, place = list(self._migration_notices), self.file.path.parent
        if place != self.images.folder:
            notices.append(f"This folder is read-only, so marks and targets are kept in {place}.")
        if self.file.damaged:
            notices.append(f"{len(self.file.damaged)} damaged lines of {NAME} were passed over.")
        return notices

    def apply(self, edit: Edit) -> None:
        """Does nothing if the edit was applied before."""
        with self._lock:
            project = self.project()
            if edit.id not in self.file:
                self.file.append(self._completed(edit, project))
                self.project()

    def result(self, photo: str) -> tuple[Model, Result]:
        """A rough target segments a smaller copy, to answer a stroke at once."""
        model, picture, latest = self.trainer.model(), self.images.picture(photo), self._latest
        if latest and latest[0] == (model.revision, photo):
            return model, latest[1]
        seen = self.images.shown(photo) if model.fit.is_rough else picture
        result = model.result(photo, seen, seen.rgb.size / picture.rgb.size)
        self._latest = (model.revision, photo), result
        self._seen[model.revision, photo] = result.labels, tuple(model.training.names)
        if len(self._seen) > _SEEN_MASKS:
            self._seen.popitem(last=False)
        return model, result

    def save(self, name: str) -> Path:
        """Write the full target beside the marks file."""
        name = re.sub(f"(?i){re.escape(SUFFIX)}$", "", name.strip())
        name = _checked_name(name, '<>:"/\\|?*')
        path = self.file.path.with_name(f"{name}{SUFFIX}")
        if os.path.lexists(path) and not (path.is_file() and _digest(path) in self.file):
            raise InputError(f"{path.name} already exists; choose another name")
        target = self.trainer.settled_model().target
        is_unnamed = target.classes[1:] == (FIRST_CLASS,)
        replace(target, name=name, class_names=() if is_unnamed else target.classes).save(path)
        with self._lock:
            self.file.append(SaveTarget(id=_digest(path)))
        return path

    def start_export(self, extras: Extras, of_marks: bool) -> Export:
        def prepare() -> Batch:
            self.images.scan()
            self.project()
            if of_marks:
                return marks_batch(self.trainer.model())
            return results_batch(self.trainer.settled_model(), extras)

        with self._lock:
            if self.export and self.export.status["running"]:
                raise InputError("an export is still running")
            if self.export:
                self.export.close()
            name = "marks.zip" if of_marks else "masks.zip"
            self.export = Export(name, self.images.folder, prepare)
            return self.export

    def close(self) -> None:
        for part in (self.trainer, self.review, self.export):
            if part:
                part.close()

    def _completed(self, edit: Edit, project: Project) -> Edit:
        """The edit as it is stored. Raises if it must be refused."""
        match edit:
            case AddMark():
                if not edit.touches_photo:
                    raise InputError("that mark lies outside the photo")
                marks = project.marks_on(edit.photo)
                removes = self._painter.erased_by(edit, marks) if edit.kind == "erase" else ()
                return edit.model_copy(update={"removes": removes})
            case AcceptMask():
                if edit.seen == self.trainer.revision and (edit.seen, edit.photo) not in self._seen:
                    self.result(edit.photo)
                if not (seen := self._seen.get((edit.seen, edit.photo))):
                    raise InputError("the mask has changed since; look at it, and accept it again")
                labels, class_ids = stored(seen[0]), seen[1]
                return AcceptMask(id=edit.id, photo=edit.photo, labels=labels, class_ids=class_ids)
            case EditClass(name=str(name)):
                return edit.model_copy(update={"name": _checked_name(name, ",=/\\")})
            case SetStart():
                return with_content(edit, self.images)
        return edit


def _checked_name(name: str, forbidden: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    if not (0 < len(name) <= 60 and name.isprintable() and name[0] not in ".-"):
        raise InputError("a name has 1 to 60 characters, and starts with neither a dot nor a dash")
    if set(name) & set(forbidden):
        raise InputError(f"this name cannot hold any of {' '.join(forbidden)}")
    return name


def _digest(path: Path) -> str:
    """Of its name too, since a copy is the user's own."""
    return hashlib.sha256(os.fsencode(path.name) + path.read_bytes()).hexdigest()
