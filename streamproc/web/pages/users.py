"""Administrators manage the users, and each user their own password."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from streamproc.errors import NotAllowedError, UserError
from streamproc.web.accounts import spelt_as
from streamproc.web.pages.sign_in import with_cookie
from streamproc.web.permissions import needs
from streamproc.web.sessions import NotSignedInError
from streamproc.web.users import pass_on_duties
from streamproc.web.visit import SESSION_COOKIE, Text, Visit, Visitor, address_of

router = APIRouter()


@router.get("/users")
@needs("admin")
def show_all(visit: Visit) -> Response:
    accounts = visit.sessions.accounts.all()
    users = {name: accounts[name].is_admin for name in sorted(accounts, key=str.casefold)}
    return visit.page("users.html", users=users, message=visit.outcome().get("message", ""))


@router.post("/users")
def add(visit: Visit, name: Text = "", password: Text = "", admin: Annotated[bool, Form()] = False) -> Response:
    name = visit.sessions.accounts.add(name.strip(), password, is_admin=admin)
    return visit.report_at("/users", message=f"{name} can now sign in. A review’s owner can add them in its Settings.")


@router.get("/users/{name}")
@needs("admin")
def show(visit: Visit, name: str) -> Response:
    name, account = visit.sessions.accounts.find(name)
    return visit.page("user.html", name=name, is_admin=account.is_admin)


@router.post("/users/{name}/password")
def reset_password(visit: Visit, name: str, password: Text = "") -> Response:
    name = change(visit, name, password=password)
    return visit.report_at("/users", message=f"{name} has a new password, and has been signed out everywhere.")


@router.post("/users/{name}/admin")
def set_admin(visit: Visit, name: str, admin: Annotated[bool, Form()]) -> Response:
    name = change(visit, name, is_admin=admin)
    return visit.report_at("/users", message=f"{name} is {'now' if admin else 'no longer'} an administrator.")


@router.post("/users/{name}/remove")
def remove(visit: Visit, name: str, confirm: Text = "") -> Response:
    if spelt_as(confirm, [name]) != name:
        raise UserError(f"Nobody was removed. To confirm, type the name: {name}")
    return visit.report_at("/users", message=removed(visit, name))


@router.get("/password")
def password_form(visit: Visit) -> Response:
    visit.sessions.accounts.find(visit.name)
    return visit.page("password.html", saved=bool(visit.outcome()))


@router.post("/password")
@needs("user")
def save_password(visit: Visit, old: Text = "", new: Text = "") -> Response:
    token = change_own_password(visit, old, new)
    return with_cookie(visit, visit.report_at("/password", saved=True), SESSION_COOKIE, token)


def change(visit: Visitor, name: str, password: str | None = None, is_admin: bool | None = None) -> str:
    if is_admin is False:
        _refuse_for_oneself(visit, name)
    return visit.sessions.accounts.change(name, password=password, is_admin=is_admin)


def removed(visit: Visitor, name: str) -> str:
    """Return what it did, in words. These name no review, since an administrator may not see them all."""
    _refuse_for_oneself(visit, name)
    name = visit.sessions.accounts.remove(name)
    with visit.desk.runner() as runner:
        pass_on_duties(runner, visit.sessions.accounts, name)
    return f"{name} has been removed. Their votes stay, and their duties have passed on."


def change_own_password(visit: Visitor, old: str, new: str) -> str:
    """All of their sessions end. Return the token of a new one."""
    sessions, address = visit.sessions, address_of(visit.request)
    try:
        sessions.sign_out(sessions.sign_in(visit.name, old, address))
    except NotSignedInError:
        raise NotAllowedError("That is not your current password.") from None
    sessions.accounts.change(visit.name, password=new)
    return sessions.sign_in(visit.name, new, address)


def _refuse_for_oneself(visit: Visitor, name: str) -> None:
    """So that a site always keeps an administrator."""
    if visit.sessions.accounts.find(name)[0] == visit.name:
        raise NotAllowedError("You cannot do that to your own account. Ask another administrator.")
