"""A review's alerts, and those of the site, which are for administrators."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from streamproc.desk.alerts import ShownAlert, paper_key, set_acknowledged
from streamproc.errors import NotFoundError
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Visit, Visitor, redirect

router = APIRouter()

_Acknowledged = Annotated[bool, Form()]


@router.get("/reviews/{review_id}/alerts")
def of_review(visit: Visit, review_id: str) -> Response:
    return visit.page(
        "alerts.html", review=visit.desk.review(review_id), alerts=visit.desk.alerts(review_id, visit.name)
    )


@router.post("/reviews/{review_id}/alerts")
@needs("reviewer")
def acknowledge_in_review(visit: Visit, review_id: str, alert_id: str, acknowledged: _Acknowledged) -> Response:
    acknowledge(visit, review_id, alert_id, acknowledged)
    return redirect(review_url(review_id, "alerts"))


@router.get("/reviews/{review_id}/alerts/paper")
def to_paper(visit: Visit, review_id: str, alert_id: str) -> Response:
    alert = find(visit, review_id, alert_id)
    with visit.desk.runner() as runner:
        key = paper_key(runner.store, alert)
    if key is None:
        raise NotFoundError("This alert's paper is no longer in the review. Its source may have been removed.")
    return redirect(review_url(review_id, "paper", key=key))


@router.get("/alerts")
@needs("admin")
def of_site(visit: Visit) -> Response:
    return visit.page("alerts.html", review=None, alerts=visit.desk.alerts(None, visit.name))


@router.post("/alerts")
def acknowledge_in_site(visit: Visit, alert_id: str, acknowledged: _Acknowledged) -> Response:
    acknowledge(visit, None, alert_id, acknowledged)
    return redirect("/alerts")


def acknowledge(visit: Visitor, review_id: str | None, alert_id: str, acknowledged: bool) -> None:
    alert = find(visit, review_id, alert_id)
    with visit.desk.runner() as runner:
        set_acknowledged(runner, alert, visit.name, acknowledged)


def find(visit: Visitor, review_id: str | None, alert_id: str) -> ShownAlert:
    for alert in visit.desk.alerts(review_id, visit.name):
        if alert.id == alert_id:
            return alert
    raise NotFoundError(f"There is no alert {alert_id!r:.100} here.")
