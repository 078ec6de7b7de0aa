"""Crossref works, and the CSL JSON of reference managers, which has the same shape."""

import re
from collections.abc import Mapping
from typing import Any

from streamproc.cells.dates import find_date, find_year
from streamproc.events.paper import Paper, find_doi
from streamproc.formats.records import error_reply, notice_about, paper_of
from streamproc.formats.values import full_name, funding_text, without_markup

REPLY_KEYS = frozenset(("message-type",))
RECORD_KEYS = frozenset(("container-title", "issued"))

_NOTICE_KINDS = {
    **dict.fromkeys(("retraction", "partial_retraction", "withdrawal", "removal"), "retraction"),
    **dict.fromkeys(("correction", "erratum", "corrigendum"), "correction"),
    "expression_of_concern": "concern",
}
_HEADING = re.compile(r"\s*<(?:\w+:)?title>\s*(?:Abstract|Summary)\s*</(?:\w+:)?title>", re.IGNORECASE)


def records_in(reply: Mapping[str, Any]) -> list[Any]:
    if reply.get("status") != "ok" or reply["message-type"] not in ("work", "work-list"):
        raise error_reply("Crossref", reply.get("message"))
    return [reply["message"]] if reply["message-type"] == "work" else list(reply["message"]["items"])


def to_paper(work: Mapping[str, Any]) -> Paper:
    date = _date(work.get("issued")) or _date(work.get("published")) or _date(work.get("posted"))
    people = work.get("author") or ()
    cited = (find_doi(reference.get("DOI") or "") for reference in work.get("reference") or ())
    funders = work.get("funder") or ()
    fields = {
        "title": _text(work.get("title")),
        "abstract": without_markup(_HEADING.sub("", work.get("abstract") or "", count=1)),
        "authors": list(filter(None, map(_name, people))),
        "year": find_year(date),
        "date": date,
        "journal": _text(work.get("container-title")),
        "volume": work.get("volume"),
        "issue": work.get("issue"),
        "pages": work.get("page") or work.get("article-number"),
        "doi": work.get("DOI"),
        "pmid": work.get("PMID"),
        "url": work.get("URL"),
        "language": work.get("language"),
        "publication_types": list(filter(None, (work.get("type"), work.get("subtype")))),
        "keywords": list(filter(None, [_text(work.get("subtitle"))])),  # a paper has no subtitle, but its words count
        "topics": work.get("subject"),
        "references": [f"doi:{doi}" for doi in cited if doi],
        "funding": funding_text((it.get("name"), award) for it in funders for award in it.get("award") or [""]),
        "notices": _notices(work),
    }
    return paper_of(fields)


def _text(given: list[str] | str | None) -> str:
    return without_markup(next(iter(given), "") if isinstance(given, list) else given)


def _name(person: Mapping[str, str]) -> str:
    return full_name(person.get("family"), person.get("given")) or person.get("name") or person.get("literal") or ""


def _date(given: Mapping[str, Any] | None) -> str:
    return find_date("-".join(map(str, ((given or {}).get("date-parts") or [[]])[0])))


def _notices(work: Mapping[str, Any]) -> list[dict[str, str]]:
    """`updated-by` lists the notices about this work, and `update-to` the works that it is a notice about."""
    updates = [(update, work) for update in work.get("updated-by") or ()]
    updates += [(update, update) for update in work.get("update-to") or ()]
    notices = []
    for update, affected in updates:
        if kind := _NOTICE_KINDS.get(update.get("type")):
            notices += notice_about(kind, {"doi": affected.get("DOI")}, _date(update.get("updated")))
    return notices
