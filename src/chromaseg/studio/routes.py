"""The page's HTTP interface. Photos go by a digest of their content, not by a path."""

import json
import tempfile
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel
from starlette.background import BackgroundTask

from chromaseg.batch.extras import Extras
from chromaseg.imaging.geometry import parse_box
from chromaseg.studio import state, views
from chromaseg.studio.commands import segment_command, teach_command
from chromaseg.studio.fitting import warm_up
from chromaseg.studio.image_folder import as_text
from chromaseg.studio.operations import Edit
from chromaseg.studio.session import Session
from chromaseg.targets.target import BACKGROUND_NAME

router = APIRouter(prefix="/api")


class Saving(BaseModel):
    name: str


class Exporting(BaseModel):
    extras: list[str] = []
    split: bool = False
    pixel_size: float | None = None
    grid: tuple[int, int] | None = None
    marks: bool = False  # In place of the results, the marks as masks for `teach`.


def _session(request: Request) -> Session:
    session: Session = request.app.state.session
    return session


Current = Annotated[Session, Depends(_session)]
Corners = Annotated[list[int] | None, Query()]


@router.get("/state")
def project_state(session: Current, photo: str = "") -> dict[str, Any]:
    return state.project_state(session, photo)


@router.post("/operations", status_code=204)
def apply(
    edit: Annotated[Edit, Body(discriminator="type")], project: str, session: Current
) -> None:
    if project != session.file.key:
        raise HTTPException(409, "the studio has another folder open now")
    session.apply(edit)


@router.get("/photos")
def photos(session: Current, known: str = "") -> dict[str, Any] | None:
    session.images.watch()
    session.review.resume()
    return state.photo_list(session, known)


@router.post("/photos", status_code=204)
async def upload(name: str, request: Request, session: Current) -> None:
    with tempfile.TemporaryFile() as file:
        async for chunk in request.stream():
            file.write(chunk)
        file.seek(0)
        await run_in_threadpool(session.images.add, name, file)


@router.get("/photos/{photo}/image")
def image(photo: str, session: Current, box: Corners = None) -> Response:
    picture = session.images.picture(photo)
    shape = picture.rgb.shape
    if box:
        return Response(views.photo(picture, parse_box(box, shape)), media_type="image/png")
    headers = {"X-Size": json.dumps(shape[1::-1])}
    return Response(views.photo(session.images.shown(photo)), 200, headers, "image/jpeg")


@router.get("/photos/{photo}/thumbnail")
def thumbnail(photo: str, session: Current) -> Response:
    return Response(session.review.thumbnail(photo), media_type="image/jpeg")


@router.get("/photos/{photo}/layer")
def layer(
    photo: str, session: Current, view: views.View = "overlay", box: Corners = None
) -> Response:
    model, result = session.result(photo)
    if box:
        shape = session.images.picture(photo).rgb.shape
        part = parse_box(box, shape).scaled(shape, result.mask.shape)
        return Response(views.layer(result, model, view, part), media_type="image/png")
    measures = state.measures(model, photo, result)
    content, headers = views.layer(result, model, view), {"X-Measures": json.dumps(measures)}
    return Response(content, 200, headers, "image/png", BackgroundTask(warm_up))


@router.post("/target")
def save(saving: Saving, session: Current) -> dict[str, str]:
    path = session.save(saving.name)
    command = segment_command(session.images.folder, path, session.project())
    return {"name": path.name, "command": as_text(command)}


@router.post("/export")
def start_export(exporting: Exporting, session: Current) -> dict[str, str]:
    extras = Extras.of(
        exporting.extras, None, exporting.split, exporting.pixel_size, exporting.grid
    )
    export = session.start_export(extras, exporting.marks)
    names = [BACKGROUND_NAME, *session.trainer.training.names.values()]
    return {"id": export.status["id"], "command": teach_command(names) if exporting.marks else ""}


@router.get("/export")
def download(session: Current) -> Response:
    export = session.export
    if not export or export.status["running"] or export.status["error"]:
        raise HTTPException(404, "there is no finished export")
    return FileResponse(export.path, filename=export.path.name)
