"""Creates and changes reviews, and brings in what their reviewers decided elsewhere."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from streamproc.errors import UserError
from streamproc.events.decision import Decision, Vote
from streamproc.events.paper import Notice, Paper
from streamproc.events.review import Review
from streamproc.events.topics import Topic
from streamproc.events.wire import MAX_EVENT_BYTES, InvalidEventError, encode, plain, validate
from streamproc.formats.records import Reading, Unreadable
from streamproc.imports.receipts import Clerk, Receipt, Source
from streamproc.runners.runner import Outgoing, Runner
from streamproc.stages.consensus import status_of

_REVIEW_NOTE = "review_id: "
_AMBIGUOUS = "several of the review's papers came with this id: add its title"


class History(NamedTuple):
    """A file of a review's papers. Without `decision`, each paper's own label counts."""

    source: Source
    decision: Literal["include", "exclude"] | None = None


def describe_review(review_id: str, **fields: Any) -> Review:
    """A checked change to a review. Fields and settings that are None stay as they are."""
    settings = {name: value for name, value in fields.pop("settings", {}).items() if value is not None}
    try:
        return validate(Review, {"id": review_id, "settings": settings, **fields})
    except InvalidEventError as error:
        raise UserError(f"Review {review_id!r:.100}: {error}") from None


def change_review(runner: Runner, change: Review) -> None:
    """For a review that must exist already."""
    runner.catch_up()
    runner.store.ledgers.review(change.id)
    runner.publish([change])


def add_review(runner: Runner, review: Review, histories: Sequence[History] = ()) -> list[Receipt]:
    """Create or extend a review, against a store that has caught up. If a file cannot be read, nothing changes.

    Papers without a label go to its queue.
    """
    target = runner.settings.recall_target
    if target and runner.store.ledgers.get(review.id) is None:
        review = review.model_copy(update={"settings": {"recall_target": target} | review.settings})

    clerk, receipts, now = Clerk(runner, review.id), [], runner.clock()
    decisions: list[Decision] = []
    others: list[Outgoing] = []
    for history in histories:
        receipts.append(receipt := Receipt(history.source.name))
        for item in _readings(runner, review.id, history, receipt):
            if isinstance(item, Unreadable):
                others.append(clerk.reject(receipt, item, Topic.REVIEWS))
                continue
            clerk.count(receipt, item.paper)
            receipt.decisions += len(item.votes)
            decisions += (_decision(review.id, item.paper, vote, now) for vote in item.votes)
            if not item.votes:
                others.append(item.paper.model_copy(update={"search_of": review.id}))
        if receipt.new:
            others += clerk.log_search(receipt, review.id)
    runner.publish([*_parts(review, decisions), *others])
    return receipts


def _readings(runner: Runner, review_id: str, history: History, receipt: Receipt) -> Iterator[Reading | Unreadable]:
    """The file's records, each with the votes that it means for this review."""
    name, decision = history.source.name, history.decision
    items: list[Reading | Unreadable] = []
    for record in history.source.items:
        if isinstance(record, Notice):
            raise UserError(f"{name} holds notices, not a review's papers. Give it to `streamproc ingest`.")
        items.append(record)
    readings = [item for item in items if isinstance(item, Reading)]
    if decision and {status_of(one.votes) for one in readings} >= {"included", "excluded"}:
        raise UserError(f"{name} marks some papers as included and some as excluded. Give it as --decisions.")
    named = {one for one in map(_review_named, readings) if one}
    if len(named) > 1:  # as when every review's recommendations were exported together
        if review_id not in named:
            raise UserError(f"{name} holds papers of {len(named)} reviews, and {review_id!r} is not among them.")
        items = [one for one in items if not isinstance(one, Reading) or _review_named(one) in ("", review_id)]
        receipt.notes.append(f"It holds papers of {len(named)} reviews. Only those of {review_id!r} were read.")

    for item in items:
        if decision and item.paper:
            item = Reading(item.paper, item.line, (Vote(decision=decision),))
        if isinstance(item, Reading) and runner.store.ledgers.is_ambiguous(review_id, item.paper):
            item = Unreadable(item.line, _AMBIGUOUS, item.paper.id)
        yield item


def _review_named(reading: Reading) -> str:
    """In a column of our own export, or in a note if it is RIS."""
    notes = reading.fields.get("N1")
    noted = [note for note in notes if str(note).startswith(_REVIEW_NOTE)] if isinstance(notes, list) else []
    return str(reading.fields.get("review_id") or "".join(noted[:1]).removeprefix(_REVIEW_NOTE))


def _decision(review_id: str, paper: Paper, vote: Vote, now: datetime) -> Decision:
    # Exports often hold a paper twice, once excluded as the duplicate. The include must stand, so it is the later.
    time = vote.time or now + timedelta(microseconds=vote.decision == "include")
    return Decision(**plain(vote) | {"time": time}, review_id=review_id, paper=paper)


def _parts(review: Review, decisions: Sequence[Decision]) -> Iterator[Review]:
    """Records that each fit on the topic. The last one, without `more`, ends the import."""
    part: list[Decision] = []
    size = 0
    for decision in decisions:
        part.append(decision)
        if (size := size + len(encode(decision))) > MAX_EVENT_BYTES:
            yield Review(id=review.id, decisions=tuple(part), more=True)
            part, size = [], 0
    yield review.model_copy(update={"decisions": tuple(part)})
