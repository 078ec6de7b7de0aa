"""Identifiers, pages and marked-up text, from the many ways in which exports write them."""

import html
import re
from collections.abc import Iterable
from typing import Any

from streamproc.cells.lists import split_names, split_terms
from streamproc.cells.values import whole_number
from streamproc.events.paper import find_doi

_TERMS = frozenset(("keywords", "topics", "publication_types", "pico", "references", "cited_by"))
_PMID = re.compile(r"(?:pmid|pubmed|medline|ncbi\.nlm\.nih\.gov(?:/pubmed)?)[:/ ]{1,3}(\d{1,9})\b", re.IGNORECASE)
_NOTED_PMID = re.compile(r"^PMID:? ?(\d{1,9})(?: PMCID.*)?$", re.MULTILINE)
_INLINE_TAG = re.compile(r"</?(?:\w+:)?(?:i|b|u|em|strong|su[bp]|inf|scp?|italic|bold|span|a)(?:\s[^<>]*)?>", re.I)
_OTHER_TAG = re.compile(r"</?(?:[a-z]\w*:[\w-]+|p|br|h\d|div|sec|title|[uo]l|li|abstract)(?:\s[^<>]*)?/?>", re.I)
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,5}|#x[0-9a-fA-F]{2,4});")
_HEADING = re.compile(r"\s*<((?:\w+:)?title|h\d)[^<>]{0,80}>\s*(?:Abstract|Summary)\s*</\1>", re.IGNORECASE)


def find_pmid(text: str) -> str:
    """A PubMed id that stands alone, or is named as one. Some tools write 0 for none."""
    digits = whole_number(text)
    return digits.lstrip("0") if 0 < len(digits) < 10 else named_pmid(text)


def named_pmid(text: str) -> str:
    """A PubMed id that `text` names as one, as in "PMID: 123" or a link to PubMed."""
    found = _PMID.search(text)
    return found[1] if found else ""


def noted_pmid(notes: str) -> str:
    """A PubMed id on a line of its own, as Zotero keeps it. One within a sentence may be another paper's."""
    found = _NOTED_PMID.search(notes) if "PMID" in notes else None
    return found[1] if found else ""


def cited_doi(text: str) -> str:
    """The DOI in a sentence or link, without the punctuation or query that follows it."""
    return find_doi(text).partition("&")[0].partition("?")[0].rstrip(".,;]")


def page_range(first: str | None, last: str | None) -> str:
    return f"{first}-{last}" if first and last and first != last and "-" not in first else first or last or ""


def funding_text(grants: Iterable[tuple[str | None, str | None]]) -> str:
    """Pairs of funder and grant number, as one line."""
    return "; ".join(filter(None, dict.fromkeys(" ".join(filter(None, grant)) for grant in grants)))


def split_cells(fields: dict[str, Any]) -> None:
    """Part the items of those fields of a record that hold a list in each cell."""
    if "authors" in fields:
        fields["authors"] = split_names(fields["authors"][0])
    if "cited_by" in fields and fields["cited_by"][0].isdigit():  # Scopus gives a count
        del fields["cited_by"]
    for name in _TERMS.intersection(fields):
        cells = fields[name]
        fields[name] = split_terms(cells[0]) if len(cells) == 1 else [it for cell in cells for it in split_terms(cell)]


def main_heading(text: str) -> str:
    """A subject heading such as "*Tea/adverse effects" without its star and subheadings."""
    return text.partition("/")[0].strip().lstrip("*")


def one_line(text: str) -> str:
    return " ".join(text.split())


def has_markup(text: str) -> bool:
    if "&" in text and _ENTITY.search(text, text.find("&")):
        return True
    if "<" not in text or ">" not in text:
        return False
    start, end = text.find("<"), text.rfind(">") + 1
    return bool(_INLINE_TAG.search(text, start, end) or _OTHER_TAG.search(text, start, end))


def without_markup(text: str | None) -> str:
    """Text that came as HTML or JATS, escaped or not. Only known tags go, so "p <0.05 and n> 9" stays whole."""
    text = text or ""
    if "&" in text:
        text = html.unescape(html.unescape(text))
    if "<" in text:
        if heading := _HEADING.match(text):
            text = text[heading.end() :]
        text = _OTHER_TAG.sub(" ", _INLINE_TAG.sub("", text))
    return one_line(text)
