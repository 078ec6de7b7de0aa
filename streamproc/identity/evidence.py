"""Field by field, whether two records agree (True), clash (False) or do not say (None)."""

import re
from functools import cached_property
from itertools import product
from typing import NamedTuple

from streamproc.identity.citation import Citation
from streamproc.identity.places import Pages, is_supplement, issues_agree, page_readings, surviving_end, volume_number
from streamproc.identity.spelling import words

_JOURNAL_GLOSS = re.compile(r"[(\[=:;/]|[-.]\s*(?=conference|the |official |zeitschrift )| - ", re.I)
_JOURNAL_FILLERS = frozenset({"the", "of", "and", "in", "for", "on", "de", "la", "et", "und", "fur", "der", "d", "l"})
_GROUP = re.compile(r"\b(?:group|investigators|collaborat\w+|committee|consortium|trialists|task force)\b", re.I)
_MAX_JOURNAL_CHARACTERS = 300
_SHORTEST_OTHER_NAME_WORDS = 3
_PAGES_GAINED_IN_PRINT = 1.5
_LONGEST_YEARS_ONLINE_FIRST = 3
_EARLY_PAGE = 12
_LARGE_TEAM = 3
_PAGES_OF_ROUNDING = 2
_LONG_TITLE_WORDS = 7
_SHORTEST_OPENING_WORDS = 15
_SAME_OPENING_RATIO = 85
_SHIFTED_OPENING_RATIO = 95
_SAME_NAME_RATIO = 81


class _Place(NamedTuple):
    volume: str
    issue: str
    pages: Pages | None
    end: str
    """What is left of the last page, where the first is lost."""

    @property
    def is_supplement(self) -> bool:
        return is_supplement(self.issue) or bool(self.pages and self.pages.is_supplement)


class Evidence:
    """The costly comparisons are made only if a rule asks for them."""

    def __init__(self, one: Citation, other: Citation) -> None:
        self._one, self._other = one, other
        here, there = self._places = _places(one, other)
        self._spans = [place.pages for place in (here, there) if place.pages]
        self.volume = agreement(here.volume, there.volume)
        self.year = _years(one.year, other.year)
        """A year apart says nothing: papers appear online before they appear in print."""
        self.pages = _pages(here, there)
        if (_is_online_first(one, here, other, there) or _is_online_first(other, there, one, here)) and self.journal:
            self.year, self.pages = self.year or None, None

    @cached_property
    def authors(self) -> bool | None:
        return _authors(self._one, self._other)

    @cached_property
    def same_team(self) -> bool:
        """Not only the first author agrees, but each one after."""
        names, other_names = self._one.surnames, self._other.surnames
        return len(names) == len(other_names) and all(map(_same_name, names, other_names, strict=True))

    @property
    def same_large_team(self) -> bool:
        return len(self._one.surnames) >= _LARGE_TEAM and self.same_team

    @cached_property
    def journal(self) -> bool | None:
        return _journals(self._one.journal, self._other.journal)

    @cached_property
    def issue(self) -> bool | None:
        return issues_agree(*(place.issue for place in self._places))

    @cached_property
    def abstract(self) -> bool | None:
        return _openings(self._one.opening_words, self._other.opening_words)

    @property
    def whole_range(self) -> bool:
        """Both give the same run of several pages, which two meeting abstracts or letters cannot share."""
        return len(self._spans) == 2 and self._spans[0][:2] == self._spans[1][:2] and not self._spans[0].is_brief

    @property
    def own_page(self) -> bool:
        """The pages agree, and not just in a last digit, or because every article of the journal starts on page 1."""
        return bool(self.pages) and len(self._spans) == 2 and not self._from_page_one

    @property
    def both_brief(self) -> bool:
        return len(self._spans) == 2 and not self.full_length

    @property
    def full_length(self) -> bool:
        """Some pages are given that are those of an article, not of a meeting abstract or a letter."""
        return any(not span.is_brief or span.is_article_number for span in self._spans)

    @property
    def consecutive(self) -> bool:
        """One starts where the other ends, as the parts of a paper do."""
        return len(self._spans) == 2 and 0 <= max(self._spans).first - min(self._spans).last <= 2

    @property
    def supplements(self) -> int:
        """How many of the two are in a supplement."""
        return sum(place.is_supplement for place in self._places)

    @property
    def _from_page_one(self) -> bool:
        return any(span.is_from_one for span in self._spans)

    @property
    def paged_by_issue(self) -> bool:
        """A column has the same early page in every issue of a magazine. Later on, it is the issue that is wrong."""
        return any(1 < span.first <= _EARLY_PAGE for span in self._spans) and self.issue is False

    @property
    def same_place(self) -> bool:
        """Whether both point to one page of one volume."""
        if self.paged_by_issue:
            return False
        return bool(self.pages and (self.volume or (self.volume is None and self.year and self.journal is not False)))

    @property
    def same_issue(self) -> bool:
        return bool(self.volume and self.issue and (self.journal or self.year) and self.year is not False)

    @property
    def same_article(self) -> bool:
        """Whether the place leaves no room for a second paper, so that the titles need not agree."""
        return (
            self.same_place
            and self.issue is not False
            and (self.own_page or (self.same_issue and self.same_team and not self._from_page_one))
        )

    @property
    def other_place(self) -> bool:
        """Whether they were published in different places. Journals have too many names to outweigh a page."""
        if self.same_place:
            return self.year is False and not self.journal
        journal = None if self.volume and (self.issue or self.year) else self.journal
        return False in (self.year, journal, self.volume, self.issue, self.pages)


def agreement(one: str, other: str) -> bool | None:
    return one == other if one and other else None


def _years(one: int | None, other: int | None) -> bool | None:
    return None if not one or not other or abs(one - other) == 1 else one == other


def _places(one: Citation, other: Citation) -> tuple[_Place, _Place]:
    """Of the ways to read damaged pages, the one in which the two agree best."""
    pairs = list(product(_readings(one, other), _readings(other, one)))
    if len(pairs) == 1:
        return pairs[0]
    return max(pairs, key=lambda pair: (pair[0].pages == pair[1].pages, bool(_pages(*pair))))


def _readings(citation: Citation, other: Citation) -> list[_Place]:
    """The volume, issue and pages, allowing for the ways in which exports misplace them."""
    volume, issue, pages = volume_number(citation.volume), citation.issue, citation.pages
    if not volume and issue and (issue, pages) == (other.volume, other.issue):  # each slipped one field to the right
        volume, issue, pages = volume_number(issue), pages, ""
    elif not volume and issue == other.volume != other.issue and other.issue:
        volume, issue = volume_number(issue), ""
    elif volume == str(citation.year):
        volume = ""
    if issue and issue == other.pages != pages:  # an article number
        issue, pages = "", issue
    found = [_Place(volume, issue, reading, "") for reading in page_readings(pages)]
    return found or [_Place(volume, issue, None, surviving_end(pages))]


def _is_online_first(early: Citation, place: _Place, final: Citation, final_place: _Place) -> bool:
    """Before it has an issue, an article has no volume, and its pages count from 1."""
    if place.volume or not final_place.volume or (place.pages and not place.pages.is_from_one):
        return False
    if final_place.is_supplement:
        return False
    own, printed = place.pages, final_place.pages
    counts = sorted((own.length, printed.length)) if own and printed and not printed.is_article_number else []
    if counts and counts[1] > counts[0] * _PAGES_GAINED_IN_PRINT:
        return False
    # A column returns every year under one title, so a long wait for an issue needs more to show for it.
    may_wait = (counts and counts[1] - counts[0] <= 1) or _openings(early.opening_words, final.opening_words)
    longest = _LONGEST_YEARS_ONLINE_FIRST if may_wait and len(early.title_words) >= _LONG_TITLE_WORDS else 1
    return not (early.year and final.year) or 0 <= final.year - early.year <= longest


def _pages(here: _Place, there: _Place) -> bool | None:
    one, other = here.pages, there.pages
    if not one or not other:
        whole, end = one or other, here.end or there.end
        if not whole or not end:
            return True if here.end and here.end == there.end else None
        return str(whole.last).endswith(end) or (None if whole.length == 1 or whole.is_from_one else False)
    if one.is_from_one and other.is_from_one and not (here.volume or there.volume):  # all they give is two lengths
        return abs(one.last - other.last) <= _PAGES_OF_ROUNDING
    if one.first == other.first or (one.last == other.last and not one.is_brief and not other.is_brief):
        return True
    # An online article is cited by its number in one database, and by its length or its printed pages in another.
    for number, span in ((one, other), (other, one)):
        is_numbered = number.letter == "e" or bool(here.volume and there.volume and not number.letter)
        if number.length == 1 and is_numbered and span.is_from_one:
            return None
        if number.is_article_number and not span.is_article_number and not span.is_supplement:
            return None
    return False


def _authors(one: Citation, other: Citation) -> bool | None:
    if one.first_surname and one.first_surname == other.first_surname:
        return True
    names, other_names = one.surnames, other.surnames
    if not names or not other_names:
        return None
    if _same_name(names[0], other_names[0]):
        return True
    if names[0] in words(other.authors[0]) or other_names[0] in words(one.authors[0]):
        return True  # given and family names swapped, or a double name cut short
    shared = min(_count_among(names, other_names), _count_among(other_names, names))  # two authors may share a name
    if shared == len(names) == len(other_names):
        return True
    is_named_otherwise = names[0].isascii() != other_names[0].isascii() or _is_group(one) != _is_group(other)
    return None if is_named_otherwise or 2 * shared > min(len(names), len(other_names)) else False


def _count_among(names: list[str], candidates: list[str]) -> int:
    return sum(any(_same_name(name, candidate) for candidate in candidates) for name in names)


def _is_group(citation: Citation) -> bool:
    return bool(_GROUP.search(citation.authors[0]))


def _same_name(one: str, other: str) -> bool:
    from rapidfuzz import fuzz

    return one == other or fuzz.ratio(one, other) >= _SAME_NAME_RATIO


def _journals(one: str, other: str) -> bool | None:
    if one == other:
        return True if one.strip() else None
    names, other_names = _journal_names(one), _journal_names(other)
    if not names or not other_names:
        return None
    pairs = [(names[0], name) for name in other_names] + [(other_names[0], name) for name in names]
    return any("".join(a) == "".join(b) or _abbreviates(a, b) or _abbreviates(b, a) for a, b in pairs)


def _journal_names(journal: str) -> list[list[str]]:
    """Its name, and then any that follow: "JAMA : the journal of the American Medical Association"."""
    parts = _JOURNAL_GLOSS.split(journal[:_MAX_JOURNAL_CHARACTERS])
    first, *others = ([word for word in words(part) if word not in _JOURNAL_FILLERS] for part in parts)
    whole = [first + others[0]] if others else []  # "Disability and Rehabilitation: Assistive Technology"
    return [first, *whole, *(name for name in others if len(name) >= _SHORTEST_OTHER_NAME_WORDS)] if first else []


def _abbreviates(short: list[str], full: list[str]) -> bool:
    """As "N Engl J Med" and "NEJM" do."""
    if short == ["".join(word[0] for word in full)]:
        return True
    return len(short) == len(full) and all(map(_shortens, short, full, strict=True))


def _shortens(short: str, full: str) -> bool:
    letters = iter(full)
    return short[0] == full[0] and all(letter in letters for letter in short)


def _openings(one: list[str], other: list[str]) -> bool | None:
    from rapidfuzz import fuzz

    if min(len(one), len(other)) < _SHORTEST_OPENING_WORDS:  # such as "No abstract available"
        return None
    text, other_text = " ".join(one), " ".join(other)
    if fuzz.ratio(text, other_text) >= _SAME_OPENING_RATIO:
        return True
    # A copyright line or a heading may stand before one of them.
    shifted = (fuzz.partial_ratio(a[: len(a) // 2], b) for a, b in ((text, other_text), (other_text, text)))
    return None if max(shifted) >= _SHIFTED_OPENING_RATIO else False
