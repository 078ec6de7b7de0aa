"""One request: who makes it, the desk that they sit at, and the forms that a reply takes."""

from collections.abc import Set
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated, Any, Literal
from urllib.parse import unquote, urlencode

from fastapi import Depends, Form, Query, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from streamproc.desk.access import Access
from streamproc.desk.desk import Desk
from streamproc.errors import NoSuchReviewError, NotAllowedError, NotFoundError
from streamproc.events.entries import ReviewState
from streamproc.review.roles import Role, User, covers, role_of
from streamproc.review.team import name_now
from streamproc.web.outcomes import FormOutcomes
from streamproc.web.rendering import render
from streamproc.web.sessions import Sessions

SESSION_COOKIE = "streamproc_session"
NAME_COOKIE = "streamproc_reviewer"


@dataclass(frozen=True)
class Visitor:
    request: Request
    desk: Desk
    name: str
    """Empty for someone who has not said."""
    user: User | None
    """Who has signed in."""

    @property
    def has_sign_in(self) -> bool:
        """Without it there are no roles: whoever sits at this computer may do everything."""
        return self.request.app.state.sessions is not None

    @property
    def sessions(self) -> Sessions:
        sessions: Sessions | None = self.request.app.state.sessions
        if sessions is None:
            raise NotFoundError(
                "This desk has no sign-in, and so no users. Programs name themselves with ?reviewer=NAME."
            )
        return sessions

    @property
    def users(self) -> Set[str] | None:
        return self.user.users if self.user else None

    @property
    def is_admin(self) -> bool:
        return self.user.is_admin if self.user else not self.has_sign_in

    def role_in(self, review: ReviewState) -> Role | None:
        if self.user:
            return role_of(self.user, review)
        return None if self.has_sign_in else "owner"

    def reviews(self) -> list[ReviewState]:
        """All that they may see."""
        with self.desk.runner() as runner:
            return [review for review in runner.store.ledgers.reviews() if self.role_in(review)]

    def require(self, needed: Role, review_id: str | None) -> Role:
        """Return their role, if it is enough. What belongs to no review is the administrators'."""
        if review_id is None:
            self.require_admin()
            return "owner"
        with self.desk.runner() as runner:
            review = runner.store.ledgers.get(review_id)
        if review is None or (role := self.role_in(review)) is None:
            raise NoSuchReviewError(review_id)
        if not covers(role, needed):
            who = "owners" if needed == "owner" else "reviewers and owners"
            raise NotAllowedError(f"Only this review's {who} can do that. Ask {' or '.join(review.team.owners)}.")
        return role

    def require_admin(self) -> None:
        if not self.is_admin:
            raise NotAllowedError("Only an administrator can do that.")

    def may(self, need: Role | Literal["admin"]) -> bool:
        """For a template, to leave out what would be refused. A role is in the review that the path names."""
        if need == "admin" or not self.has_sign_in:
            return self.is_admin
        return covers(getattr(self.request.state, "role", None), need)

    def access(self, review_id: str) -> AbstractContextManager[Access]:
        return self.desk.access(review_id, self.name)

    def report_at(self, url: str, **outcome: Any) -> Response:
        """Lead from a form to this page, which finds the outcome with `outcome()`."""
        return redirect(f"{url}?done={self.request.app.state.outcomes.keep(unquote(url), outcome)}")

    def outcome(self) -> dict[str, Any]:
        outcomes: FormOutcomes = self.request.app.state.outcomes
        return outcomes.get(self.request.scope["path"], self.request.query_params.get("done", ""))

    def page(self, template: str, status: int = 200, /, **context: object) -> Response:
        context |= {
            "path": self.request.scope["path"],
            "me": self.name,
            "may": self.may,
            "site_pages": self._site_pages(),
        }
        return HTMLResponse(render(template, has_sign_in=self.has_sign_in, **context), status)

    def _site_pages(self) -> list[tuple[str, str]]:
        if self.has_sign_in and not self.user:
            return []
        with self.desk.runner() as runner:
            jobs = [(f"/{job}", job.capitalize()) for job in runner.store.models.trained_jobs()]
        managed = [("/feeds", "Shared feeds"), *([("/users", "Users")] if self.has_sign_in else [])]
        return [("/", "Reviews"), *jobs, *(managed if self.is_admin else [])]


def _visitor(
    request: Request,
    reviewer: Annotated[str | None, Query(max_length=100, description="Who is asking, if there is no sign-in.")] = None,
) -> Visitor:
    desk, user = request.app.state.desk, request.state.user
    if user and reviewer not in (None, user.name):
        raise NotAllowedError(f"You are signed in as {user.name}, and can act under no other name.")
    if request.app.state.sessions:
        return Visitor(request, desk, _name_of(request), user)
    name = reviewer.strip() if reviewer else _name_of(request)
    # A browser remembers the name from before a renaming. With sign-in, that name may be another person's by now.
    if name and (review_id := request.path_params.get("review_id")):
        with desk.runner() as runner:
            review = runner.store.ledgers.get(review_id)
        name = name_now(review, name) if review else name
    return Visitor(request, desk, name, None)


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
        doubt = "If you had sent it before, it may have been saved then."
        return failure(request, 401, f"You have been signed out, so that was not done just now. {doubt} Sign in again.")
    then = b"?".join(filter(None, (request.scope["raw_path"], request.scope["query_string"])))
    return redirect(f"/sign-in?{urlencode({'then': then})}")


def _name_of(request: Request) -> str:
    if request.app.state.sessions:
        return request.state.user.name if request.state.user else ""
    return unquote(request.cookies.get(NAME_COOKIE, "")).strip()[:100]


def _is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/api/"))
