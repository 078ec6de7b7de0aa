"""A review's alerts, and those of the site."""

from fastapi import APIRouter

from streamproc.desk.alerts import ShownAlert
from streamproc.web.api.body import Body
from streamproc.web.pages.alerts import acknowledge
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api")


class AlertChange(Body):
    acknowledged: bool


@router.get("/reviews/{review_id}/alerts")
def list_alerts(visit: Visit, review_id: str) -> list[ShownAlert]:
    return visit.desk.alerts(review_id, visit.name)


@router.patch("/reviews/{review_id}/alerts/{alert_id}", status_code=204)
@needs("reviewer")
def change_alert(visit: Visit, review_id: str, alert_id: str, change: AlertChange) -> None:
    acknowledge(visit, review_id, alert_id, change.acknowledged)


@router.get("/alerts")
@needs("admin")
def list_site_alerts(visit: Visit) -> list[ShownAlert]:
    return visit.desk.alerts(None, visit.name)


@router.patch("/alerts/{alert_id}", status_code=204)
def change_site_alert(visit: Visit, alert_id: str, change: AlertChange) -> None:
    acknowledge(visit, None, alert_id, change.acknowledged)
