"""The users of a desk with sign-in."""

from fastapi import APIRouter
from pydantic import BaseModel, SecretStr

from streamproc.web.api.body import Body
from streamproc.web.pages import users
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api")


class ListedUser(BaseModel):
    name: str
    admin: bool


class NewUser(Body):
    name: str
    password: SecretStr
    admin: bool = False


class UserChange(Body):
    password: SecretStr | None = None
    admin: bool | None = None


class PasswordChange(Body):
    old: SecretStr
    new: SecretStr


@router.get("/users")
@needs("admin")
def list_users(visit: Visit) -> list[ListedUser]:
    accounts = visit.sessions.accounts.all()
    return [ListedUser(name=name, admin=accounts[name].is_admin) for name in sorted(accounts)]


@router.post("/users", status_code=201)
def add_user(visit: Visit, new: NewUser) -> ListedUser:
    name = visit.sessions.accounts.add(new.name, new.password.get_secret_value(), is_admin=new.admin)
    return ListedUser(name=name, admin=new.admin)


@router.patch("/users/{name}", status_code=204)
def change_user(visit: Visit, name: str, change: UserChange) -> None:
    users.change(visit, name, None if change.password is None else change.password.get_secret_value(), change.admin)


@router.delete("/users/{name}", status_code=204)
def remove_user(visit: Visit, name: str) -> None:
    users.removed(visit, name)


@router.put("/password")
@needs("user")
def change_password(visit: Visit, change: PasswordChange) -> dict[str, str]:
    return {"token": users.change_own_password(visit, change.old.get_secret_value(), change.new.get_secret_value())}
