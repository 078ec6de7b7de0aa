"""All reviews on one page."""

from fastapi import APIRouter, Response

from streamproc.web.pages.feeds import visible_feeds
from streamproc.web.visit import Visit

router = APIRouter()


@router.get("/")
def overview(visit: Visit) -> Response:
    summaries = sorted(visit.desk.summaries(visit.reviews(), visit.name), key=lambda summary: summary.review.archived)
    return visit.page("overview.html", summaries=summaries, feeds=visible_feeds(visit))
