"""Creates, changes and deletes reviews, and changes their teams."""

from collections.abc import Iterator
from typing import Any

from streamproc.errors import UserError
from streamproc.events.entries import ReviewState
from streamproc.events.feed import FeedMarks
from streamproc.events.inbox import ReviewDeleted, Revised, TeamChanged
from streamproc.events.review import Review
from streamproc.events.team import Team
from streamproc.events.wire import InvalidEventError, validate
from streamproc.feeds.managing import list_feeds, remove_feed
from streamproc.imports.sources import add_review
from streamproc.operations.waiting import await_arrival
from streamproc.review.team import changed_team, difference
from streamproc.runners.runner import Runner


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
    if runner.store.ledgers.get(review.id):
        raise UserError(f"There is already a review {review.id!r}. Choose another name.")
    add_review(runner, review)
    await_arrival(runner, lambda: runner.store.ledgers.get(review.id))
    set_team(runner, review.id, team, review.changed_by)


def change_review(runner: Runner, change: Review) -> None:
    """For a review that must exist already."""
    runner.catch_up()
    runner.store.ledgers.review(change.id)
    runner.publish([Revised(review=change)])


def set_team(runner: Runner, review_id: str, team: Team, by: str = "") -> TeamChanged:
    return change_team(runner, difference(review_id, runner.store.ledgers.review(review_id).team, team, by))


def change_team(runner: Runner, change: TeamChanged) -> TeamChanged:
    """Return the change as it was made, once it shows."""
    ledgers = runner.store.ledgers
    before = ledgers.review(change.review_id)
    taken = {old: new for old, new in change.renamed.items() if _has_voted(runner, before, new)}
    if taken:  # that is another person, whose votes would be mixed with these
        renamed = {old: new for old, new in change.renamed.items() if old not in taken}
        fields = {"renamed": renamed, "left": (*change.left, *taken), "joined": (*change.joined, *taken.values())}
        change = change.model_copy(update=fields)
    if change.renamed or changed_team(before.team, change) != before.team:
        runner.publish([change])
        await_arrival(runner, lambda: ledgers.review(change.review_id).methods > before.methods)
    return change


def rename_reviewer(runner: Runner, review_id: str, old: str, new: str, by: str = "") -> None:
    """Their votes and duties go with them."""
    review = runner.store.ledgers.review(review_id)
    try:
        (new,) = validate(Team, {"reviewers": [new]}).reviewers
    except InvalidEventError:
        raise UserError("A reviewer's name has 1 to 100 characters.") from None
    if old not in review.team.reviewers and not _has_voted(runner, review, old):
        raise UserError(f"{old!r:.100} is not on this review's team, and has not voted in it.")
    if new in review.team.reviewers or _has_voted(runner, review, new):
        raise UserError(f"{new} is another of this review's reviewers. Their votes cannot be mixed.")
    change_team(runner, TeamChanged(review_id=review_id, by=by, renamed={old: new}))


def leave_all_teams(runner: Runner, name: str) -> Iterator[str]:
    """Yield the ids of the reviews that they leave. Their votes stay, and what they owed passes to the others."""
    for review in runner.store.ledgers.reviews():
        if name in review.team.reviewers:
            runner.publish([TeamChanged(review_id=review.id, left=(name,))])
            yield review.id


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


def _has_voted(runner: Runner, review: ReviewState, name: str) -> bool:
    return runner.store.queues.has_voted(review.id, name)
