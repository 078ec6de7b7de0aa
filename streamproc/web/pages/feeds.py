"""Standing searches. Over HTTP they can ask only the known services, and never watch a folder."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response
from pydantic import BaseModel, ConfigDict

from streamproc.errors import NotAllowedError, NotFoundError, UserError
from streamproc.events.entries import ReviewState
from streamproc.events.feed import SERVICE_NAMES, Feed, FeedHealth, QueryPreview
from streamproc.events.paper import ReviewId
from streamproc.feeds.managing import add_feed, edit_feed, list_feeds, remove_feed, request_run, service_named
from streamproc.feeds.preview import FaultyQueryError, vet
from streamproc.feeds.query import tidied
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect

router = APIRouter()
_forms = APIRouter()
"""They are served twice: under a review for its owners, and at /feeds for administrators."""


def _review_in_path(visit: Visit) -> ReviewState | None:
    review_id = visit.request.path_params.get("review_id")
    return None if review_id is None else visit.desk.review(review_id)


_Place = Annotated[ReviewState | None, Depends(_review_in_path)]
_Switch = Annotated[bool, Form()]
_Day = Annotated[date | None, Form()]


class NewFeed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    service: str
    query: str = ""
    since: date | None = None
    review_id: ReviewId | None = None
    only_likely: bool = False
    anyway: bool = False
    """Keep a query with terms that the service does not know."""


class FeedChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    query: str | None = None
    since: date | None = None
    every_hours: float | None = None
    silent_days: float | None = None
    only_likely: bool | None = None
    anyway: bool = False


@router.get("/feeds")
@needs("admin")
def show_shared(visit: Visit) -> Response:
    return visit.page("shared_feeds.html", feeds=[one for one in visible_feeds(visit) if one.feed.review_id is None])


@_forms.post("")
def add(
    visit: Visit,
    review: _Place,
    service: Annotated[str, Form()],
    query: Text = "",
    since: _Day = None,
    shared: _Switch = False,
    only_likely: _Switch = False,
    anyway: _Switch = False,
) -> Response:
    owner = None if review is None or shared or service == "retractions" else review.id
    fields = {"service": service, "query": query, "since": since, "only_likely": only_likely and owner is not None}
    try:
        subscribe(visit, NewFeed.model_validate(fields | {"review_id": owner, "anyway": anyway}))
    except NotAllowedError, NotFoundError:
        raise
    except UserError as error:
        return _form(visit, review, None, fields | {"shared": shared}, error)
    return _to_list(review)


@_forms.get("/edit")
@needs("owner")
def edit_form(visit: Visit, review: _Place, feed_id: str) -> Response:
    feed = feed_for(visit, feed_id).feed
    return _form(visit, review, feed, feed.model_dump())


@_forms.post("/edit")
def edit(
    visit: Visit,
    review: _Place,
    feed_id: str,
    every_hours: Annotated[float, Form()],
    silent_days: Annotated[float, Form()],
    query: Text = "",
    since: _Day = None,
    only_likely: _Switch = False,
    anyway: _Switch = False,
) -> Response:
    feed = feed_for(visit, feed_id).feed
    entered = FeedChange(
        query=query,
        since=since,
        every_hours=every_hours,
        silent_days=silent_days,
        only_likely=only_likely,
        anyway=anyway,
    )
    try:
        change(visit, feed.id, entered)
    except UserError as error:
        return _form(visit, review, feed, entered.model_dump(), error)
    return _to_list(review)


@_forms.post("/run")
def run(visit: Visit, review: _Place, feed_id: str) -> Response:
    feed = feed_for(visit, feed_id).feed
    with visit.desk.runner() as runner:
        request_run(runner, feed.id)
    return _to_list(review)


@_forms.get("/remove")
@needs("owner")
def confirm_removal(visit: Visit, review: _Place, feed_id: str) -> Response:
    return visit.page("feed_removal.html", review=review, health=feed_for(visit, feed_id))


@_forms.post("/remove")
def remove(visit: Visit, review: _Place, feed_id: str) -> Response:
    feed = feed_for(visit, feed_id).feed
    with visit.desk.runner() as runner:
        remove_feed(runner, feed.id)
    return _to_list(review)


router.include_router(_forms, prefix="/reviews/{review_id}/feeds")
router.include_router(_forms, prefix="/feeds")


def feed_for(visit: Visitor, feed_id: str) -> FeedHealth:
    """The feed that a visitor is about to change."""
    for health in visible_feeds(visit):
        if health.feed.id == feed_id:
            visit.require("owner", health.feed.review_id)
            return health
    raise NotFoundError(f"There is no feed {feed_id!r:.100}.")


def visible_feeds(visit: Visitor) -> list[FeedHealth]:
    """The shared feeds, and those of the reviews that they may see."""
    visible = {None, *(review.id for review in visit.reviews())}
    with visit.desk.runner() as runner:
        return [health for health in list_feeds(runner) if health.feed.review_id in visible]


def subscribe(visit: Visitor, new: NewFeed) -> Feed:
    visit.require("owner", new.review_id)
    if new.service not in SERVICE_NAMES:
        raise UserError(f"{new.service!r:.100} cannot be added here. Choose one of {', '.join(SERVICE_NAMES)}.")
    _require_search(new.review_id, new.query, new.only_likely)
    preview = _tried(visit, new.service, new.query, new.anyway)
    with visit.desk.runner() as runner:
        return add_feed(runner, **new.model_dump(exclude={"anyway"}), preview=preview)


def change(visit: Visitor, feed_id: str, entered: FeedChange) -> Feed:
    feed = feed_for(visit, feed_id).feed
    fields = entered.model_dump(exclude={"anyway"}, exclude_none=True)
    query, only_likely = tidied(fields.get("query", feed.query)), fields.get("only_likely", feed.only_likely)
    if not feed.folder and (query, only_likely) != (feed.query, feed.only_likely):
        _require_search(feed.review_id, query, only_likely)
    if query != feed.query:
        fields["preview"] = _tried(visit, feed.service, query, entered.anyway)
    with visit.desk.runner() as runner:
        return edit_feed(runner, feed.id, **fields)


def _require_search(review_id: str | None, query: str, only_likely: bool) -> None:
    if review_id and not query.strip() and not only_likely:
        raise UserError("Give the feed a search, or every paper that the service has would join this review's queue.")


def _tried(visit: Visitor, service: str, query: str, anyway: bool) -> QueryPreview:
    return vet(visit.desk.settings, service_named(service), query, anyway=anyway)


def _form(
    visit: Visitor,
    review: ReviewState | None,
    feed: Feed | None,
    entered: dict[str, object],
    error: UserError | None = None,
) -> Response:
    """A search that is refused comes back as it was typed."""
    shown = {"feed": feed, "entered": entered, "error": error, "may_insist": isinstance(error, FaultyQueryError)}
    return visit.page("feed_form.html", 400 if error else 200, review=review, **shown)


def _to_list(review: ReviewState | None) -> Response:
    return redirect(f"{review_url(review.id, 'imports')}#feeds" if review else "/feeds")
