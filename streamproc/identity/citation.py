"""The parts of a record that say which paper it is."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import cached_property

from streamproc.events.paper import Paper
from streamproc.identity.identifiers import other_ids, plain_doi, plain_pmid, registry_numbers
from streamproc.identity.places import first_number
from streamproc.identity.spelling import words
from streamproc.identity.title_notes import in_each_language
from streamproc.identity.titles import title_words

_MAX_AUTHORS = 8
_OPENING_CHARACTERS = 240
_SUFFIXES = frozenset({"Jr", "Jr.", "Sr", "Sr.", "2nd", "3rd", "4th"})
_EDITION = re.compile(r"\b(\w+) ed(?:ition|n|\.)(?!\w)")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_BOOK_TYPES = frozenset({"book", "edited book", "edited-book", "whole book", "monograph", "book, whole"})
_NOBODY = frozenset({"anonymous", "anon", "unknown", "al", "others", "listed", "na", "none"})
_ERRATUM_START = re.compile(
    r"""\W*(?:errat(?:um|a) | corrigend | (?:author\ |publisher\ )?correction(?:\ to\b|\s*:)
             | retraction(?:\ note|\ notice|\ of|:) | expression\ of\ concern)""",
    re.I | re.X,
)
_ERRATUM_NOTE = re.compile(
    r"""
    [:(-](?: \s*(?i:erratum|corrigendum|correction)\W*$
           | (?i:vol\.?\ \d+,\ (?:pg|art))  # Web of Science cites the paper that is corrected: "(vol 85, pg 553, 2010)"
           | (?<=\()\d{4}\)\ \d+\ \(\d      # and so does Embase: "(Lancet (2009) 360 (542-544))"
    )""",
    re.X,
)
_ERRATUM_TYPE = re.compile(r"erratum|^correction|retraction|expression of concern", re.I | re.M)
_PREPRINT_DOI = re.compile(r"10\.(?:1101/\d|48550/|21203/|20944/|2139/ssrn|3123[45]/|31219/|26434/|64898/|2196/prep)")
_PREPRINT_VENUE = re.compile(r"rxiv|preprint|research square|\bssrn\b|posted-content")
_MEETING_TYPE = re.compile(r"(?:conference|meeting)[ -]abstract", re.I)


class PublicationKind(Enum):
    ARTICLE = auto()
    PREPRINT = auto()
    MEETING_ABSTRACT = auto()
    ERRATUM = auto()
    REGISTRATION = auto()


class Citation:
    """What matching needs of a paper, and no more: small enough to keep many, and mostly parsed only when asked."""

    def __init__(self, paper: Paper) -> None:
        self.id = paper.id
        self.doi = plain_doi(paper.doi or (paper.id[4:] if paper.id.startswith("doi:") else ""))
        self.pmid = plain_pmid(paper.pmid or (paper.id[5:] if paper.id.startswith("pmid:") else ""))
        self.identifiers = paper.identifiers
        self.title = paper.title
        self.opening = paper.abstract[:_OPENING_CHARACTERS]
        self.authors = paper.authors[:_MAX_AUTHORS]
        self.first_surname = surname(self.authors[0]) if self.authors else ""
        self.year = paper.year
        self.journal = paper.journal
        self.volume = paper.volume
        self.issue = paper.issue
        self.pages = paper.pages
        self.publication_types = paper.publication_types
        self.url = paper.url

    def verbatim(self) -> str:
        """Equal for a record and its exact repeat."""
        where = f"{self.year}\n{self.journal}\n{self.volume}\n{self.issue}\n{self.pages}\n{self.doi}\n{self.pmid}"
        return "\n".join((self.id, self.title, self.opening, where, *self.authors, *sorted(self.identifiers.values())))

    @property
    def has_text(self) -> bool:
        return bool(self.title_words or self.opening_words)

    @property
    def given_id(self) -> str:
        """The id, unless it only repeats a DOI or PubMed id."""
        return "" if self.id.startswith(("doi:", "pmid:")) else self.id

    @cached_property
    def title_words(self) -> list[str]:
        return title_words(self.title)

    @cached_property
    def other_titles(self) -> list[list[str]]:
        """The words of its title in each language, or of a trial's second title."""
        return other_titles(self.title, self.identifiers)

    @cached_property
    def other_ids(self) -> dict[str, str]:
        return other_ids(self.id, self.identifiers)

    @cached_property
    def registry_numbers(self) -> frozenset[tuple[str, str]]:
        """CENTRAL gives a registration's number as its author."""
        return registry_numbers(self.other_ids, (self.id, *self.authors[:1]), self.url)

    @property
    def is_published(self) -> bool:
        return bool(self.pmid or self.volume or self.pages)

    @property
    def is_registration(self) -> bool:
        """An article may give the number of the trial that it reports."""
        return not self.is_published and bool(self.registry_numbers)

    @property
    def is_book(self) -> bool:
        typed = any(kind.lower() in _BOOK_TYPES for kind in self.publication_types)
        return typed or bool(self.identifiers.get("isbn") and not self.journal)

    @cached_property
    def edition(self) -> str:
        found = _EDITION.search(self.title[:1000].lower()) if " ed" in self.title.lower() else None
        given = (self.identifiers.get("edition") or (found[1] if found else "")).lower()
        spelt = (str(number) for number, word in enumerate(_ORDINALS, start=1) if given.startswith(word))
        return first_number(given) or next(spelt, "")

    @cached_property
    def opening_words(self) -> list[str]:
        return words(self.opening)

    @cached_property
    def surnames(self) -> list[str]:
        return [name for author in self.authors if (name := surname(author))]

    @cached_property
    def version(self) -> PublicationKind:
        types = "\n".join(self.publication_types)
        if _ERRATUM_START.match(self.title) or _ERRATUM_NOTE.search(self.title) or _ERRATUM_TYPE.search(types):
            return PublicationKind.ERRATUM
        if self.is_registration:
            return PublicationKind.REGISTRATION
        if _PREPRINT_DOI.match(self.doi) or _PREPRINT_VENUE.search(f"{self.journal}\n{types}".lower()):
            return PublicationKind.PREPRINT
        return PublicationKind.MEETING_ABSTRACT if _MEETING_TYPE.search(types) else PublicationKind.ARTICLE


def other_titles(title: str, identifiers: Mapping[str, str]) -> list[list[str]]:
    titles = in_each_language(title)
    if "other_title" in identifiers:
        titles += (identifiers["other_title"],)
    return list(filter(None, map(title_words, titles))) if titles else []


def surname(author: str) -> str:
    """The last word of the family name, from "de Joode, E. A.", "de Joode EA" or "Elsbeth de Joode"."""
    family, comma, _ = author.partition(",")
    if " " in family:
        parts = family.split()
        while len(parts) > 1 and (parts[-1] in _SUFFIXES or _are_initials(parts[-1], dotted_only=bool(comma))):
            parts.pop()
        family = " ".join(parts)
    name = words(family)
    return name[-1] if name and name[-1] not in _NOBODY else ""


def _are_initials(part: str, *, dotted_only: bool) -> bool:
    """Before a comma, "LEE" in "VAN LEE, A" is a name."""
    return part.isupper() and len(part.replace(".", "").replace("-", "")) <= 3 and (not dotted_only or "." in part)
