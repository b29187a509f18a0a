"""Refits a target to the user's marks.

After each mark, a quick fit gives a preview at once. A full fit then runs in the background, and
replaces it unless another mark comes first.
"""

import hashlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

import chromaseg
from chromaseg.arrays import TARGET, UNLABELLED, Bytes, Picture
from chromaseg.errors import InputError
from chromaseg.result import Result
from chromaseg.segmentation import SegmentOptions
from chromaseg.studio.image_folder import ImageFolder
from chromaseg.studio.marks import Mark, paint, selection
from chromaseg.studio.project_file import ProjectFile, Settings
from chromaseg.targets.catalog import BUILT_IN, find_target
from chromaseg.targets.file_format import SUFFIX
from chromaseg.targets.target import Target

_QUICK_PHOTOS = 3
_PAUSE_SECONDS = 0.5  # Debounces the full fit, so that it does not slow the preview.


@cache
def warm_up() -> None:
    """Load what teaching needs, for which neither the first photo nor stroke should wait."""
    halves = np.tri(32, dtype=bool)
    chromaseg.teach(halves.astype(np.float32), halves, quick=True)


class Session:
    def __init__(self, folder: Path, home: Path) -> None:
        self.images = ImageFolder(folder)
        self._path = ProjectFile.path_for(self.images.folder, home)
        self.project = ProjectFile.load(self._path)
        self.target: Target | None = None
        self.revision = 0  # Rises whenever masks may have changed.
        self.hint = ""  # Why the marks give no target yet.
        self.confidences: dict[str, float] = {}
        self._lock, self._outdated = threading.Lock(), threading.Event()
        self._background = ThreadPoolExecutor(1)
        self._selection = lru_cache(256)(
            lambda name, mark: selection(mark, self.images.preview(name))
        )
        self._base: Target | None = None
        with suppress(InputError):  # Its file may be gone.
            self._base = self._find_start(self.project.settings.start)
        for name in self.images.names[:1]:  # Numba starts up while the browser loads the page.
            self._background.submit(self.images.preview, name)
        self._schedule(pause=0)

    @property
    def is_teaching(self) -> bool:
        return not self._teaching.done()

    def starts(self) -> list[str]:
        files = (path.name for path in self.images.folder.glob(f"*{SUFFIX}"))
        return [*BUILT_IN, *sorted(filter(self.images.holds, files))]

    def configure(self, settings: Settings) -> None:
        with self._lock:
            restart = settings.start != self.project.settings.start
            if restart:
                self._base = self._find_start(settings.start)
            self.project.settings = settings
            self._changed(teach=restart)

    def edit(self, name: str, mark: Mark | None) -> None:
        """Add a mark to a photo, or with None take its last one back."""
        with self._lock:
            self.images.preview(name)  # Refuses an unreadable photo.
            marks = dict(self.project.marks)
            own = marks.pop(name, [])
            own = [*own, mark] if mark else own[:-1]
            self.project.marks = marks | {name: own} if own else marks
            self._changed(teach=True)

    def result(self, name: str, picture: Picture) -> Result:
        """The photo's result, at the size of `picture`. Marks overrule the target."""
        target, sensitivity = self.target, self.project.settings.sensitivity
        if target:
            result = SegmentOptions.of(target, sensitivity=sensitivity).run(picture)
        else:
            result = Result.empty(picture)
        if name not in self.project.marks:
            return result
        labels = self._labels(name, result.mask.shape)
        mask = (labels == TARGET) | result.mask & (labels == UNLABELLED)
        return replace(result, mask=mask if picture.opaque is None else mask & picture.opaque)

    def settled_target(self) -> Target:
        """The full target, once it is taught."""
        while self.is_teaching:
            self._teaching.result()
        if self.target is None:
            raise InputError(self.hint or "there is no target yet; mark some of it first")
        return self.target

    def save(self, name: str) -> Path:
        path = self.images.folder / f"{name}{SUFFIX}"
        if os.path.lexists(path) and _digest(path) not in self.project.saved:
            raise InputError(f"{path.name} already exists; choose another name")
        replace(self.settled_target(), name=name).save(path)
        with self._lock:
            self.project.saved = [*self.project.saved, _digest(path)]
            self.project.save(self._path)
        return path

    def close(self) -> None:
        self._outdated.set()
        self._background.shutdown()

    def _find_start(self, start: str) -> Target | None:
        if start and start not in self.starts():
            raise InputError(f"there is no target {start} in this folder")
        return (
            find_target(start if start in BUILT_IN else self.images.path(start)) if start else None
        )

    def _labels(self, name: str, shape: tuple[int, ...]) -> Bytes:
        marks = self.project.marks.get(name, [])
        return paint(
            (self._selection(name, m) if m.kind in ("click", "box") else m for m in marks), shape
        )

    def _changed(self, teach: bool) -> None:
        self.project.save(self._path)
        if teach:
            self._outdated.set()
            self.target = self._teach(quick=True)
            self._schedule(_PAUSE_SECONDS)
        self.revision += 1

    def _teach(self, quick: bool, check: Callable[..., None] | None = None) -> Target | None:
        examples = []
        for name in self.project.marks:
            with suppress(InputError, OSError):  # The photo may be gone.
                examples.append((name, self.images.preview(name)))
        if not examples:
            self.hint = ""
            return self._base
        if quick:  # The latest photos, and among them one that shows the target.
            marks = self.project.marks
            showing = [x for x in examples if any(mark.adds_target for mark in marks[x[0]])]
            examples = list(dict(showing[-1:] + examples[-_QUICK_PHOTOS:]).items())
        else:
            examples.sort(key=lambda pair: pair[0])
        images = [preview for _, preview in examples]
        masks = [self._labels(name, preview.shape) for name, preview in examples]
        try:
            target = chromaseg.teach(images, masks, base=self._base, quick=quick, progress=check)
        except InputError:
            self.hint = "Mark some of the target, and something that is not."
            return self._base
        self.hint = ""
        return target

    def _schedule(self, pause: float) -> None:
        outdated = self._outdated = threading.Event()

        def check(*_: int) -> None:
            if outdated.is_set():
                raise CancelledError

        def teach_in_full() -> None:
            with suppress(CancelledError):
                outdated.wait(pause if self.project.marks else 0)
                check()
                target = self._teach(quick=False, check=check)
                with self._lock:
                    check()
                    self.target, self.confidences = target, {}
                    self.revision += 1

        def rate_photos() -> None:
            for name in self.images.names:
                if outdated.is_set() or self.target is None:
                    return
                with suppress(InputError, OSError):
                    confidence = chromaseg.segment(
                        self.images.preview(name), self.target
                    ).confidence
                    self.confidences = self.confidences | {name: confidence}

        self._teaching: Future[None] = self._background.submit(teach_in_full)
        self._background.submit(rate_photos)


def _digest(path: Path) -> str:
    """Of its name too, since a copy is the user's own."""
    return hashlib.sha256(os.fsencode(path.name) + path.read_bytes()).hexdigest()
