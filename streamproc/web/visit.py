"""One request: who makes it, the desk that they sit at, and the forms that a reply takes."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import unquote, urlencode

from fastapi import Depends, Form, Query, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from streamproc.desk.access import Access
from streamproc.desk.desk import Desk
from streamproc.errors import NotAllowedError
from streamproc.web.rendering import render

SESSION_COOKIE = "streamproc_session"
NAME_COOKIE = "streamproc_reviewer"


@dataclass(frozen=True)
class Visitor:
    request: Request
    desk: Desk
    name: str
    """Empty for someone who has not said."""
    signed_in: str | None

    def access(self, review_id: str) -> AbstractContextManager[Access]:
        return self.desk.access(review_id, self.name)

    def page(self, template: str, status: int = 200, /, **context: object) -> Response:
        with self.desk.runner() as runner:
            context["job_pages"] = [(f"/{job}", job.capitalize()) for job in runner.store.models.trained_jobs()]
        return HTMLResponse(render(template, path=self.request.scope["path"], me=self.name, **context), status)


async def _visitor(
    request: Request,
    reviewer: Annotated[str | None, Query(max_length=100, description="Who is asking, if there is no sign-in.")] = None,
) -> Visitor:
    signed_in = request.state.signed_in
    if signed_in and reviewer not in (None, signed_in):
        raise NotAllowedError(f"You are signed in as {signed_in}, and can act under no other name.")
    name = reviewer.strip() if reviewer and not request.app.state.sessions else _name_of(request)
    return Visitor(request, request.app.state.desk, name, signed_in)


Visit = Annotated[Visitor, Depends(_visitor)]
Text = Annotated[str, Form()]


def token_of(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ") or request.cookies.get(SESSION_COOKIE, "")


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def redirect(url: str) -> Response:
    return RedirectResponse(url, 303)


def failure(request: Request, status: int, message: str) -> Response:
    if _is_api(request):
        return JSONResponse({"error": message}, status)
    return HTMLResponse(render("failure.html", path="", me=_name_of(request), status=status, message=message), status)


def sign_in_first(request: Request) -> Response:
    if _is_api(request):
        return failure(request, 401, "Sign in with POST /api/session, and send its token as a Bearer token.")
    if request.method != "GET":
        return failure(request, 401, "You have been signed out, so that was not saved. Sign in, and do it again.")
    then = b"?".join(filter(None, (request.scope["raw_path"], request.scope["query_string"])))
    return redirect(f"/sign-in?{urlencode({'then': then})}")


def _name_of(request: Request) -> str:
    if request.app.state.sessions:
        return request.state.signed_in or ""
    return unquote(request.cookies.get(NAME_COOKIE, "")).strip()[:100]


def _is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/api/"))
