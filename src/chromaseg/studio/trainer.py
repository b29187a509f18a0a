"""Keeps a target fitted to the marks.

After a mark, a quick fit gives a preview at once. A full fit then runs in the background, and
replaces it unless another mark comes first.
"""

import secrets
import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress

from chromaseg.studio.fitting import Fit, TrainingSet, fit
from chromaseg.studio.model import Model
from chromaseg.studio.painter import Painter
from chromaseg.studio.project import Project

_PAUSE_SECONDS = 0.5  # Debounces the full fit, so that it does not slow the preview.


class Trainer:
    def __init__(self, painter: Painter) -> None:
        self.revision = ""  # Changes whenever masks may have, and is never used again.
        self.training = TrainingSet({}, {}, None, "")
        self._painter, self._project = painter, Project()
        self._ids: dict[str, str] | None = None
        self._lock, self._quick_lock = threading.Lock(), threading.Lock()
        self._outdated, self._background = threading.Event(), ThreadPoolExecutor(1)
        self._teaching: Future[None] = self._background.submit(lambda: None)
        self._full: Fit | None = None
        self._quick: tuple[TrainingSet, Fit] | None = None

    @property
    def is_teaching(self) -> bool:
        return not self._teaching.done()

    def follow(self, project: Project) -> None:
        """Take up any change of the project, or of which marked photos are there."""
        with self._lock:
            ids = self._painter.images.ids
            if project is self._project and ids is self._ids:
                return
            training = TrainingSet.of(project, set(ids.values()))
            if project is not self._project or training != self.training:
                self.revision = secrets.token_hex(8)
            self._project, self._ids = project, ids
            if training != self.training:
                self._outdated.set()
                self.training, self._full, self._outdated = training, None, threading.Event()
                self._teaching = self._background.submit(self._teach, training, self._outdated)

    def model(self) -> Model:
        """With the full target, or until then a rough one."""
        with self._lock:
            revision, project, training = self.revision, self._project, self.training
            full = self._full
        return Model(revision, project, training, full or self._rough(training), self._painter)

    def settled_model(self) -> Model:
        while self.is_teaching:
            wait([self._teaching])
        self._teaching.result()
        return self.model()

    def close(self) -> None:
        self._outdated.set()
        self._background.shutdown()

    def _rough(self, training: TrainingSet) -> Fit:
        with self._quick_lock:
            if not self._quick or self._quick[0] is not training:
                self._quick = training, fit(training, self._painter, quick=True)
            return self._quick[1]

    def _teach(self, training: TrainingSet, outdated: threading.Event) -> None:
        def check(*_: int) -> None:
            if outdated.is_set():
                raise CancelledError

        with suppress(CancelledError):
            outdated.wait(_PAUSE_SECONDS if training.marks else 0)
            check()
            full = fit(training, self._painter, quick=False, progress=check)
            if full.hint:
                full = full._replace(target=self._rough(training).target)
            with self._lock:
                check()
                self._full, self.revision = full, secrets.token_hex(8)
