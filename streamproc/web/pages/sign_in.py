"""Signing in or, on a desk that serves this computer alone, saying who you are."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Response

from streamproc.web.accounts import spelt_as
from streamproc.web.permissions import needs
from streamproc.web.sessions import LIFETIME, NotSignedInError, Sessions
from streamproc.web.visit import NAME_COOKIE, SESSION_COOKIE, Text, Visit, Visitor, address_of, redirect, token_of

router = APIRouter()

_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/sign-in")
def form(visit: Visit, then: str = "/") -> Response:
    if visit.request.app.state.sessions:
        return visit.page("sign_in.html", then=then, problem="")
    return visit.page("name.html", then=then, names=_reviewers(visit))


@router.post("/sign-in")
@needs("user")
def sign_in(visit: Visit, name: Annotated[str, Form(max_length=100)], password: Text = "", then: str = "/") -> Response:
    sessions: Sessions | None = visit.request.app.state.sessions
    if sessions:
        try:
            cookie, value = SESSION_COOKIE, sessions.sign_in(name.strip(), password, address_of(visit.request))
        except NotSignedInError as error:
            return visit.page("sign_in.html", 401, then=then, problem=str(error))
    else:  # someone who joined again as "ben" would be handed Ben's papers for their second vote
        cookie, value = NAME_COOKIE, quote(spelt_as(name.strip(), _reviewers(visit)), safe="")
    return with_cookie(visit, redirect(then if _OWN_PAGE.fullmatch(then) else "/"), cookie, value)


def with_cookie(visit: Visitor, response: Response, cookie: str, value: str) -> Response:
    is_tls = visit.request.scope["scheme"] == "https"
    response.set_cookie(cookie, value, int(LIFETIME.total_seconds()), httponly=True, secure=is_tls, samesite="lax")
    return response


@router.post("/sign-out")
@needs("user")
def sign_out(visit: Visit) -> Response:
    if sessions := visit.request.app.state.sessions:
        sessions.sign_out(token_of(visit.request))
    response = redirect("/sign-in")
    response.delete_cookie(SESSION_COOKIE if sessions else NAME_COOKIE)
    return response


def _reviewers(visit: Visitor) -> list[str]:
    with visit.desk.runner() as runner:
        teams = [review.team for review in runner.store.ledgers.reviews()]
    return sorted({name for team in teams for name in team.reviewers})
