"""Papers from JSON: our own objects, and the services' records and replies."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from streamproc.events.paper import Paper
from streamproc.events.wire import MAX_EVENT_BYTES, InvalidEventError, validate
from streamproc.formats import biorxiv, clinicaltrials, crossref, eppi, europepmc, openalex
from streamproc.formats.json_text import Value
from streamproc.formats.records import FormatError, Item, Reading, Unreadable, error_reply, excerpt, reading
from streamproc.formats.votes import LABEL_COLUMNS, votes_in

_SERVICES = (openalex, crossref, europepmc, biorxiv, clinicaltrials)
_ID_KEYS = ("recordid", "record_id", "paper_id")
_VOTE_KEYS = frozenset((*LABEL_COLUMNS, "votes"))
_REPLY_KEYS = frozenset(("error", "esearchresult", eppi.KEY, *(key for it in _SERVICES for key in it.REPLY_KEYS)))
_FOREIGN_KEYS = frozenset(("paper", *_ID_KEYS, *_REPLY_KEYS, *(key for it in _SERVICES for key in it.RECORD_KEYS)))
_ODD_SHAPE = (AttributeError, TypeError, LookupError, ValueError)


def read_json(values: Iterable[Value | Unreadable]) -> Iterator[Item]:
    is_first = True
    for value in values:
        if isinstance(value, Unreadable):
            yield value
        elif not isinstance(fields := value[1], dict) or _FOREIGN_KEYS.isdisjoint(fields):
            yield _own_reading(fields, fields, value[0], value[2])
        else:
            try:
                yield from _foreign_readings(fields, value[0], value[2])
            except FormatError as error:
                if is_first:
                    raise
                yield Unreadable(value[0], str(error), excerpt(fields))
        is_first = False


def _own_reading(given: object, fields: Any, line: int, size: int) -> Reading | Unreadable:
    try:
        paper = given if type(given) is Paper else validate(Paper, given)
        return reading(paper, line, fields, tuple if _VOTE_KEYS.isdisjoint(fields) else partial(votes_in, fields), size)
    except InvalidEventError as error:
        return Unreadable(line, str(error), excerpt(fields))


def _foreign_readings(fields: dict[str, Any], line: int, size: int) -> Iterable[Item]:
    if "paper" in fields and not fields.keys() & {"title", "abstract"}:
        paper = fields["paper"]
        return [_own_reading({"id": paper} if isinstance(paper, str | int) else paper, fields, line, size)]
    for service in _SERVICES:
        if fields.keys() & service.RECORD_KEYS and "year" not in fields:  # no service uses that name
            return [_service_reading(service.to_paper, fields, line)]
    if fields.keys() & _REPLY_KEYS and not fields.keys() & {"title", "abstract", "doi", "pmid", "id"}:
        try:
            return _reply_readings(fields, line)
        except _ODD_SHAPE:
            raise FormatError("this reply does not have the shape that its service documents") from None
    paper_id = next((fields[key] for key in ("id", *_ID_KEYS) if fields.get(key) is not None), None)
    return [_own_reading({**fields, "id": paper_id}, fields, line, size)]


def _reply_readings(reply: dict[str, Any], line: int) -> list[Item]:
    if "error" in reply:
        raise error_reply("a service", reply.get("message") or reply["error"])
    if eppi.KEY in reply:
        return list(eppi.readings(reply, line))
    for service in _SERVICES:
        if reply.keys() & service.REPLY_KEYS:
            return [_service_reading(service.to_paper, record, line) for record in service.records_in(reply)]
    if failure := reply["esearchresult"].get("ERROR"):
        raise error_reply("PubMed", failure)
    return [_own_reading({"pmid": pmid}, {}, line, 0) for pmid in reply["esearchresult"]["idlist"]]


def _service_reading(to_paper: Callable[[Any], Paper], record: Any, line: int) -> Reading | Unreadable:
    try:
        paper = to_paper(record)
    except InvalidEventError as error:
        return Unreadable(line, str(error), excerpt(record))
    except _ODD_SHAPE:
        return Unreadable(line, "a field does not have the shape that its service documents", excerpt(record))
    return _own_reading(paper, record, line, MAX_EVENT_BYTES)
