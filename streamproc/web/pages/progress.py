"""How one review stands, and the choice to stop."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import AwareDatetime

from streamproc.desk.progress import progress
from streamproc.web.rendering import review_url
from streamproc.web.visit import Visit, redirect

router = APIRouter(prefix="/reviews/{review_id}")


@router.get("")
def show(visit: Visit, review_id: str) -> Response:
    with visit.desk.runner() as runner:
        alerts = runner.store.alerts()
    with visit.seat(review_id) as seat:
        context = {"progress": progress(seat.board), "left": seat.left, "alerts": [*filter(seat.may_hear, alerts)]}
    return visit.page("progress.html", review=seat.review, is_arriving=visit.desk.papers_on_the_way(), **context)


@router.post("/stop")
def set_stopped(
    visit: Visit, review_id: str, first: Annotated[AwareDatetime, Form()], stopped: Annotated[bool, Form()]
) -> Response:
    visit.desk.set_stopped(review_id, visit.name, first, stopped)
    return redirect(review_url(review_id))
