"""A project at one moment, with its target: all that a photo's mask depends on."""

from dataclasses import dataclass, replace

import numpy as np

from chromaseg.arrays import NO_CLASS, Picture
from chromaseg.errors import InputError
from chromaseg.result import Result
from chromaseg.segmentation import SegmentOptions
from chromaseg.studio.fitting import Fit, TrainingSet
from chromaseg.studio.painter import Painter
from chromaseg.studio.project import LabelClass, Project
from chromaseg.targets.target import BACKGROUND_NAME, Target


@dataclass(frozen=True, eq=False)
class Model:
    revision: str
    project: Project
    training: TrainingSet
    fit: Fit
    painter: Painter

    @property
    def classes(self) -> list[LabelClass]:
        """Those of every result, after the background."""
        return [one for one in self.project.classes if one.id in self.training.names]

    @property
    def target(self) -> Target:
        if not self.fit.target:
            raise InputError(self.fit.hint or "there is no target yet; mark some of it first")
        return self.fit.target

    @property
    def names(self) -> tuple[str, ...]:
        return BACKGROUND_NAME, *self.training.names.values()

    def shows_only_boxes(self, photo: str) -> bool:
        """A box selects one thing. Others like it appear on its photo after a click or a stroke."""
        marks = self.training.marks.get(photo)
        return bool(marks and marks.class_ids and self.training.has_only_boxes)

    def result(self, photo: str, picture: Picture, scale: float = 1) -> Result:
        """Marks overrule the target. `scale` is the picture's share of the photo's pixels."""
        project, marks = self.project, self.training.marks.get(photo)
        if self.fit.target:
            min_area = round(project.min_area * scale)
            options = SegmentOptions(
                self.fit.target, sensitivity=project.sensitivity, min_area=min_area
            )
            result = options.run(picture)
        else:
            result = replace(Result.empty(picture), classes=self.names[:2])
        if not marks and result.classes == self.names:
            return result

        found = dict(zip(result.classes[1:], result.parts or [result], strict=True))
        labels = np.full(result.mask.shape, NO_CLASS, np.uint8)
        if marks:
            labels = self.painter.labels(photo, marks, list(self.training.names), labels.shape)
        is_open, parts = labels == NO_CLASS, []
        for index, name in enumerate(self.names[1:], 1):
            part, mask = found.get(name) or Result.empty(picture), labels == index
            if not self.shows_only_boxes(photo):
                mask |= part.mask & is_open
            if picture.opaque is not None:
                mask &= picture.opaque
            parts.append(replace(part, mask=mask, classes=(BACKGROUND_NAME, name)))
        if len(parts) == 1:
            return parts[0]
        mask = np.logical_or.reduce([part.mask for part in parts])
        return replace(result, mask=mask, classes=self.names, parts=tuple(parts))
