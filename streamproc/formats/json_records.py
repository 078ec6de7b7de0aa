"""Papers from JSON: our own objects, and the services' records and replies."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from streamproc.cells.values import cell
from streamproc.events.paper import Paper
from streamproc.events.wire import MAX_EVENT_BYTES, InvalidEventError, validate
from streamproc.formats import biorxiv, clinicaltrials, crossref, eppi, europepmc, openalex
from streamproc.formats.columns import layout_of, row_reading
from streamproc.formats.content import FileContent
from streamproc.formats.json_text import json_values
from streamproc.formats.records import FormatError, Item, Reading, Unreadable, error_reply, excerpt
from streamproc.formats.summary import FileSummary
from streamproc.formats.tables import column_name
from streamproc.formats.votes import LABEL_COLUMNS, reading

_SERVICES = {
    openalex: "OpenAlex",
    crossref: "Crossref or CSL",
    europepmc: "Europe PMC",
    biorxiv: "bioRxiv",
    clinicaltrials: "ClinicalTrials.gov",
}
_ID_KEYS = ("recordid", "record_id", "paper_id")
_CONTENT_KEYS = frozenset(("title", "abstract", "doi", "pmid"))
_REPLY_KEYS = frozenset(("error", "esearchresult", eppi.KEY, *(key for it in _SERVICES for key in it.REPLY_KEYS)))
_PUBLISH_OR_PERISH_KEYS = frozenset(("startpage", "ecc", "article_url"))
_FOREIGN_KEYS = frozenset(
    (
        *("paper", "Title", *_ID_KEYS, *_REPLY_KEYS, *_PUBLISH_OR_PERISH_KEYS, *crossref.POSSIBLE_KEYS),
        *(key for it in _SERVICES for key in it.RECORD_KEYS),
    )
)
_ODD_SHAPE = (AttributeError, TypeError, LookupError, ValueError)


def read_json(content: FileContent) -> Iterator[Item]:
    is_first = True
    for value in json_values(content):
        if isinstance(value, Unreadable):
            yield value
        elif not isinstance(fields := value[1], dict) or _FOREIGN_KEYS.isdisjoint(fields):
            yield _own_reading(fields, fields, value[0], value[2])
        else:
            try:
                yield from _foreign_readings(fields, value[0], value[2], content.summary)
            except FormatError as error:
                if is_first:
                    raise
                yield Unreadable(value[0], str(error), excerpt(fields))
        is_first = False


def _own_reading(given: object, fields: Any, line: int, size: int) -> Reading | Unreadable:
    try:
        paper = given if type(given) is Paper else validate(Paper, given)
        return reading(paper, line, fields, size, fields)
    except InvalidEventError as error:
        return Unreadable(line, str(error), excerpt(fields))


def _foreign_readings(fields: dict[str, Any], line: int, size: int, summary: FileSummary) -> Iterable[Item]:
    if "paper" in fields and not fields.keys() & {"title", "abstract"}:
        paper = fields["paper"]
        return [_own_reading({"id": paper} if isinstance(paper, str | int) else paper, fields, line, size)]
    for service, name in _SERVICES.items():
        is_record = fields.keys() & service.RECORD_KEYS or (service is crossref and crossref.is_csl(fields))
        if is_record and "year" not in fields:  # no service uses that name
            summary.format = f"{name} JSON"
            return [_service_reading(service.to_paper, fields, line)]
    if fields.keys() & _PUBLISH_OR_PERISH_KEYS or ("Title" in fields and _CONTENT_KEYS.isdisjoint(fields)):
        return [_table_reading(fields, line)]
    if fields.keys() & _REPLY_KEYS and not fields.keys() & {*_CONTENT_KEYS, "id"}:
        return _reply_readings(fields, line, summary)
    paper_id = next((fields[key] for key in ("id", *_ID_KEYS) if fields.get(key) is not None), None)
    return [_own_reading({**fields, "id": paper_id}, fields, line, size)]


def _table_reading(fields: dict[str, Any], line: int) -> Item:
    """An object that has a table's headings for its names. Publish or Perish writes 0 for a number that it lacks."""
    row = {column_name(name): cell(value) for name, value in fields.items() if value or name in LABEL_COLUMNS}
    return row_reading(row, line, layout_of(row))


def _reply_readings(reply: dict[str, Any], line: int, summary: FileSummary) -> Iterator[Item]:
    if "error" in reply:
        raise error_reply("a service", reply.get("message") or reply["error"])
    service = next((service for service in _SERVICES if reply.keys() & service.REPLY_KEYS), None)
    try:
        if eppi.KEY in reply:
            summary.format = "EPPI-Reviewer JSON"
            yield from eppi.readings(reply, line)
        elif service:
            summary.format = f"{_SERVICES[service]} JSON"
            yield from (_service_reading(service.to_paper, record, line) for record in service.records_in(reply))
        elif failure := reply["esearchresult"].get("ERROR"):
            raise error_reply("PubMed", failure)
        else:
            yield from (_own_reading({"pmid": pmid}, {}, line, 0) for pmid in reply["esearchresult"]["idlist"])
    except _ODD_SHAPE:
        raise FormatError("this reply does not have the shape that its service documents") from None


def _service_reading(to_paper: Callable[[Any], Paper], record: Any, line: int) -> Reading | Unreadable:
    try:
        paper = to_paper(record)
    except InvalidEventError as error:
        return Unreadable(line, str(error), excerpt(record))
    except _ODD_SHAPE:
        return Unreadable(line, "a field does not have the shape that its service documents", excerpt(record))
    return _own_reading(paper, record, line, MAX_EVENT_BYTES)
