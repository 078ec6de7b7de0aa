"""Crossref works, and the CSL JSON of reference managers, which has the same shape."""

from collections.abc import Mapping
from typing import Any

from streamproc.cells.dates import find_date, find_year
from streamproc.cells.lists import full_name, split_terms
from streamproc.cells.values import cell
from streamproc.events.paper import REINSTATEMENT, Paper, find_doi
from streamproc.formats.records import error_reply, notice_about, paper_of
from streamproc.formats.reference_types import ris_type
from streamproc.formats.values import funding_text, noted_pmid, without_markup

REPLY_KEYS = frozenset(("message-type",))
RECORD_KEYS = frozenset(("container-title", "container-title-short", "issued", "citation-key"))
POSSIBLE_KEYS = ("author", "DOI")
"""Those that `is_csl` looks at."""

_NOTICE_KINDS = {
    **dict.fromkeys(("retraction", "partial_retraction", "withdrawal", "removal"), "retraction"),
    **dict.fromkeys(("correction", "erratum", "corrigendum", "reinstatement"), "correction"),
    "expression_of_concern": "concern",
}
_PARTICLES = ("dropping-particle", "non-dropping-particle")


def is_csl(fields: Mapping[str, Any]) -> bool:
    """Whether an object with none of RECORD_KEYS is a reference manager's all the same."""
    people = fields.get("author")
    has_people = isinstance(people, list) and all(isinstance(person, dict) for person in people)
    return has_people or ("DOI" in fields and "type" in fields)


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
        "abstract": without_markup(work.get("abstract")),
        "authors": list(filter(None, map(_name, people))),
        "year": find_year(date),
        "date": date,
        "journal": _text(work.get("container-title") or work.get("container-title-short")),
        "volume": cell(work.get("volume")),
        "issue": cell(work.get("issue")),
        "pages": cell(work.get("page") or work.get("article-number")),
        "doi": work.get("DOI"),
        "pmid": work.get("PMID") or noted_pmid(work.get("note") or ""),
        "identifiers": _identifiers(work),
        "url": work.get("URL"),
        "language": work.get("language"),
        "publication_types": list(filter(None, (work.get("type"), work.get("subtype")))),
        # A paper has no subtitle, but its words count.
        "keywords": list(filter(None, [_text(work.get("subtitle")), *split_terms(_text(work.get("keyword")))])),
        "topics": work.get("subject"),
        "references": [f"doi:{doi}" for doi in cited if doi],
        "funding": funding_text((it.get("name"), award) for it in funders for award in it.get("award") or [""]),
        "notices": _notices(work),
    }
    return paper_of(fields)


def _text(given: list[str] | str | None) -> str:
    return without_markup(next(iter(given), "") if isinstance(given, list) else given)


def _name(person: Mapping[str, str]) -> str:
    family = " ".join(filter(None, map(person.get, (*_PARTICLES, "family"))))
    return full_name(family, person.get("given")) or person.get("name") or person.get("literal") or ""


def _date(given: Mapping[str, Any] | str | int | None) -> str:
    if not isinstance(given, Mapping):
        return find_date(str(given or ""))
    parts = (given.get("date-parts") or [[]])[0]
    return find_date("-".join(map(str, parts))) or find_date(str(given.get("raw") or given.get("literal") or ""))


def _identifiers(work: Mapping[str, Any]) -> dict[str, str]:
    identifiers = {"pmcid": work.get("PMCID")}
    if ris_type([work.get("type") or ""]) == "BOOK":
        isbn = work.get("ISBN")
        identifiers["isbn"] = "; ".join(isbn) if isinstance(isbn, list) else isbn
        identifiers["edition"] = work.get("edition") or work.get("edition-number")
    return {scheme: str(value) for scheme, value in identifiers.items() if value}


def _notices(work: Mapping[str, Any]) -> list[dict[str, str]]:
    """`updated-by` lists the notices about this work, and `update-to` the works that it is a notice about."""
    updates = [(update, work) for update in work.get("updated-by") or ()]
    updates += [(update, update) for update in work.get("update-to") or ()]
    notices: list[dict[str, str]] = []
    for update, affected in updates:
        if kind := _NOTICE_KINDS.get(update.get("type")):
            found = notice_about(kind, {"doi": affected.get("DOI")}, _date(update.get("updated")))
            notices += (one | {"reason": REINSTATEMENT} if update["type"] == "reinstatement" else one for one in found)
    return notices
