"""The internal topics carry events of several kinds: one a line, as `["tag", {...}]`."""

from collections.abc import Iterator
from typing import Any

import orjson

from streamproc.events import entries, inbox, study
from streamproc.events.mark import Marked
from streamproc.events.paper import Notice, Paper
from streamproc.events.plan import PlanChanged
from streamproc.events.source import Source
from streamproc.events.team import Stop
from streamproc.events.upgrade import from_format_1
from streamproc.events.wire import Event, plain, validate

KINDS: dict[str, type[Event]] = {
    "arrived": inbox.Arrived,
    "candidate": inbox.Candidate,
    "counted": entries.Counted,
    "decided": inbox.Decided,
    "document": inbox.Document,
    "encoded-candidate": inbox.EncodedCandidate,
    "enriched": inbox.Enriched,
    "listing": entries.Listing,
    "looked-back": inbox.LookedBack,
    "marked": Marked,
    "merge": inbox.Merge,
    "distinct": inbox.Distinct,
    "method": entries.DatedMethod,
    "near-miss": entries.NearMiss,
    "noted": entries.Noted,
    "notice": Notice,
    "parked": entries.Parked,
    "plan-changed": PlanChanged,
    "rescored": inbox.Rescored,
    "restored-text": entries.RestoredText,
    "returned": entries.Returned,
    "review": entries.ReviewState,
    "review-deleted": inbox.ReviewDeleted,
    "revised": inbox.Revised,
    "source": Source,
    "source-added": inbox.SourceAdded,
    "source-changed": inbox.SourceChanged,
    "source-step": inbox.SourceStep,
    "stop": Stop,
    "stopped": inbox.Stopped,
    "streamed": entries.Streamed,
    "study-changed": study.StudyChanged,
    "study-left": study.StudyLeft,
    "study-link": study.StudyLink,
    "tally": inbox.Tally,
    "team-changed": inbox.TeamChanged,
    "text": entries.Text,
    "unlisted": entries.Unlisted,
    "unmerge": inbox.Unmerge,
    "unparked": entries.Unparked,
    "upgraded": inbox.Upgraded,
    "withdrawn": entries.Withdrawn,
}
"""Tags are stored, so they never change. An event whose fields change their meaning gets a new tag."""

_TAGS = {kind: name for name, kind in KINDS.items()}
_MOSTLY_DEFAULTS = (Paper, entries.Listing)


def tag(event: Event) -> bytes:
    return dump((_TAGS[type(event)], event))


def tag_fields(kind: type[Event], fields: dict[str, Any]) -> bytes:
    """As `tag`, without making the event, which takes longer than to encode it."""
    return dump((_TAGS[kind], fields))


def dump(value: object) -> bytes:
    """JSON of the events in `value`. For internal use: it is several times as quick as `encode`."""
    return orjson.dumps(value, default=_fields)


def untag(lines: bytes) -> Iterator[Any]:
    for line in filter(None, lines.split(b"\n")):
        yield event_of(*orjson.loads(line))


def event_of(name: str, fields: dict[str, Any]) -> Any:
    """The event that a tag and its fields stand for, in whichever format they were written."""
    if name not in KINDS:
        name, fields = from_format_1(name, fields)
    return validate(KINDS[name], fields)


def _fields(event: Event) -> dict[str, Any]:
    return plain(event) if type(event) in _MOSTLY_DEFAULTS else event.__dict__
