"""Signing in and out."""

from fastapi import APIRouter
from pydantic import SecretStr

from streamproc.web.api.body import Body
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit, address_of, token_of

router = APIRouter(prefix="/api")


class Credentials(Body):
    name: str
    password: SecretStr


@router.post("/session")
@needs("user")
def sign_in(visit: Visit, credentials: Credentials) -> dict[str, str]:
    password = credentials.password.get_secret_value()
    return {"token": visit.sessions.sign_in(credentials.name, password, address_of(visit.request))}


@router.delete("/session", status_code=204)
@needs("user")
def sign_out(visit: Visit) -> None:
    visit.sessions.sign_out(token_of(visit.request))
