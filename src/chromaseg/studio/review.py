"""Rates every photo in the background, at full size, as the page and the command segment it."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from chromaseg.errors import InputError
from chromaseg.result import Result
from chromaseg.studio import views
from chromaseg.studio.image_folder import ImageFolder
from chromaseg.studio.model import Model
from chromaseg.studio.trainer import Trainer


class Rating(NamedTuple):
    revision: str
    confidence: float | None = None  # None if the photo cannot be read.
    thumbnail: bytes = b""


class Review:
    def __init__(self, images: ImageFolder, trainer: Trainer) -> None:
        self.ratings: dict[str, Rating] = {}  # Each photo's latest, which may be outdated.
        self.changes = 0
        self._images, self._trainer = images, trainer
        self._background, self._is_closed = ThreadPoolExecutor(1), False
        self._rating: Future[None] = self._background.submit(lambda: None)

    def resume(self) -> None:
        """Rate what is unrated, unless a better target is on its way."""
        if self._rating.done():
            self._rating = self._background.submit(self._rate_all)

    def is_rated(self, photo: str) -> bool:
        rating = self.ratings.get(photo)
        return rating is not None and rating.revision == self._trainer.revision

    def thumbnail(self, photo: str) -> bytes:
        """A photo in sight is rated out of turn."""
        if (model := self._settled_model()) and not self.is_rated(photo):
            self._rate(model, photo)
        rating = self.ratings.get(photo)
        if rating and rating.thumbnail and (model or self._trainer.is_teaching):
            return rating.thumbnail
        return views.thumbnail(Result.empty(self._images.preview(photo)))

    def close(self) -> None:
        self._is_closed = True
        self._background.shutdown()

    def _settled_model(self) -> Model | None:
        model = None if self._trainer.is_teaching else self._trainer.model()
        return model if model and model.fit.target and not model.fit.is_rough else None

    def _rate_all(self) -> None:
        if model := self._settled_model():
            for photo in self._images.ids.values():
                if self._is_closed or model.revision != self._trainer.revision:
                    return
                if not self.is_rated(photo):
                    self._rate(model, photo)

    def _rate(self, model: Model, photo: str) -> None:
        rating = Rating(model.revision)
        with suppress(InputError, OSError, MemoryError):
            result = model.result(photo, self._images.load(photo))
            rating = Rating(model.revision, result.confidence, views.thumbnail(result, model))
        self.ratings[photo] = rating
        self.changes += 1
