"""Puts the pages and the API together. A new page is a module in `pages`, named here; `permissions` guards it."""

import logging
import sqlite3
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from streamproc.desk.desk import Desk
from streamproc.errors import ConflictError, NotAllowedError, NotFoundError, UnconfirmedError, UserError
from streamproc.events.wire import InvalidEventError, describe
from streamproc.jobs import pages as jobs
from streamproc.web import api
from streamproc.web.guard import Guard
from streamproc.web.outcomes import FormOutcomes
from streamproc.web.pages import (
    alerts,
    duplicates,
    feeds,
    imports,
    missing,
    new_review,
    overview,
    paper_details,
    papers,
    progress,
    report,
    screening,
    settings,
    sign_in,
    sources,
    users,
)
from streamproc.web.permissions import authorise
from streamproc.web.rendering import STATIC
from streamproc.web.sessions import NotSignedInError, Sessions, ThrottledError
from streamproc.web.visit import failure

log = logging.getLogger(__name__)

_PAGES = (
    overview,
    alerts,
    users,
    sign_in,
    missing,
    new_review,
    progress,
    screening,
    paper_details,
    papers,
    imports,
    sources,
    feeds,
    duplicates,
    settings,
    report,
)
_STATUSES: dict[type, int] = {
    NotSignedInError: 401,
    NotAllowedError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    ThrottledError: 429,
    UnconfirmedError: 503,
}
_MEDIA_TYPES = {".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}


class _LastingFiles(StaticFiles):
    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        response.headers["cache-control"] = "max-age=31536000, immutable"
        # Python would ask Windows's registry, which often calls a script plain text.
        response.headers["content-type"] = _MEDIA_TYPES.get(Path(full_path).suffix, "application/octet-stream")
        return response


def create_app(desk: Desk, sessions: Sessions | None = None) -> FastAPI:
    """With `sessions`, everyone must sign in."""
    # FastAPI's own documentation pages would load scripts from another site.
    app = FastAPI(
        title="streamproc",
        version=version("streamproc"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(authorise)],
    )
    app.state.desk, app.state.sessions = desk, sessions
    app.state.outcomes = FormOutcomes()
    for page in (*_PAGES, jobs):
        app.include_router(page.router, include_in_schema=False)
    app.include_router(api.router)
    app.mount("/static", _LastingFiles(directory=STATIC))
    app.add_middleware(Guard, sessions=sessions)
    for kind in (UserError, InvalidEventError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _explain)
    for fault in (OSError, sqlite3.OperationalError):
        app.add_exception_handler(fault, _own_up)
    return app


def _own_up(request: Request, error: Exception) -> Response:
    """As when the disk is full. The cause may name files, so it goes to the log alone."""
    log.error("The desk cannot use its files: %s", error)
    return failure(request, 503, "That was not done: the desk cannot use its files. Is its disk full?")


def _explain(request: Request, error: Any) -> Response:
    if isinstance(error, HTTPException):
        return failure(request, error.status_code, error.detail)
    if isinstance(error, UserError | InvalidEventError):
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
        return failure(request, status, str(error))
    return failure(request, 400, describe(error))
