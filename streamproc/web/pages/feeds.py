"""Standing searches. Over HTTP they can ask only the known services, and never watch a folder."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel, ConfigDict

from streamproc.errors import UserError
from streamproc.events.feed import Feed
from streamproc.events.paper import ReviewId
from streamproc.feeds.managing import add_feed, remove_feed
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect

router = APIRouter(prefix="/reviews/{review_id}")

SERVICE_NAMES = {
    "pubmed": "PubMed",
    "europepmc": "Europe PMC",
    "openalex": "OpenAlex",
    "crossref": "Crossref",
    "medrxiv": "medRxiv",
    "biorxiv": "bioRxiv",
    "arxiv": "arXiv",
    "pubmed-updates": "PubMed’s daily updates",
    "retractions": "Retraction notices",
}


class NewFeed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    service: str
    query: str = ""
    since: date | None = None
    review_id: ReviewId | None = None


@router.post("/feeds")
def add(
    visit: Visit,
    review_id: str,
    service: Annotated[str, Form()],
    query: Text = "",
    since: Annotated[date | None, Form()] = None,
    shared: Annotated[bool, Form()] = False,
) -> Response:
    owner = None if shared or service == "retractions" else visit.desk.review(review_id).id
    subscribe(visit, NewFeed(service=service, query=query, since=since, review_id=owner))
    return redirect(review_url(review_id, "imports"))


@router.post("/feeds/remove")
def remove(visit: Visit, review_id: str, feed_id: str) -> Response:
    with visit.desk.runner() as runner:
        remove_feed(runner, feed_id)
    return redirect(review_url(review_id, "imports"))


def subscribe(visit: Visitor, new: NewFeed) -> Feed:
    if new.service not in SERVICE_NAMES:
        raise UserError(f"{new.service!r:.100} cannot be added here. Choose one of {', '.join(SERVICE_NAMES)}.")
    if new.review_id and not new.query.strip():
        raise UserError("Give the feed a search, or every paper that the service has would join this review's queue.")
    with visit.desk.runner() as runner:
        return add_feed(runner, new.service, query=new.query, review_id=new.review_id, since=new.since)
