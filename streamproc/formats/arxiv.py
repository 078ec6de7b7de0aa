"""arXiv's Atom entries and OAI-PMH records."""

import re
from collections.abc import Iterable

from streamproc.cells.dates import find_date, find_year
from streamproc.cells.lists import full_name
from streamproc.events.paper import Paper, find_doi
from streamproc.formats.elements import Element, element_reading, text_of
from streamproc.formats.latex import without_latex
from streamproc.formats.records import Item, error_reply, paper_of

NAME = "arXiv XML"
ROOTS = ("feed", "OAI-PMH")
TAGS = ("{*}entry", "{*}record", "{*}error")

_ARXIV_ID = re.compile(r"(?:.*arxiv\.org/abs/)?([a-zA-Z.-]+/\d{7}|\d{4}\.\d{4,5})(?:v\d+)?")


def items_in(element: Element) -> Iterable[Item]:
    if str(element.tag).endswith("error"):
        if element.get("code") != "noRecordsMatch":
            raise error_reply("arXiv", text_of(element) or element.get("code"))
        return []
    if "/api/errors" in _text(element, "id"):
        raise error_reply("arXiv", _text(element, "summary"))
    if element.find("{*}header[@status='deleted']") is not None:
        return []
    return [element_reading(to_paper, element)]


def to_paper(element: Element) -> Paper:
    """An Atom `entry`, or an OAI `record` in the `arXiv` or `arXivRaw` format."""
    found = _ARXIV_ID.fullmatch(_text(element, "id"))
    date = find_date(_text(element, "published") or _text(element, "created") or _text(element, "date"))
    date = _no_later_than_id(date, found[1]) if found else date
    published = find_doi(_text(element, "doi"))
    terms = [category.get("term") for category in element.iterdescendants("{*}category")]
    fields = {
        "title": _text(element, "title"),
        "abstract": _text(element, "summary") or _text(element, "abstract"),
        "authors": _authors(element),
        "year": find_year(date),
        "date": date,
        "topics": list(filter(None, terms)) or _text(element, "categories").split(),
    }
    if not found:
        return paper_of(fields)
    # The DOI that arXiv gives is the journal version's: a related paper, not this one.
    identifiers = {"arxiv": found[1], **({"published_doi": published} if published else {})}
    own = {"doi": f"10.48550/arxiv.{found[1]}", "url": f"https://arxiv.org/abs/{found[1]}", "identifiers": identifiers}
    return paper_of({**fields, **own, "journal": "arXiv", "publication_types": ["Preprint"]})


def _no_later_than_id(date: str, arxiv_id: str) -> str:
    """OAI-PMH gives the latest version's date as `created`. The id starts with the year and month of the first."""
    digits = arxiv_id.rpartition("/")[2]
    month = f"{'19' if digits >= '91' else '20'}{digits[:2]}-{digits[2:4]}"
    return month if date[:7] > month and "01" <= digits[2:4] <= "12" else date


def _text(element: Element, name: str) -> str:
    return text_of(next(element.iterdescendants(f"{{*}}{name}"), None))


def _authors(element: Element) -> list[str]:
    names = [
        _text(author, "name") or full_name(_text(author, "keyname"), _text(author, "forenames"))
        for author in element.iterdescendants("{*}author")
    ]
    return list(filter(None, names or re.split(r",? and |, ", without_latex(_text(element, "authors")))))
