"""What a reader yields, and the checks that a record of any format must pass."""

from collections.abc import Iterator, Mapping
from itertools import islice
from types import MappingProxyType
from typing import Any, NamedTuple

import orjson

from streamproc.events.decision import Vote
from streamproc.events.paper import NEEDS_CONTENT, Notice, Paper
from streamproc.events.wire import MAX_EVENT_BYTES, InvalidEventError, plain, validate

TOO_LARGE = f"the record is larger than {MAX_EVENT_BYTES:,} bytes"


class Reading(NamedTuple):
    """One paper, as a file gave it."""

    paper: Paper
    line: int
    votes: tuple[Vote, ...] = ()
    """The file's own decisions."""
    fields: Mapping[str, object] = MappingProxyType({})
    """The raw row, JSON object or tags."""


class Unreadable(NamedTuple):
    """One bad record. Its neighbours go on."""

    line: int
    cause: str
    excerpt: str
    paper: Paper | None = None
    """Set if only the record's decision is at fault, or it has nothing but an id, for callers that do not mind."""


Item = Reading | Notice | Unreadable


class FormatError(Exception):
    """The file cannot be read, or not to its end. The message gives the cause and the remedy."""


def error_reply(service: str, message: object) -> FormatError:
    return FormatError(f"this is an error reply from {service}, not papers ({excerpt(message)}): repeat the request")


def excerpt(record: object) -> str:
    """The start of a record, on one line and safe to print."""
    text = record[:400].decode(errors="replace") if isinstance(record, bytes) else str(record)[:400]
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())[:200]


def read_ahead[T](items: Iterator[T], count: int | None) -> tuple[list[T], Iterator[T]]:
    """The next `count` items, and the rest. Damage that is met on the way is raised by the rest, in its turn."""
    ahead: list[T] = []
    try:
        ahead.extend(islice(items, count))
    except FormatError as error:
        return ahead, _raising(error)
    return ahead, items


def _raising(error: FormatError) -> Iterator[Any]:
    yield from ()
    raise error


def paper_of(fields: dict[str, Any]) -> Paper:
    """A paper from the fields that a reader found, noting a retraction that its title or type gives away."""
    if _says_retracted(fields) and (notice := notice_about("retraction", fields)):
        given = notices if isinstance(notices := fields.get("notices"), list) else []
        if not any(isinstance(other, dict) and other.get("kind") == "retraction" for other in given):
            fields = {**fields, "notices": [*given, *notice]}
    return validate(Paper, fields)


def notice_about(kind: str, paper: Mapping[str, Any], date: str = "") -> list[dict[str, str]]:
    """The fields of one notice about `paper`, or of none if it has no DOI or PubMed id to be known by."""
    doi, pmid = paper.get("doi") or "", paper.get("pmid") or ""
    return [{"kind": kind, "doi": doi, "pmid": pmid, "date": date}] if doi or pmid else []


def _says_retracted(fields: Mapping[str, Any]) -> bool:
    if str(fields.get("title")).startswith(("RETRACTED:", "RETRACTED ARTICLE:", "Retracted:")):
        return True
    kinds = fields.get("publication_types")
    return type(kinds) is list and any(str(kind).lower() in ("retracted publication", "retracted") for kind in kinds)


def check(paper: Paper, size: int = MAX_EVENT_BYTES) -> None:
    """Refuse a paper that cannot travel."""
    if paper.is_bare:
        raise InvalidEventError(NEEDS_CONTENT)
    check_size(paper, size)


def check_size(paper: Paper, size: int) -> None:
    """`size` is that of the paper's source: a small one needs no measuring."""
    if size * 4 > MAX_EVENT_BYTES and len(orjson.dumps(plain(paper))) > MAX_EVENT_BYTES:
        raise InvalidEventError(TOO_LARGE)
