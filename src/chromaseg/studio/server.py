"""Serves the studio to this machine's browser, and to no other page or machine."""

import mimetypes
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from chromaseg.errors import InputError
from chromaseg.studio.image_folder import as_text
from chromaseg.studio.routes import router
from chromaseg.studio.session import Session

MAX_UPLOAD_BYTES = 200 * 10**6
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def serve(folder: Path, home: Path, port: int, announce: Callable[[str], None]) -> None:
    """Run until interrupted. The marks of a read-only folder are kept under `home`."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"port {port} is in use or not allowed; choose another with --port"
        ) from error
    # Without this, each small answer waits 40 ms for an acknowledgment.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    with listener, closing(Session(folder, home)) as session:
        server = uvicorn.Server(uvicorn.Config(make_app(session, port), log_level="warning"))
        announce(f"http://127.0.0.1:{port}/")
        server.run([listener])


def make_app(session: Session, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.session = session
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    @app.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        headers = request.headers
        host = headers.get("host")
        if host not in hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refusal(403, "the studio answers only its own page")
        if "transfer-encoding" in headers:
            return _refusal(411, "a request must state its length")
        if int(headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
            return _refusal(413, f"a file may have at most {MAX_UPLOAD_BYTES // 10**6} MB")
        response = await proceed(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(InputError)
    @app.exception_handler(OSError)
    def explain(_: Request, error: Exception) -> Response:
        reason = str(error).replace(f"{session.images.folder}{os.sep}", "")
        return _refusal(400 if isinstance(error, InputError) else 503, reason)

    @app.exception_handler(RequestValidationError)
    def explain_invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _refusal(422, f"{first['loc'][-1]}: {first['msg']}")

    for suffix, kind in _TYPES.items():  # Windows' registry may name others, which browsers refuse.
        mimetypes.add_type(kind, suffix)
    app.include_router(router)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _refusal(status: int, reason: str) -> Response:
    return JSONResponse({"detail": as_text(reason)}, status)
