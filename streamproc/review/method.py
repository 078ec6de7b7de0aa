"""A review's creation, the dated changes of its question, settings and team, its stops, and its deletion."""

from typing import Any

from streamproc.events.decision import Vote
from streamproc.events.entries import CastVote, DatedMethod, Listing, Method, ReviewState
from streamproc.events.inbox import LookedBack, ReviewDeleted, Revised, Stopped, TeamChanged
from streamproc.events.plan import PlanChanged
from streamproc.review.entry import Entry
from streamproc.review.stream import Period
from streamproc.review.team import changed_team, votes_needed
from streamproc.review.votes import votes_of

_ASKED_OF_THE_MODEL = ("title", "criteria", "settings", "archived", "follow")


def revise(entry: Entry, item: Revised) -> None:
    entry.flush()  # so that `history_grew` has heard of the votes before this
    change, review = item.review, entry.review(item.review_id)
    if review and _is_superseded(item, review):
        return
    if review is None or review.deleted:
        entry.put(review := _emptied(entry, item.review_id, review, deleted=False))
    fields = change.model_dump(include={"title", "criteria", "archived", "follow", "full_text"}, exclude_none=True)
    fields["settings"] = review.settings.model_copy(update=change.settings)
    revised = set_method(entry, review.id, change.changed_by, **fields)
    is_asked_anew = any(getattr(revised, name) != getattr(review, name) for name in _ASKED_OF_THE_MODEL)
    entry.update_review(
        review.id,
        importing=change.more,
        history_grew=False,
        revision=review.revision + (is_asked_anew or change.look_back or review.history_grew),
        seen=review.seen | ({item.source: (item.offset, item.sent)} if item.source else {}),
    )
    if revised.full_text != review.full_text:
        _stage_again(entry, review.id)


def calls_for_full_text(review: ReviewState | None, listing: Listing | None, vote: Vote) -> bool:
    """Whether an imported vote turns the second phase on. Without it, an excluded full text would count as included.

    A team that has turned the phase off may still import the votes that it has.
    """
    is_known = listing is not None and bool(votes_of(listing, "full-text"))
    return vote.phase == "full-text" and not (review and review.full_text) and not is_known


def turn_on_full_text(entry: Entry, review_id: str, by: str) -> None:
    entry.flush()
    set_method(entry, review_id, by, full_text=True)
    _stage_again(entry, review_id)


def _stage_again(entry: Entry, review_id: str) -> None:
    for listing in entry.listings(review_id):
        entry.write(listing, listing)


def set_method(
    entry: Entry, review_id: str, by: str, renamed: dict[str, str] | None = None, **fields: Any
) -> ReviewState:
    """Change these fields of the review's method, and note the date if that makes any difference."""
    before = entry.existing(review_id)
    if before.methods and not renamed and all(getattr(before, name) == value for name, value in fields.items()):
        return before
    review = entry.update_review(review_id, **fields, methods=before.methods + 1)
    method = {name: getattr(review, name) for name in Method.model_fields}
    entry.put(
        DatedMethod(**method, review_id=review_id, number=review.methods, time=entry.now, by=by, renamed=renamed or {})
    )
    return entry.update_review(review_id, followed=_followed(review, entry.now.timestamp()))


def change_team(entry: Entry, item: TeamChanged) -> None:
    """New rules apply to papers that have no vote yet. A second vote that they no longer ask for is not waited for."""
    entry.flush()
    review = entry.existing(item.review_id)
    team = changed_team(review.team, item)
    former = {old: item.renamed.get(new, new) for old, new in review.former_names.items()} | item.renamed
    review = set_method(entry, review.id, item.by, item.renamed, team=team)
    names_in_use = {*team.members, *item.renamed.values()}
    entry.update_review(review.id, former_names={old: new for old, new in former.items() if old not in names_in_use})
    for listing in entry.listings(review.id, () if item.renamed else ("second_vote",)):
        if listing.votes or listing.marks:
            marks = tuple(
                mark.model_copy(update={"reviewer": item.renamed.get(mark.reviewer, mark.reviewer)})
                for mark in listing.marks
            )
            votes = tuple(_under_new_rules(vote, listing, review, item.renamed) for vote in listing.votes)
            entry.write(listing.model_copy(update={"votes": votes, "marks": marks}), listing)


def change_plan(entry: Entry, item: PlanChanged) -> None:
    set_method(entry, item.review_id, item.by, plan=item.plan)


def set_stopped(entry: Entry, item: Stopped) -> None:
    """A paper whose vote was withdrawn has been read, and is not set aside with those that never were."""
    stop = item.stop
    entry.put(stop)
    for listing in entry.listings(stop.review_id, ("set_aside",) if stop.resumed else ("unscreened",)):
        if stop.first <= listing.added <= stop.last and not listing.votes and listing.below != "audit":
            entry.write(listing.model_copy(update={"set_aside": not stop.resumed}), listing)


def close_look_back(entry: Entry, item: LookedBack) -> None:
    """The papers that a look-back has scored for a review count as put before it."""
    review = entry.existing(item.review_id)
    if item.version > review.looked_back:
        entry.update_review(review.id, looked_back=item.version)
    if item.since is not None and review.followed and review.followed[-1][1] is None:
        *earlier, (start, _) = review.followed
        entry.update_review(review.id, followed=(*earlier, (min(start, item.since), None)))


def delete(entry: Entry, item: ReviewDeleted) -> None:
    entry.flush()
    entry.put(item)
    entry.put(_emptied(entry, item.review_id, entry.existing(item.review_id), deleted=True))
    entry.forget()


def _emptied(entry: Entry, review_id: str, before: ReviewState | None, *, deleted: bool) -> ReviewState:
    """A deleted review is archived too, so that its model is replaced by an empty one."""
    counters = before.model_dump(include={"label_changes", "looked_back", "seen"}) if before else {}
    counters["emptied"] = entry.now if deleted else before and before.emptied
    revision = before.revision + 1 if before else 1
    return ReviewState(
        id=review_id, created=entry.now, deleted=deleted, archived=deleted, revision=revision, **counters
    )


def _followed(review: ReviewState, now: float) -> tuple[Period, ...]:
    was_following = bool(review.followed) and review.followed[-1][1] is None
    if (review.follow and not review.archived) == was_following:
        return review.followed
    return (*review.followed[:-1], (review.followed[-1][0], now)) if was_following else (*review.followed, (now, None))


def _under_new_rules(vote: CastVote, listing: Listing, review: ReviewState, renamed: dict[str, str]) -> CastVote:
    fields: dict[str, Any] = {"reviewer": renamed.get(vote.reviewer, vote.reviewer)}
    if listing.stage == "second_vote" and vote.phase == listing.phase:
        fields["needed"] = min(vote.needed, votes_needed(review.team, review.id, listing.key))
    return vote.model_copy(update=fields)


def _is_superseded(item: Revised, review: ReviewState) -> bool:
    """A redelivery must not undo what came after it, reopen an import, or bring back a deleted review."""
    if item.source not in review.seen:
        return False
    offset, sent = review.seen[item.source]
    is_repeat = item.offset == offset and (review.deleted or (item.review.more and not review.importing))
    return item.sent <= sent and (item.offset < offset or is_repeat)
