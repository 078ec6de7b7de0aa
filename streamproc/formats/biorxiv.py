"""bioRxiv and medRxiv preprints."""

from collections.abc import Mapping
from typing import Any

from streamproc.cells.dates import find_year
from streamproc.cells.lists import split_names
from streamproc.events.paper import Paper, find_doi
from streamproc.formats.records import error_reply, notice_about, paper_of
from streamproc.formats.values import without_markup

REPLY_KEYS = frozenset(("collection", "messages"))
RECORD_KEYS = frozenset(("jatsxml", "preprint_doi"))


def records_in(reply: Mapping[str, Any]) -> list[Any]:
    records = list(reply.get("collection") or ())
    if not records and not (status := reply["messages"][0]["status"]).startswith(("ok", "no posts", "no articles")):
        raise error_reply("bioRxiv", status)
    return records


def to_paper(record: Mapping[str, Any]) -> Paper:
    """A row of `/details` or of `/pubs`, which puts `preprint_` before the same names."""
    given = {name.removeprefix("preprint_"): value for name, value in record.items() if value != "NA"}
    published = find_doi(given.get("published") or given.get("published_doi") or "")
    fields = {
        "title": without_markup(given.get("title")),
        "abstract": without_markup(given.get("abstract")),
        "authors": split_names(given.get("authors") or ""),
        "year": find_year(given.get("date") or ""),
        "date": given.get("date"),
        "journal": given.get("server") or given.get("platform"),
        "doi": given.get("doi"),
        "identifiers": {"published_doi": published} if published else {},
        "publication_types": ["Preprint"],
        "topics": [given["category"]] if given.get("category") else [],
    }
    if str(given.get("type")).lower() == "withdrawn" or str(fields["title"]).upper().startswith("WITHDRAWN:"):
        notices = notice_about("retraction", fields, given.get("date") or "")
        fields["notices"] = [notice | {"reason": "The preprint was withdrawn"} for notice in notices]
    return paper_of(fields)
