"""DOIs, PubMed ids, databases' own ids, trial registry numbers and ISBNs, in the form in which they are compared."""

import re
from collections.abc import Iterable, Mapping
from html import unescape

from streamproc.events.registers import REGISTERS, registration_number

_DESCRIPTIONS = frozenset({"isbn", "issn", "edition", "other_title"})
"""Schemes whose values describe a record, and are shared by others."""
_WORK_SCHEMES = frozenset({"openalex", "pmcid", "arxiv", "europepmc", "wos", "scopus", "central", "embase"})
"""Schemes that give each work a number of its own, and keep it when the title is revised."""
_WORK_ID = re.compile(
    r"""
      (?:openalex:|https://openalex\.org/|(?=W\d{7}))(?P<openalex>W\d+)
    | (?:pmcid:)?(?P<pmcid>PMC\d{4,}) | arxiv:(?P<arxiv>\S+) | europepmc:(?P<europepmc>\S+)
    | (?P<wos>WOS:\w+) | (?P<scopus>2-s2\.0-\d+) | (?P<central>CN-\d{8})
    """,
    re.X,
)
_REGISTRY_SITE = re.compile(r"clinicaltrials|trialsearch|isrctn\.com|anzctr\.org|drks\.de")
_MAY_BE_REGISTERED = re.compile(r"(?:[a-z]+:)?((?:[A-Za-z]{2}|20\d\d-)[-/A-Za-z]*\d[-/\w]+),? ?")
_UNREGISTERED: frozenset[tuple[str, str]] = frozenset()
_URL_PARTS = re.compile(r"[/=?&#]")
_ISBN = re.compile(r"(?:97[89])?(\d{9})[\dX]")
_SLASHES = re.compile("//+")
_DASHES = str.maketrans("‐‑‒–—−", "------")


def plain_doi(doi: str) -> str:
    """The APA registered many DOIs twice, as 10.1037//0022… and as 10.1037/0022…"""
    if "//" in doi or "&" in doi or not doi.isascii():
        doi = _SLASHES.sub("/", unescape(doi)).translate(_DASHES)
    return doi.lower().rstrip(".,;")


def plain_pmid(pmid: str) -> str:
    return pmid.strip().lstrip("0")


def other_ids(paper_id: str, identifiers: Mapping[str, str]) -> dict[str, str]:
    """A record's ids in other databases, by scheme, wherever it gives them."""
    ids = {scheme: value for scheme, value in identifiers.items() if value and scheme not in _DESCRIPTIONS}
    if (found := _WORK_ID.fullmatch(paper_id)) and found.lastgroup:
        ids.setdefault(found.lastgroup, found[found.lastgroup])
    return ids


def names_a_work(scheme: str) -> bool:
    return scheme in _WORK_SCHEMES


def registry_numbers(ids: Mapping[str, str], names: Iterable[str], url: str) -> frozenset[tuple[str, str]]:
    """Each registry with its number: from the ids, from names that are such a number, or from a link to a registry."""
    texts = [*ids.values(), *(found[1] for found in map(_MAY_BE_REGISTERED.fullmatch, names) if found)]
    if url and _REGISTRY_SITE.search(url):
        texts += _URL_PARTS.split(url[:500])
    if not texts:
        return _UNREGISTERED
    found = {number for text in texts if (number := registration_number(text))}
    return frozenset(found or [(scheme, value.upper()) for scheme, value in ids.items() if scheme in REGISTERS])


def registries_agree(one: frozenset[tuple[str, str]], other: frozenset[tuple[str, str]]) -> bool | None:
    """False if some registry gives the two different numbers, whatever the other registries say."""
    if not one or not other:
        return None
    shared = {registry for registry, _ in one & other}
    if ({registry for registry, _ in one} & {registry for registry, _ in other}) - shared:
        return False
    return True if shared else None


def isbns(text: str) -> set[str]:
    """The nine digits that a book's old and new ISBN share."""
    return set(_ISBN.findall(text.upper().replace("-", "")))
