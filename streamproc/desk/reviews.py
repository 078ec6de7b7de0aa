"""Creates, changes and deletes reviews."""

from threading import Lock
from typing import Any

from streamproc.errors import UserError
from streamproc.events.feed import FeedMarks
from streamproc.events.inbox import ReviewDeleted, Revised
from streamproc.events.review import Review
from streamproc.events.team import Team
from streamproc.events.wire import InvalidEventError, validate
from streamproc.feeds.managing import list_feeds, remove_feed
from streamproc.imports.sources import add_review
from streamproc.operations.waiting import await_arrival
from streamproc.review.team import changed_team, difference
from streamproc.runners.runner import Runner
from streamproc.store.search_index import drop_other_indexes

_creating = Lock()  # or two people who ask for one name at once would share a review


def describe_review(review_id: str, **fields: Any) -> Review:
    """A checked change to a review. Fields and settings that are None stay as they are."""
    settings = {name: value for name, value in fields.pop("settings", {}).items() if value is not None}
    try:
        return validate(Review, {"id": review_id, "settings": settings, **fields})
    except InvalidEventError as error:
        raise UserError(f"Review {review_id!r:.100}: {error}") from None


def create_review(runner: Runner, review: Review, team: Team) -> None:
    if not review.id.strip("."):
        raise UserError("A review's name must be more than dots, or no address could lead to it.")
    with _creating:
        if runner.store.ledgers.get(review.id):
            raise UserError(f"The name {review.id!r} is not available. Choose another.")
        add_review(runner, review)
        # Without waiting in between, so that the review has its owner even if no worker is running yet.
        runner.publish([change := difference(review.id, Team(), team, review.changed_by)])
        wanted = changed_team(Team(), change)
        await_arrival(runner, lambda: (created := runner.store.ledgers.get(review.id)) and created.team == wanted)


def change_review(runner: Runner, change: Review) -> None:
    """For a review that must exist already."""
    runner.catch_up()
    runner.store.ledgers.review(change.id)
    runner.publish([Revised(review=change)])


def delete_review(runner: Runner, review_id: str) -> None:
    """The review goes last, so that a deletion that is cut short can be repeated."""
    runner.catch_up()
    review = runner.store.ledgers.review(review_id)
    for health in list_feeds(runner):
        if health.feed.review_id == review.id:
            remove_feed(runner, health.feed.id)
    own = [one for one in runner.store.all_documents() if one.key.startswith(f"{review.id}/")]
    runner.publish(one.model_copy(update={"body": None}) for one in own if one.kind != FeedMarks.KIND)
    runner.publish([ReviewDeleted(review_id=review.id)])
    others = [other for other in runner.store.ledgers.reviews() if other.id != review.id]
    drop_other_indexes(runner.settings.home, lambda: others)
