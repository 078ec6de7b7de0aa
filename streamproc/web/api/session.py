"""Signing in and out."""

from fastapi import APIRouter, Request
from pydantic import SecretStr

from streamproc.errors import NotFoundError
from streamproc.web.api.body import Body
from streamproc.web.permissions import needs
from streamproc.web.sessions import Sessions
from streamproc.web.visit import address_of, token_of

router = APIRouter(prefix="/api")


class Credentials(Body):
    name: str
    password: SecretStr


@router.post("/session")
@needs("user")
def sign_in(request: Request, credentials: Credentials) -> dict[str, str]:
    password = credentials.password.get_secret_value()
    return {"token": _sessions(request).sign_in(credentials.name, password, address_of(request))}


@router.delete("/session", status_code=204)
@needs("user")
def sign_out(request: Request) -> None:
    _sessions(request).sign_out(token_of(request))


def _sessions(request: Request) -> Sessions:
    sessions: Sessions | None = request.app.state.sessions
    if sessions is None:
        raise NotFoundError("This desk has no sign-in. Name yourself with ?reviewer=NAME.")
    return sessions
