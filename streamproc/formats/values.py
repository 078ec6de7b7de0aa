"""Names, lists and identifiers, from the many ways in which exports write them."""

import ast
import html
import re
from collections.abc import Iterable
from typing import Any

import orjson

from streamproc.cells.values import whole_number
from streamproc.events.paper import find_doi

_TERMS = frozenset(("keywords", "topics", "publication_types", "pico", "references", "cited_by"))
_PMID = re.compile(r"(?:pmid|pubmed|medline|ncbi\.nlm\.nih\.gov(?:/pubmed)?)[:/ ]{1,3}(\d{1,9})\b", re.IGNORECASE)
_NOTED_PMID = re.compile(r"^PMID:? ?(\d{1,9})(?: PMCID.*)?$", re.MULTILINE)
_INITIALS = re.compile(r"(?:[A-Z]\.?[ -]?){1,4}|Jr\.?|Sr\.?")
_INITIALS_FIRST = re.compile(r"[A-Z]{1,3} [^\W\d_]{2}")
_AND_OTHERS = re.compile(r"[,;]? ?(?:\.\.\.|…|\bet al\.?)$")
_AND = re.compile(r"\sand\s")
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


def full_name(family: str | None, given: str | None) -> str:
    return ", ".join(filter(None, (family, given)))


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


def split_terms(text: str) -> list[str]:
    """The items of a cell that holds a list."""
    if text[:1] == "[" and (items := _list_literal(text)) is not None:
        return items
    for mark in ";|\n；":
        if mark in text:
            return _split(text, mark)
    return _split(text, ",")


def split_names(text: str) -> list[str]:
    """The people in a cell, where a comma may part two of them or one's family and given names."""
    if text[:1] == "[" and (names := _list_literal(text)) is not None:
        return names
    text = _AND_OTHERS.sub("", text) if text.endswith(("...", "…", "et al.", "et al")) else text
    if ";" in text or "|" in text or "；" in text:
        return split_terms(text)
    if len(names := _AND.split(text)) > 1 and all(name.count(",") == 1 for name in names):
        return [name.strip() for name in names]
    return [name for line in text.split("\n") for group in _AND.split(line) for name in _split_at_commas(group)]


def _split_at_commas(text: str) -> list[str]:
    parts = _split(text, ",")
    if len(parts) > 1 and _INITIALS_FIRST.match(text) and not _INITIALS.fullmatch(parts[1]):  # B Avel, D Corm
        return parts
    has_initials = [bool(_INITIALS.fullmatch(part.rpartition(" ")[2])) for part in parts]
    if all(" " in part and not _INITIALS.fullmatch(part) for part in parts) and has_initials != [False, True]:
        return parts
    if len(parts) % 2:
        return [", ".join(parts)] if len(parts) == 3 else parts
    return [full_name(*name) for name in zip(parts[::2], parts[1::2], strict=True)]


def _split(text: str, mark: str) -> list[str]:
    return [*filter(None, map(str.strip, text.split(mark)))]


def _list_literal(text: str) -> list[str] | None:
    """A list as JSON or Python writes it."""
    if not text.startswith(('["', "['", "[]")):
        return None
    for parse in (orjson.loads, ast.literal_eval):
        try:
            items = parse(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
        return [str(item) for item in items]
    return None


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
