"""All reviews on one page."""

from fastapi import APIRouter, Response

from streamproc.feeds.managing import list_feeds
from streamproc.web.visit import Visit

router = APIRouter()


@router.get("/")
def overview(visit: Visit) -> Response:
    summaries = sorted(visit.desk.summaries(visit.name), key=lambda summary: summary.review.archived)
    with visit.desk.runner() as runner:
        feeds = list_feeds(runner)
    return visit.page("overview.html", summaries=summaries, feeds=feeds)
