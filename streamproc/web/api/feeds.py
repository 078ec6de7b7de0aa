"""The feeds in the HTTP API."""

from fastapi import APIRouter
from pydantic import BaseModel

from streamproc.events.feed import FeedHealth, QueryPreview
from streamproc.feeds.managing import remove_feed, request_run
from streamproc.web.pages import feeds
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api/feeds")


class SavedFeed(BaseModel):
    id: str
    preview: QueryPreview


@router.get("")
def show_feeds(visit: Visit) -> list[FeedHealth]:
    return feeds.visible_feeds(visit)


@router.post("", status_code=201)
@needs("user")
def add_feed(visit: Visit, new: feeds.NewFeed) -> SavedFeed:
    feed = feeds.subscribe(visit, new)
    return SavedFeed(id=feed.id, preview=feed.preview)


@router.patch("/{feed_id}")
@needs("user")
def change_feed(visit: Visit, feed_id: str, change: feeds.FeedChange) -> SavedFeed:
    feed = feeds.change(visit, feed_id, change)
    return SavedFeed(id=feed.id, preview=feed.preview)


@router.post("/{feed_id}/run", status_code=202)
@needs("user")
def run_feed(visit: Visit, feed_id: str) -> FeedHealth:
    feed = feeds.feed_for(visit, feed_id).feed
    with visit.desk.runner() as runner:
        return request_run(runner, feed.id)


@router.delete("/{feed_id}", status_code=204)
@needs("user")
def delete_feed(visit: Visit, feed_id: str) -> None:
    feed = feeds.feed_for(visit, feed_id).feed
    with visit.desk.runner() as runner:
        remove_feed(runner, feed.id)
