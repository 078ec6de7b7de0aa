"""Europe PMC search results."""

from collections.abc import Mapping
from typing import Any

from streamproc.cells.dates import find_year
from streamproc.cells.lists import full_name, split_terms
from streamproc.events.paper import Paper
from streamproc.formats.records import error_reply, notice_about, paper_of
from streamproc.formats.values import funding_text, without_markup

REPLY_KEYS = frozenset(("resultList", "errCode"))
RECORD_KEYS = frozenset(("authorString", "pubYear"))

_NOTICE_KINDS = {"retraction": "retraction", "expression of concern": "concern", "erratum": "correction"}


def records_in(reply: Mapping[str, Any]) -> list[Any]:
    if "errCode" in reply:
        raise error_reply("Europe PMC", reply.get("errMsg") or reply["errCode"])
    return list(reply["resultList"]["result"])


def to_paper(result: Mapping[str, Any]) -> Paper:
    issue = result.get("journalInfo") or {}
    own_id = f"{result['source']}/{result['id']}" if result.get("source") and result.get("id") else ""
    identifiers = {"europepmc": own_id, "pmcid": result.get("pmcid")}
    authors = list(filter(None, map(_name, _listed(result, "authorList", "author"))))
    grants = _listed(result, "grantsList", "grant")
    fields: dict[str, Any] = {
        "title": without_markup(result.get("title")),
        "abstract": without_markup(result.get("abstractText")),
        "authors": authors or split_terms((result.get("authorString") or "").rstrip(".")),
        "year": find_year(str(result.get("pubYear"))),
        "date": result.get("firstPublicationDate"),
        "journal": (issue.get("journal") or {}).get("title") or result.get("journalTitle"),
        "volume": issue.get("volume") or result.get("journalVolume"),
        "issue": issue.get("issue") or result.get("issue"),
        "pages": result.get("pageInfo"),
        "doi": result.get("doi"),
        "pmid": result.get("pmid"),
        "identifiers": {scheme: value for scheme, value in identifiers.items() if value},
        "language": result.get("language"),
        "publication_types": _listed(result, "pubTypeList", "pubType") or split_terms(result.get("pubType") or ""),
        "keywords": list(filter(None, map(without_markup, _listed(result, "keywordList", "keyword")))),
        "topics": [heading["descriptorName"] for heading in _listed(result, "meshHeadingList", "meshHeading")],
        "funding": funding_text((grant.get("agency"), grant.get("grantId")) for grant in grants),
    }
    fields["notices"] = _notices(result)
    if own_id and not fields["doi"] and not fields["pmid"]:
        fields["id"] = f"europepmc:{own_id}"
    return paper_of(fields)


def _listed(result: Mapping[str, Any], outer: str, inner: str) -> list[Any]:
    return list((result.get(outer) or {}).get(inner) or ())


def _name(author: Mapping[str, str]) -> str | None:
    name = full_name(author.get("lastName"), author.get("firstName") or author.get("initials"))
    return name or author.get("fullName") or author.get("collectiveName")


def _notices(result: Mapping[str, Any]) -> list[dict[str, str]]:
    """A link such as "Retraction in" is about this paper. "Retraction of" and "Erratum for" are about another."""
    notices = []
    for link in _listed(result, "commentCorrectionList", "commentCorrection"):
        what, _, direction = (link.get("type") or "").lower().rpartition(" ")
        if what in _NOTICE_KINDS:
            other = {"pmid": link.get("id")} if link.get("source") == "MED" else {}
            notices += notice_about(_NOTICE_KINDS[what], result if direction == "in" else other)
    return notices
