"""How one review stands, and the choice to stop."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import AwareDatetime

from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Visit, redirect

router = APIRouter(prefix="/reviews/{review_id}")


@router.get("")
def show(visit: Visit, review_id: str) -> Response:
    alerts = visit.desk.alerts(review_id, visit.name)
    with visit.access(review_id) as access:
        context = {"progress": access.progress(), "left": access.left(), "alerts": alerts}
    return visit.page("progress.html", review=access.review, is_arriving=visit.desk.papers_on_the_way(), **context)


@router.post("/stop")
@needs("reviewer")
def set_stopped(
    visit: Visit, review_id: str, first: Annotated[AwareDatetime, Form()], stopped: Annotated[bool, Form()]
) -> Response:
    visit.desk.set_stopped(review_id, visit.name, first, stopped)
    return redirect(review_url(review_id))
