"""From the fields of a table's row or a tagged record, all of them text, to a paper and its decisions."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote

from streamproc.cells.dates import find_date, find_year
from streamproc.events.paper import find_doi
from streamproc.events.registers import registration_number
from streamproc.events.wire import InvalidEventError
from streamproc.formats import values
from streamproc.formats.field_names import Fields
from streamproc.formats.records import Reading, Unreadable, excerpt, notice_about, paper_of
from streamproc.formats.reference_types import ARTICLE, publication_type, ris_type
from streamproc.formats.source_line import source_fields
from streamproc.formats.votes import reading

_ID_MARK = re.compile(r"streamproc-id:([\w%.:/~-]+)")
_ACCESSION = re.compile(
    r"(?P<wos>WOS:\w+)|(?P<pmcid>PMC\d+)|(?P<scopus>2-s2\.0-\d+)|(?P<central>CN-\d+)|(?P<embase>L\d{7,})"
    r"|https://openalex\.org/(?P<openalex>W\d+)"
)
_REFERENCE = re.compile(r"(?!http)[a-z]+:\S+|W?\d{5,}")
_REGISTER_LINK = re.compile(r"(?:clinicaltrials\.gov/(?:ct2/)?(?:show|study)/|TrialID=)([\w/-]+)", re.IGNORECASE)


def id_mark(paper_id: str) -> str:
    """The id as a word for a record's notes, which other tools keep when they renumber the record."""
    return f"streamproc-id:{quote(paper_id, safe=':/')}"


def reading_of(
    fields: Fields, line: int, raw: Mapping[str, Any], size: int, exact: Mapping[str, Any] | None = None
) -> Reading | Unreadable:
    """`size` is that of the record's text. `exact` holds fields that need no interpreting, and any `votes`."""
    notes = "\n".join(fields.pop("notes")) if "notes" in fields else ""
    _interpret(fields, notes)
    if exact:
        fields.update(exact)
    try:
        return reading(paper_of(fields), line, raw, size * 2, exact if exact and "votes" in exact else raw, notes)
    except InvalidEventError as error:
        return Unreadable(line, str(error), excerpt({name: text for name, text in raw.items() if text}))


def _interpret(fields: Fields, notes: str) -> None:
    """Make them the fields of a paper. Those that a paper lacks may stay, since it ignores them."""
    if "source" in fields or "citation" in fields:
        _read_source_line(fields)
    _read_identifiers(fields, notes)
    if "accession" in fields:
        notes = "\n".join([*fields["accession"], notes])
    if marked := "streamproc-id:" in notes and _ID_MARK.search(notes):
        fields["id"] = unquote(marked[1])
    _read_text(fields, is_ours=bool(marked))
    _read_date(fields)
    if "pages" not in fields:
        fields["pages"] = values.page_range(fields.get("first_page"), fields.get("last_page"))
    if "type" in fields or "isbn" in fields or "edition" in fields:
        _read_kind(fields)
    if "references" in fields:
        fields["references"] = list(filter(None, map(_reference, fields["references"])))
    if "retracted" in fields and fields["retracted"].lower() in ("true", "1", "yes"):
        fields["notices"] = notice_about("retraction", fields)


def _read_source_line(fields: Fields) -> None:
    """It fills the fields that the record does not give on their own."""
    found = source_fields(fields.get("source") or fields["citation"])
    if "source" in fields:
        found.setdefault("journal", fields["source"])
    else:
        found.pop("journal", None)
    if "first_page" in fields:
        found.pop("pages", None)
    if "year" in fields and "date" in found and find_year(found["date"]) != find_year(fields["year"]):
        del found["date"]
    for name, text in found.items():
        fields.setdefault(name, text)


def _read_text(fields: Fields, is_ours: bool) -> None:
    if "abstract" in fields:
        parts = fields["abstract"]
        fields["abstract"] = parts[0] if len(parts) == 1 else " ".join(filter(_is_not_copyright, dict.fromkeys(parts)))
    if "funding" in fields:
        fields["funding"] = " ".join(fields["funding"])
    if "other_title" in fields and fields.setdefault("title", fields["other_title"]) != fields["other_title"]:
        fields.setdefault("identifiers", {})["other_title"] = fields["other_title"]
    if not is_ours:  # our own exports come back as they went
        for name in ("title", "abstract"):
            if name in fields and values.has_markup(fields[name]):
                fields[name] = values.without_markup(fields[name])


def _is_not_copyright(text: str) -> bool:
    """EBSCO adds its terms of use as a second abstract."""
    return not (text.startswith("Copyright of ") and " is the property of " in text)


def _read_date(fields: Fields) -> None:
    year_text = fields.get("year", "")
    year = fields["year"] = find_year(year_text)
    if "date" in fields:
        date = fields["date"] = find_date(fields["date"], year)
        fields["year"] = year or find_year(date)
    elif (month := fields.get("month", "")) or len(year_text) > 4:
        date = find_date(f"{year}-{month}" if month.isdigit() else month or year_text, year)
        fields["date"] = date if "-" in date else ""


def _read_kind(fields: Fields) -> None:
    """Only a whole book is known by its ISBN and edition. Formats use the same tags for an article's ISSN."""
    types = fields.get("publication_types", ())
    if (kind := publication_type(fields.get("type", ""))) and ris_type(types) == ARTICLE:
        types = fields["publication_types"] = [kind, *types]
    if types and ris_type(types) == "BOOK":
        if "title" not in fields and "journal" in fields:
            fields["title"] = fields.pop("journal")
        if "title" in fields:
            details = {name: fields[name] for name in ("isbn", "edition") if name in fields}
            fields.setdefault("identifiers", {}).update(details)


def _read_identifiers(fields: Fields, notes: str) -> None:
    links = fields.get("links", ())
    if "url" in fields:
        links = [fields["url"], *links]
    if "doi" not in fields or "10." not in fields["doi"]:
        fields["doi"] = _linked_doi(links) if links else ""
    pmid = values.find_pmid(fields["pmid"]) if "pmid" in fields else ""
    fields["pmid"] = pmid or _pmid_elsewhere(fields, links, notes)
    identifiers = {}
    for number in (*fields.get("accession", ()), fields.get("id", "")):
        if not number.isdigit() and (found := _ACCESSION.fullmatch(number)) and found.lastgroup:
            identifiers[found.lastgroup] = found[found.lastgroup]
    if not fields["pmid"] and (registration := _registration(fields, links)):
        identifiers[registration[0]] = registration[1]
    if identifiers:
        fields["identifiers"] = identifiers


def _linked_doi(links: Sequence[str]) -> str:
    """Only a link to the resolver counts: a publisher's link runs on after the DOI."""
    return next((values.cited_doi(link) for link in links if link.startswith("10.") or "doi.org/10." in link), "")


def _pmid_elsewhere(fields: Fields, links: Sequence[str], notes: str) -> str:
    """A bare accession number is a PubMed id only in a record that came from PubMed or MEDLINE."""
    accessions = fields.get("accession", ())
    database = " ".join(fields.get("database", ())).lower()
    if ("nlm" in database or "pubmed" in database or "medline" in database) and "embase" not in database:
        for number in (*accessions, fields.get("id", "")) if "ovid medline" in database else accessions:
            if number.isdigit():
                return values.find_pmid(number)
    named = " ".join([*accessions, *(link for link in links if "ncbi.nlm" in link)])
    return values.noted_pmid(notes) or values.named_pmid(named)


def _registration(fields: Fields, links: Sequence[str]) -> tuple[str, str] | None:
    """CENTRAL and reference managers give a registration's number as its author or accession, or link to it."""
    authors = fields.get("authors", ())
    if len(authors) == 1 and (found := registration_number(authors[0].strip(", "))):
        return found
    if "volume" in fields or find_doi(fields["doi"]):  # an article, whose links may be to the trial that it reports
        return None
    linked = _REGISTER_LINK.findall(" ".join([fields.get("journal", ""), *links]))
    return next(filter(None, map(registration_number, [*fields.get("accession", ()), *linked])), None)


def _reference(text: str) -> str:
    if text.startswith("https://openalex.org/"):
        return f"openalex:{text.rpartition('/')[2]}"
    if _REFERENCE.fullmatch(text):
        return text
    return f"doi:{doi}" if (doi := values.cited_doi(text)) else ""
