"""From the named pieces of text that tables and tagged formats hold to a paper and its decisions."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from streamproc.cells.dates import find_date, find_year
from streamproc.events.paper import find_doi
from streamproc.events.wire import InvalidEventError
from streamproc.formats import values
from streamproc.formats.records import Reading, Unreadable, excerpt, notice_about, paper_of, reading
from streamproc.formats.votes import votes_in

Pieces = dict[str, list[str]]
"""Texts by tag, column or field. None is empty."""

_VERBATIM = frozenset(("id", "title", "journal", "volume", "issue", "url", "language"))
_LISTS = frozenset(("authors", "keywords", "topics", "publication_types", "pico", "cited_by"))
_GATHERED = frozenset(("keywords", "topics", "publication_types", "funding", "notes", "accession", "links", "database"))
_ID_MARK = re.compile(r"streamproc-id:([\w%.:/~-]+)")
_ACCESSION = re.compile(
    r"(?P<wos>WOS:\w+)|(?P<pmcid>PMC\d+)|(?P<scopus>2-s2\.0-\d+)|(?P<central>CN-\d+)|(?P<embase>L\d{7,})"
    r"|https://openalex\.org/(?P<openalex>W\d+)"
)
_REFERENCE = re.compile(r"(?!http)[a-z]+:\S+|W?\d{5,}")


class Vocabulary:
    """What one format calls each field, best name first: `Vocabulary(title="TI T1")`.

    Beside a paper's own fields there are `first_page`, `last_page`, `month`, `notes`, `retracted`, `links` (which may
    hold the DOI), `accession` (databases' own numbers) and `database`.
    """

    def __init__(self, **names: str) -> None:
        self.places = {name: (field, rank) for field, given in names.items() for rank, name in enumerate(given.split())}

    def translate(self, record: Pieces) -> Pieces:
        pieces: Pieces = {}
        ranks: dict[str, int] = {}
        for name, texts in record.items():
            if not texts or name not in self.places:
                continue
            field, rank = self.places[name]
            if field not in pieces or (field not in _GATHERED and rank < ranks[field]):
                pieces[field], ranks[field] = texts, rank
            elif field in _GATHERED:
                pieces[field] = pieces[field] + texts
        return pieces


def id_mark(paper_id: str) -> str:
    """The id as a word for a record's notes, which other tools keep when they renumber the record."""
    return f"streamproc-id:{quote(paper_id, safe=':/')}"


def reading_of(
    pieces: Pieces, line: int, raw: Mapping[str, Any], exact: dict[str, Any] | None = None
) -> Reading | Unreadable:
    """`exact` holds fields of the paper that need no interpreting, and any `votes`."""
    notes = "\n".join(pieces.get("notes", ()))
    try:
        paper = paper_of(_fields(pieces, notes) | (exact or {}))
        size = sum(map(len, map("".join, pieces.values()))) * 2 + (len(str(exact)) if exact else 0)
        return reading(paper, line, raw, partial(votes_in, exact if exact and "votes" in exact else raw, notes), size)
    except InvalidEventError as error:
        return Unreadable(line, str(error), excerpt({name: text for name, text in raw.items() if text}))


def _fields(pieces: Pieces, notes: str) -> dict[str, Any]:
    first: dict[str, str] = {}
    fields: dict[str, Any] = {}
    for field, texts in pieces.items():
        if field in _LISTS:
            fields[field] = texts
        elif texts:
            (fields if field in _VERBATIM else first)[field] = texts[0]
    accessions = pieces.get("accession", ())
    own_id = fields.get("id", "")
    if marked := _ID_MARK.search("\n".join([*accessions, notes])):
        fields["id"] = unquote(marked[1])
    fields["abstract"] = " ".join(text for text in pieces.get("abstract", ()) if not _is_copyright(text))
    fields["funding"] = " ".join(pieces.get("funding", ()))
    fields["year"], fields["date"] = _when(first.get("year", ""), first.get("date", ""), first.get("month", ""))
    fields["pages"] = first.get("pages") or values.page_range(first.get("first_page"), first.get("last_page"))
    links = [*pieces.get("url", ()), *pieces.get("links", ())]
    fields["doi"] = find_doi(" ".join(pieces.get("doi", ()))) or _linked_doi(links)
    fields["pmid"] = values.find_pmid(first["pmid"]) if "pmid" in first else _pmid_elsewhere(pieces, links)
    fields["identifiers"] = {
        found.lastgroup: found[found.lastgroup]
        for found in map(_ACCESSION.fullmatch, [*accessions, own_id])
        if found and found.lastgroup
    }
    if "references" in pieces:
        fields["references"] = list(filter(None, map(_reference, pieces["references"])))
    if first.get("retracted", "").lower() in ("true", "1", "yes"):
        fields["notices"] = notice_about("retraction", fields)
    return fields


def _is_copyright(text: str) -> bool:
    """EBSCO adds its terms of use as a second abstract."""
    return text.startswith("Copyright of ") and " is the property of " in text


def _when(year_text: str, date_text: str, month: str) -> tuple[int | None, str]:
    year = find_year(year_text)
    if date_text:
        date = find_date(date_text, year)
        return year or find_year(date), date
    if not month and len(year_text) <= 4:
        return year, ""
    date = find_date(f"{year}-{month}" if month.isdigit() else month or year_text, year)
    return year, date if "-" in date else ""


def _linked_doi(links: Sequence[str]) -> str:
    """Only a link to the resolver counts: a publisher's link runs on after the DOI."""
    return next((values.cited_doi(link) for link in links if link.startswith("10.") or "doi.org/10." in link), "")


def _pmid_elsewhere(pieces: Pieces, links: Sequence[str]) -> str:
    """A bare accession number is a PubMed id only in a record that came from PubMed or MEDLINE."""
    accessions = pieces.get("accession", [])
    database = " ".join(pieces.get("database", ())).lower()
    if "embase" not in database and any(name in database for name in ("nlm", "pubmed", "medline")):
        numbers = accessions + (pieces.get("id", []) if "ovid medline" in database else [])
        if number := next((text for text in numbers if text.isdigit()), ""):
            return values.find_pmid(number)
    return values.named_pmid(" ".join([*accessions, *(link for link in links if "ncbi.nlm" in link)]))


def _reference(text: str) -> str:
    if text.startswith("https://openalex.org/"):
        return f"openalex:{text.rpartition('/')[2]}"
    if _REFERENCE.fullmatch(text):
        return text
    return f"doi:{doi}" if (doi := values.cited_doi(text)) else ""
