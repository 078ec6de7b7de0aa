"""Reads the internal events of format 1 as those of today. Every older event comes through here.

Format 1 kept a review's team, stops and search log as documents, apart from the review and its papers. So a review
that is read here is marked as format 1, until an `Upgraded` item has joined those to it (see `review.upgrade`).
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import orjson

from streamproc.events.decision import IMPORTED
from streamproc.events.inbox import Document, LoggedSearch
from streamproc.events.source import OTHER, STREAM
from streamproc.events.team import Stop, Team
from streamproc.events.wire import InvalidEventError, validate

Fields = dict[str, Any]

_DOCUMENT_KINDS = ("Team", "Stop", "Search")
"""The kinds of document that are now parts of a review."""

_TAGS = {
    "Candidate": "candidate",
    "Counted": "counted",
    "Decided": "decided",
    "Enriched": "enriched",
    "Filed": "document",
    "Listing": "listing",
    "LookedBack": "looked-back",
    "Merge": "merge",
    "Noted": "noted",
    "Notice": "notice",
    "Parked": "parked",
    "RestoredText": "restored-text",
    "ReviewState": "review",
    "Revised": "revised",
    "Tally": "tally",
    "Text": "text",
    "Unlisted": "unlisted",
    "Unmerge": "unmerge",
    "Unparked": "unparked",
}


def from_format_1(name: str, fields: Fields) -> tuple[str, Fields]:
    if name not in _TAGS:
        raise InvalidEventError(f"the event {name!r:.40} is unknown to this release: upgrade streamproc")
    return _TAGS[name], _CHANGES.get(name, dict)(fields)


def parts_in(documents: Iterable[Document]) -> defaultdict[str, Fields]:
    """By review, the `team`, `stops` and `searches` that these documents hold. Of two for one key, the later stands."""
    parts: defaultdict[str, Fields] = defaultdict(lambda: {"team": Team(), "stops": [], "searches": []})
    bodies = {(one.kind, one.key): one.body for one in documents if one.kind in _DOCUMENT_KINDS}
    for (kind, key), body in bodies.items():
        review_id, fields = key.partition("/")[0], orjson.loads(body or "null")
        if fields and kind == "Team":
            parts[review_id]["team"] = validate(Team, fields)
        elif fields and kind == "Stop":
            parts[review_id]["stops"].append(validate(Stop, fields | {"review_id": review_id}))
        elif fields:
            parts[review_id]["searches"].append(validate(LoggedSearch, fields))
    return parts


def _listing(fields: Fields) -> Fields:
    """Nothing says which copy came from where, so all but the first only add detail."""
    route, status, time = fields["source"], fields.get("status", "awaiting"), fields["added"]
    first, *others = fields["copies"]
    source, role = STREAM if route == "stream" else OTHER, "decided" if route == "history" else "found"
    copies = [{"text": first, "source": source, "role": role, "time": time}]
    copies += ({"text": text, "source": OTHER, "role": "detail", "time": time} for text in others)
    votes = [
        vote | {"time": vote.get("time") or time, "source": OTHER if vote["id"].startswith(IMPORTED) else ""}
        for vote in fields.get("votes", ())
    ]
    return fields | {
        "copies": copies,
        "votes": votes,
        "route": route,
        "stage": "unscreened" if status == "awaiting" else status,
        "label": status if status in ("included", "excluded") else None,
    }


_CHANGES: dict[str, Callable[[Fields], Fields]] = {
    "Listing": _listing,
    "ReviewState": lambda fields: fields | {"storage_version": 1},
    "Text": lambda fields: fields | {"handles": ()},  # they are made differently now
}
