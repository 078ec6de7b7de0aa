"""The one check of roles, which runs before every route.

A route that says nothing is safe. With `{review_id}` in its path, reading needs a viewer and anything else an owner.
Elsewhere, reading needs a user and anything else an administrator. `@needs` says otherwise.
"""

from collections.abc import Callable
from typing import Any, Literal, cast

from starlette.concurrency import run_in_threadpool

from streamproc.review.roles import Role
from streamproc.web.visit import Visit

Need = Role | Literal["user", "admin"]

_declared: dict[Callable[..., Any], Need] = {}


def needs[Endpoint: Callable[..., Any]](need: Need) -> Callable[[Endpoint], Endpoint]:
    """Declare the least that a route asks of a visitor. Outside a review, a role stands for an administrator."""

    def declare(endpoint: Endpoint) -> Endpoint:
        _declared[endpoint] = need
        return endpoint

    return declare


async def authorise(visit: Visit) -> None:
    if not visit.has_sign_in:
        return
    request = visit.request
    review_id, is_reading = request.path_params.get("review_id"), request.method in ("GET", "HEAD")
    reading, changing = ("user", "admin") if review_id is None else ("viewer", "owner")
    need = _declared.get(request.scope["endpoint"], reading if is_reading else changing)
    if review_id is not None:
        role = cast(Role, "viewer" if need in ("user", "admin") else need)
        request.state.role = await run_in_threadpool(visit.require, role, review_id)
    if need == "admin" or (review_id is None and need != "user"):
        visit.require_admin()
