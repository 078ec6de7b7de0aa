"""How one review stands, its plan, and the choice to stop."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import AwareDatetime

from streamproc.desk.living import change_plan, living_status
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, redirect

router = APIRouter(prefix="/reviews/{review_id}")


@router.get("")
def show(visit: Visit, review_id: str) -> Response:
    alerts = visit.desk.alerts(review_id, visit.name)
    with visit.access(review_id) as access:
        context = {"progress": access.progress(), "left": access.left(), "alerts": alerts}
        context["full_texts_left"] = access.left("full-text")
    with visit.desk.runner() as runner:
        context |= {"living": living_status(runner, review_id), "today": runner.clock().date()}
    return visit.page("progress.html", review=access.review, is_arriving=visit.desk.papers_on_the_way(), **context)


@router.post("/plan")
def set_plan(
    visit: Visit,
    review_id: str,
    search_months: Text = "",
    republish_studies: Text = "",
    republish_months: Text = "",
    retirement: Text = "",
) -> Response:
    numbers = {
        "search_months": search_months,
        "republish_studies": republish_studies,
        "republish_months": republish_months,
    }
    fields = {name: text.strip() or None for name, text in numbers.items()} | {"retirement": retirement}
    with visit.desk.runner() as runner:
        change_plan(runner, review_id, fields, visit.name)
    return redirect(f"{review_url(review_id)}#plan")


@router.post("/stop")
@needs("reviewer")
def set_stopped(
    visit: Visit, review_id: str, first: Annotated[AwareDatetime, Form()], stopped: Annotated[bool, Form()]
) -> Response:
    visit.desk.set_stopped(review_id, visit.name, first, stopped)
    return redirect(review_url(review_id))
