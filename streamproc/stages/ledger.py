"""Ledger: sees one review's events in one order, and hands each to the review's model.

It is deterministic: the same state and the same inbox record give the same entry. That is what lets a worker die
between its outputs and its entry, or live on after losing its partition, without harm.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import groupby
from typing import Any, cast

from streamproc.events.entries import Counted, Noted, Parked, Restored, RestoredText, Unparked
from streamproc.events.inbox import (
    Arrived,
    Candidate,
    Decided,
    Distinct,
    Document,
    EncodedCandidate,
    Enriched,
    Hit,
    Item,
    LookedBack,
    Merge,
    Rescored,
    ReviewDeleted,
    ReviewItem,
    Revised,
    SourceAdded,
    SourceChanged,
    SourceStep,
    Stopped,
    Tally,
    TeamChanged,
    Unmerge,
    Upgraded,
)
from streamproc.events.mark import Marked
from streamproc.events.outputs import Alert
from streamproc.events.paper import Notice, Paper
from streamproc.events.plan import PlanChanged
from streamproc.events.source import STREAM
from streamproc.events.study import StudyChanged, StudyLeft
from streamproc.events.tagged import tag, untag
from streamproc.events.wire import STORAGE_VERSION, digest
from streamproc.identity.notices import notice_handles
from streamproc.review import arrivals, copies, marks, method, sources, studies
from streamproc.review.entry import Entry
from streamproc.review.finding import Incoming
from streamproc.review.records import RecordName
from streamproc.review.stages import is_kept
from streamproc.review.state import LedgerState
from streamproc.review.streamed import take_at_once
from streamproc.review.upgrade import upgrade


def enter(items: Iterable[Item | Restored], state: LedgerState, now: datetime) -> Entry:
    entry = Entry(state, now)
    for kind, alike in groupby(items, type):
        if kind is EncodedCandidate:
            alike = iter(take_at_once(entry, cast(list[EncodedCandidate], list(alike))))
        for item in alike:
            _enter(entry, item)
    entry.close()
    return entry


def _enter(entry: Entry, item: Item | Restored) -> None:
    match item:
        case Candidate():
            _offer(entry, item)
        case Notice():
            _note(entry, item)
        case Tally():
            _count(entry, item)
        case Counted() if any(entry.state.counted_to(name) >= offset for name, offset in item.offsets.items()):
            pass  # a restore that was cut off has sent its totals again
        case RestoredText():
            entry.put(Incoming(item.paper).text.model_copy(update={"digest": item.digest}))
        case _ if isinstance(item, ReviewItem):
            _hand_over(entry, item)
        case _ if isinstance(item, Arrived | Document | Restored):
            entry.put(item)


def _hand_over(entry: Entry, item: ReviewItem) -> None:
    review = entry.review(item.review_id)
    if review and review.storage_version < STORAGE_VERSION and not isinstance(item, Upgraded):
        _park(entry, item.review_id, item)
    elif isinstance(item, Revised) or (review and not review.deleted):
        _HANDLERS[type(item)](entry, item)
    elif isinstance(item, Decided):  # its review may be on its way. The other items follow their review's creation.
        _park(entry, item.review_id, item)


def _offer(entry: Entry, candidate: Candidate) -> None:
    paper = candidate.paper
    hits = [hit for hit in candidate.hits if _is_expected(entry, paper, hit)]
    if hits and not paper.search_of:
        new = Incoming(paper)
        for hit in hits:
            arrivals.take_from_stream(entry, new, hit)
    elif hits:
        _offer_own(entry, paper, hits[0])


def _is_expected(entry: Entry, paper: Paper, hit: Hit) -> bool:
    """Whether the review can take the paper now. If not, the hit is parked, or counted as not wanted."""
    review = entry.review(hit.review_id)
    if paper.search_of not in (None, hit.review_id):  # as format 1 sent them
        waits = False
    elif review is None or review.deleted:  # its review may be on its way
        waits = review is None or bool(paper.search_of and not paper.search_record)
    elif not arrivals.is_ready(review):
        waits = True
    else:
        return True
    if waits:
        _park(entry, hit.review_id, Candidate(paper=paper, hits=(hit,)))
    else:
        entry.outcomes["candidates_not_wanted"] += 1
    return False


def _offer_own(entry: Entry, paper: Paper, hit: Hit) -> None:
    name = RecordName.parse(paper.search_record)
    source = sources.source_of(entry, hit.review_id, name.source)
    if source is None:
        entry.outcomes["candidates_not_wanted"] += 1  # it was meant for a deleted review of the same name
    elif source.removed:
        _park(entry, hit.review_id, Candidate(paper=paper, hits=(hit,)), source.id)
    else:
        arrivals.take_own(entry, source, name, Incoming(paper), hit.score)


def _decide(entry: Entry, item: Decided) -> None:
    source = sources.source_of(entry, item.review_id, RecordName.parse(item.record).source) if item.history else None
    if source and source.removed:
        _park(entry, item.review_id, item, source.id)
    else:
        arrivals.decide(entry, item, source)


def _revise(entry: Entry, item: Revised) -> None:
    method.revise(entry, item)
    review = entry.existing(item.review_id)
    if item.review.follow and review.follow and (stream := entry.source(review.id, STREAM)) and stream.removed:
        sources.change_source(entry, SourceChanged(review_id=review.id, source_id=STREAM, removed=False))
    if not (review.importing or review.deleted):
        _unpark(entry, review.id)


def _change_source(entry: Entry, item: SourceChanged) -> None:
    sources.change_source(entry, item)
    if item.removed is False:
        _unpark(entry, item.review_id, item.source_id)


def _upgrade(entry: Entry, item: Upgraded) -> None:
    upgrade(entry, item)
    _unpark(entry, item.review_id)


def _park(entry: Entry, review_id: str, item: Candidate | ReviewItem, source_id: str = "") -> None:
    kind = "paper" if isinstance(item, Candidate) else "decision" if isinstance(item, Decided) else "change"
    entry.put(Parked(review_id=review_id, item=tag(item).decode(), kind=kind, since=entry.now, source_id=source_id))


def _unpark(entry: Entry, review_id: str, source_id: str = "") -> None:
    if parked := entry.state.parked(review_id, source_id):
        entry.put(Unparked(review_id=review_id, source_id=source_id))
        for waiting in untag("\n".join(parked).encode()):
            _enter(entry, waiting)


def _note(entry: Entry, notice: Notice) -> None:
    """Notices reach every review, whichever source brought them."""
    handles = notice_handles(notice)
    if not handles or notice in entry.state.notices(handles):
        return
    entry.flush()
    entry.put(Noted(notice=notice))
    for review_id, key, _ in entry.held(handles, None):
        if (listing := entry.listing(review_id, key)) and is_kept(listing):
            entry.write(listing, listing)


def _count(entry: Entry, tally: Tally) -> None:
    counted_to = entry.offsets.get(tally.source, entry.state.counted_to(tally.source))
    if (unread := tally.expired_before - 1 - counted_to) > 0:
        span = f"offsets {counted_to + 1} to {tally.expired_before - 1} of {tally.source}"
        message = f"Up to {unread:,} record(s) of papers expired before any worker read them ({span}). Send them again."
        entry.alerts.append(Alert(id=digest("expired", span), kind="expired", message=message, time=entry.now))
        entry.outcomes["papers_expired_records"] += unread
        counted_to = entry.offsets[tally.source] = tally.expired_before - 1
    for offset, outcomes in tally.outcomes:
        if offset > counted_to:
            counted_to = entry.offsets[tally.source] = offset
            entry.outcomes.update({f"papers_{outcome}": count for outcome, count in outcomes.items()})


_HANDLERS: dict[type, Callable[[Entry, Any], None]] = {
    Revised: _revise,
    TeamChanged: method.change_team,
    PlanChanged: method.change_plan,
    Stopped: method.set_stopped,
    ReviewDeleted: method.delete,
    LookedBack: method.close_look_back,
    SourceAdded: sources.add_source,
    SourceChanged: _change_source,
    SourceStep: sources.take_step,
    Decided: _decide,
    Rescored: arrivals.rescore,
    Enriched: arrivals.enrich,
    Marked: marks.put_mark,
    Merge: copies.merge,
    Distinct: copies.set_distinct,
    Unmerge: copies.unmerge,
    StudyChanged: studies.change_study,
    StudyLeft: studies.leave_study,
    Upgraded: _upgrade,
}
