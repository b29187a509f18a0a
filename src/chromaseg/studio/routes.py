"""The page's HTTP interface. Photos go by their number, so that no request holds a path."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask

from chromaseg.studio import views
from chromaseg.studio.marks import Mark
from chromaseg.studio.project_file import Settings
from chromaseg.studio.session import Session, warm_up

router = APIRouter(prefix="/api")


class Saving(BaseModel):
    name: str = Field(pattern=r"^\w[\w .-]{0,80}$")


def _session(request: Request) -> Session:
    session: Session = request.app.state.session
    return session


Current = Annotated[Session, Depends(_session)]


def _name(number: int, session: Current) -> str:
    if not 0 <= number < len(session.images.names):
        raise HTTPException(404, "there is no such photo")
    return session.images.names[number]


Name = Annotated[str, Depends(_name)]


@router.get("/photos")
def photos(session: Current) -> dict[str, Any]:
    names = list(map(views.as_text, session.images.names))
    return {"folder": views.as_text(session.images.folder.name), "names": names}


@router.get("/state")
def state(session: Current) -> dict[str, Any]:
    names, marks, confidences = session.images.names, session.project.marks, session.confidences
    teaching, target = session.is_teaching, session.target
    rated = [
        (confidences[n], i) for i, n in enumerate(names) if n in confidences and n not in marks
    ]
    return {
        **session.project.settings.model_dump(),
        "teaching": teaching,
        "revision": session.revision,
        "starts": list(map(views.as_text, session.starts())),
        "marked": [number for number, name in enumerate(names) if name in marks],
        "doubtful": [number for _, number in sorted(rated)[:2]],
        "ready": target is not None,
        "report": target and target.report and target.report.to_json(),
        "hint": session.hint,
    }


@router.put("/settings")
def configure(settings: Settings, session: Current) -> dict[str, Any]:
    session.configure(settings)
    return state(session)


@router.post("/photos")
async def upload(name: str, request: Request, session: Current) -> dict[str, Any]:
    with tempfile.TemporaryFile() as file:
        async for chunk in request.stream():
            file.write(chunk)
        file.seek(0)
        await run_in_threadpool(session.images.add, name, file)
    return photos(session)


@router.get("/photos/{number}/photo")
def photo(name: Name, session: Current) -> Response:
    return Response(views.photo(session.images.picture(name)), media_type="image/jpeg")


@router.get("/photos/{number}/thumbnail")
def thumbnail(name: Name, session: Current) -> Response:
    return Response(views.thumbnail(session, name), media_type="image/jpeg")


@router.get("/photos/{number}/layer")
def layer(name: Name, session: Current, view: views.View = "overlay") -> Response:
    result = session.result(name, session.images.picture(name))
    headers = {"X-Coverage": str(result.coverage), "X-Confidence": str(result.confidence)}
    return Response(views.layer(result, view), 200, headers, "image/png", BackgroundTask(warm_up))


@router.get("/photos/{number}/marks")
def marks(name: Name, session: Current) -> list[Mark]:
    return session.project.marks.get(name, [])


@router.post("/photos/{number}/marks")
def add_mark(name: Name, mark: Mark, session: Current) -> dict[str, Any]:
    session.edit(name, mark)
    return state(session)


@router.delete("/photos/{number}/marks")
def undo(name: Name, session: Current) -> dict[str, Any]:
    session.edit(name, None)
    return state(session)


@router.post("/target")
def save(saving: Saving, session: Current) -> dict[str, str]:
    path = session.save(saving.name)
    return {
        "path": views.as_text(str(path)),
        "command": views.as_text(views.command(session, path)),
    }


@router.post("/export")
def export(session: Current) -> Response:
    scratch = tempfile.TemporaryDirectory()
    path = views.export(session, Path(scratch.name))
    return FileResponse(path, filename=path.name, background=BackgroundTask(scratch.cleanup))
