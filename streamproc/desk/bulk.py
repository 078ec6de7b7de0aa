"""Tags, addresses, and actions on many papers at once. Each can be taken back."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal
from uuid import uuid4

from pydantic import ConfigDict, Field

from streamproc.desk.desk import Desk
from streamproc.errors import NotFoundError
from streamproc.events.decision import Phase, Vote
from streamproc.events.entries import CastVote, Listing
from streamproc.events.mark import BULK, Mark, Marked, MarkKind
from streamproc.events.wire import Event, validate
from streamproc.operations.waiting import await_arrival
from streamproc.review.ballots import awaits_vote_of, bulk_changes, check_reason
from streamproc.review.marks import would_change

MAX_PAPERS = 5_000
_KEYS_IN_A_RECORD = 200  # a key may have 500 characters, and JSON may spend six bytes on one


class BulkRequest(Event):
    model_config = ConfigDict(extra="forbid", defer_build=False)  # FastAPI warns of a deferred body

    keys: Annotated[list[str], Field(min_length=1, max_length=MAX_PAPERS)]
    action: Literal["tag", "untag", "include", "exclude"]
    tag: str = ""
    reason: Annotated[str, Field(max_length=2_000)] = ""
    phase: Phase = "abstract"


class BulkResult(Event):
    id: str
    changed: int
    skipped: int
    """Papers that were as asked already, or that do not await this reviewer's vote in this phase."""


class BulkAction(Event):
    """One that a reviewer took, as far as it still stands."""

    id: str
    action: str
    detail: str
    """The tag or the reason."""
    time: datetime
    papers: int


def act(desk: Desk, review_id: str, reviewer: str, request: BulkRequest) -> BulkResult:
    action_id, keys = BULK + uuid4().hex, list(dict.fromkeys(request.keys))
    if request.action == "tag" or request.action == "untag":
        changed = mark(desk, review_id, reviewer, keys, request.action, request.tag, action_id)
    else:
        reason = request.reason.strip() if request.action == "exclude" else ""
        vote = Vote(id=action_id, decision=request.action, reason=reason, phase=request.phase)
        check_reason(vote)
        with desk.access(review_id, reviewer) as access:
            access.check_member()
            listings = [
                one for one in access.standing.listings(keys) if awaits_vote_of(one, access.reviewer, vote.phase)
            ]
            access.cast(listings, vote)
        changed = _await_change(desk, listings, action_id)
    return BulkResult(id=action_id, changed=changed, skipped=len(keys) - changed)


def mark(
    desk: Desk, review_id: str, reviewer: str, keys: Sequence[str], kind: MarkKind, value: str, mark_id: str = ""
) -> int:
    """Return how many papers it changed, once that shows."""
    with desk.access(review_id, reviewer) as access, desk.runner() as runner:
        access.check_member()
        fields = {"kind": kind, "value": value, "reviewer": access.reviewer, "time": runner.clock()}
        new = validate(Mark, fields | {"id": mark_id or uuid4().hex})
        listings = [listing for listing in access.standing.listings(keys) if would_change(listing, new)]
        lots = (listings[start : start + _KEYS_IN_A_RECORD] for start in range(0, len(listings), _KEYS_IN_A_RECORD))
        runner.publish([Marked(review_id=review_id, keys=tuple(one.key for one in lot), mark=new) for lot in lots])
    return _await_change(desk, listings, new.id)


def actions_of(desk: Desk, review_id: str, reviewer: str) -> list[BulkAction]:
    """Latest first. Nobody is shown another's, which could tell of blind votes."""
    with desk.access(review_id, reviewer) as access, desk.runner() as runner:
        found = runner.store.lookups.bulk_actions(review_id, access.reviewer)
        changes = [
            (one, _change_in(listing, one.id)) for one in found for listing in access.standing.listings([one.key])
        ]
    return [
        BulkAction(
            id=one.id,
            action=change.kind if isinstance(change, Mark) else change.decision,
            detail=change.value if isinstance(change, Mark) else change.reason,
            time=change.time,
            papers=one.papers,
        )
        for one, change in changes
        if change
    ]


def take_back(desk: Desk, review_id: str, reviewer: str, action_id: str) -> int:
    """Return on how many papers. One whose vote or tag has been changed since stays as it is."""
    undo_id = BULK + uuid4().hex
    with desk.access(review_id, reviewer) as access, desk.runner() as runner:
        access.check_member()
        keys = runner.store.lookups.changed_by(review_id, access.reviewer, action_id)
        listings = list(access.standing.listings(keys))
        if not listings or (change := _change_in(listings[0], action_id)) is None:
            raise NotFoundError("Nothing is left of that action to take back, or it was not yours.")
        if isinstance(change, CastVote):
            listings = [one for one in listings if action_id in (standing[0] for standing in bulk_changes(one))]
            access.cast(listings, Vote(id=undo_id, decision="undo", phase=change.phase))
    if isinstance(change, Mark):
        return mark(desk, review_id, reviewer, keys, "untag" if change.kind == "tag" else "tag", change.value)
    return _await_change(desk, listings, undo_id)


def _change_in(listing: Listing, change_id: str) -> CastVote | Mark | None:
    changes: list[CastVote | Mark] = [*listing.votes, *listing.marks]
    return next((change for change in changes if change.id == change_id), None)


def _await_change(desk: Desk, listings: Sequence[Listing], change_id: str) -> int:
    """A review's events arrive in order, so the last paper tells of all."""

    def has_arrived() -> bool:
        now = runner.store.ledgers.listing(listings[-1].review_id, listings[-1].key)
        return now is None or now.marks != listings[-1].marks or _change_in(now, change_id) is not None

    with desk.runner() as runner:
        if listings:
            await_arrival(runner, has_arrived)
    return len(listings)
