"""Intake: checks records on `reviews` and `decisions`, and turns them into inbox items.
What people tell the jobs is checked in the same way, and passed on to be kept.

Outside producers hash keys in different ways, so their partitioning is never trusted. The inbox is keyed anew.
"""

from collections.abc import Iterable, Iterator
from functools import partial

import orjson

from streamproc.events.decision import Decision, label_id
from streamproc.events.inbox import Decided, Revised
from streamproc.events.jobs import JobRecord
from streamproc.events.outputs import DeadLetter
from streamproc.events.review import Review
from streamproc.events.topics import JOB_INPUTS, Record, Topic
from streamproc.events.wire import MAX_RECORD_BYTES, InvalidEventError, decode, digest, encode, parse, validate
from streamproc.stages.jobs import job_records
from streamproc.stages.records import BadLines, check_size, events_in

_VERDICTS = {"excluded": "exclude", "included": "include"}


def intake(records: Iterable[Record]) -> Iterator[Revised | Decided | JobRecord | DeadLetter]:
    for record in records:
        if record.topic in JOB_INPUTS:
            yield from job_records(record)
        else:
            yield from _reviews(record) if record.topic is Topic.REVIEWS else _decisions(record)


def _decisions(record: Record) -> Iterator[Decided | DeadLetter]:
    for found in events_in(record, partial(decode, Decision)):
        if isinstance(found, DeadLetter):
            yield found
        else:
            origin, decision = found
            # The timestamp tells apart records that have one offset before and after a restore.
            yield Decided(decision=_completed(decision, digest(origin, str(record.timestamp)), record))


def _reviews(record: Record) -> Iterator[Revised | Decided | DeadLetter]:
    revised = partial(Revised, source=record.source, offset=record.offset, sent=record.timestamp)
    bad = BadLines(record, Topic.DECISIONS)
    for found in events_in(record, _parse_review, limit=2 * MAX_RECORD_BYTES):
        if isinstance(found, DeadLetter):
            yield found
            continue
        origin, (review, history) = found
        if history:
            yield revised(review=Review(id=review.id, more=True))
        for place, fields in history.items():
            try:
                yield Decided(decision=_imported(review.id, fields, record), history=True)
            except InvalidEventError as error:
                bad.add(f"{origin} {place}", str(error), orjson.dumps(fields))
        yield revised(review=review)
    yield from bad.letters()


def _parse_review(line: bytes) -> tuple[Review, dict[str, object]]:
    """The review's own fields, and its history as decisions that are still to be checked, each on its own."""
    fields, lists = parse(line), {}
    if isinstance(fields, dict):
        # Includes come after excludes, so that they stand if a paper is in both lists.
        lists = {name: fields.pop(name) for name in (*_VERDICTS, "decisions") if isinstance(fields.get(name), list)}
    review = validate(Review, fields)
    return review, {
        f"{name}.{number}": (
            {"review_id": review.id, "decision": _VERDICTS[name], "paper": one} if name in _VERDICTS else one
        )
        for name, listed in lists.items()
        for number, one in enumerate(listed)
    }


def _imported(review_id: str, fields: object, record: Record) -> Decision:
    decision = validate(Decision, fields)
    check_size(encode(decision), MAX_RECORD_BYTES // 2)
    if decision.review_id != review_id:
        raise InvalidEventError(f"it is for review {decision.review_id!r}, not {review_id!r}")
    return _completed(decision, label_id(decision), record)


def _completed(decision: Decision, default_id: str, record: Record) -> Decision:
    """A time that is later than the record's own would outrank every correction until then."""
    time = min(decision.time or record.time, record.time)
    return decision.model_copy(update={"id": decision.id or default_id, "time": time})
