"""All reviews at a glance."""

from fastapi import APIRouter, Response

from streamproc.feeds.managing import list_feeds
from streamproc.web.pages.feeds import SERVICE_NAMES
from streamproc.web.visit import Visit

router = APIRouter()


@router.get("/")
def overview(visit: Visit) -> Response:
    glances = sorted(visit.desk.glances(visit.name), key=lambda glance: glance.review.archived)
    with visit.desk.runner() as runner:
        feeds = list_feeds(runner)
    return visit.page("overview.html", glances=glances, feeds=feeds, services=SERVICE_NAMES)
