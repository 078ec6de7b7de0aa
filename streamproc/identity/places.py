"""Pages, volumes and issues, read through the damage that databases and spreadsheets do to them."""

import re
from typing import NamedTuple

_NUMBER = re.compile(r"\d{1,12}")
_DASH = r"\s*[-‐-―−]+\s*"
_PAGE_RANGE = re.compile(rf"([a-z]?)(\d{{1,12}})([a-z]?)(?:{_DASH}[a-z]{{0,2}}(\d{{1,12}}))?", re.I)
_PLAIN_RANGE = re.compile(r"([0-9]{1,12})(?:-+([0-9]{1,12}))?")
_THOUSANDS = re.compile(r"(?<=\b\d),(?=\d{3}\b)")
_START_LOST = re.compile(rf"[^\d]*[a-z.)]{_DASH}(\d{{1,12}})", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DATES = (
    re.compile(rf"(?P<number>\d\d?)[-. ]+{_MONTH}(?:[-. ]+\d{{2,4}})?", re.I),
    re.compile(rf"{_MONTH}[-. ]+(?P<number>\d\d?)", re.I),
    re.compile(r"(?P<number>\d\d?)[/.](?P<month>\d\d?)[/.]\d{4}"),
    re.compile(r"\d{4}-(?P<month>\d\d)-(?P<number>\d\d)(?:[ T][\d:]+)?"),
)
_SUPPLEMENT = re.compile(r"sup|^s\d|abstr", re.I)
_NOT_A_VOLUME = re.compile(r"\W*(?:sup|pt\b|part\b)|.*(?:epub|ahead of print|in press)", re.I)
_FULL_ARTICLE_PAGES = 3
_LOWEST_ARTICLE_NUMBER = 10_000


class Pages(NamedTuple):
    first: int
    last: int
    letter: str = ""
    """As in S12 and 44A, which are pages of a supplement, or e123, which is online only."""

    @property
    def length(self) -> int:
        return abs(self.last - self.first) + 1

    @property
    def is_brief(self) -> bool:
        return self.length < _FULL_ARTICLE_PAGES

    @property
    def is_from_one(self) -> bool:
        """Every article of an online journal starts on page 1, and so does one that has no issue yet."""
        return self.first == 1 < self.last

    @property
    def is_article_number(self) -> bool:
        return self.first == self.last >= _LOWEST_ARTICLE_NUMBER

    @property
    def is_supplement(self) -> bool:
        return self.letter not in ("", "e")


def first_number(text: str) -> str:
    """The first number in a volume, issue or page range, without leading zeros."""
    if text.isascii() and text.isdigit():
        return text[:12].lstrip("0")
    found = _NUMBER.search(text)
    return found[0].lstrip("0") if found else ""


def volume_number(volume: str) -> str:
    return first_number(volume) if volume.isdigit() or not _NOT_A_VOLUME.match(volume) else ""


def page_readings(text: str) -> list[Pages]:
    """What the pages may be: none if they are not given, and two if a spreadsheet has made a date of them."""
    if plain := _PLAIN_RANGE.fullmatch(text):
        return [_pages(plain[1], plain[2] or plain[1])]
    text = text.strip()
    if numbers := _numbers_of_date(text):
        return [_pages(*map(str, order)) for order in (sorted(numbers), sorted(numbers, reverse=True))]
    if _START_LOST.fullmatch(text):
        return []
    found = _PAGE_RANGE.search(_THOUSANDS.sub("", text) if "," in text else text)
    return [_pages(found[2], found[4] or found[2], (found[1] or found[3]).lower())] if found else []


def first_page(text: str) -> str:
    if plain := _PLAIN_RANGE.fullmatch(text):
        return plain[1].lstrip("0")
    readings = page_readings(text) if text else []
    return str(readings[0].first) if readings else ""


def surviving_end(text: str) -> str:
    """The last digits of a range whose start was overwritten: "t-6" was "(Pt 1):123-6", and "Suppl-89" "S84-89"."""
    found = _START_LOST.fullmatch(text.strip())
    return found[1] if found and not _numbers_of_date(text.strip()) else ""


def issues_agree(one: str, other: str) -> bool | None:
    """A double issue agrees with either half. A supplement is not the issue whose number it bears."""
    if one.isdigit() and other.isdigit():
        return first_number(one) == first_number(other)
    numbers, other_numbers = _issue_numbers(one), _issue_numbers(other)
    if not numbers or not other_numbers:
        return None
    if numbers[0] != other_numbers[0] and not ({*numbers} <= {*other_numbers} or {*other_numbers} <= {*numbers}):
        return False
    return True if is_supplement(one) == is_supplement(other) else None


def is_supplement(issue: str) -> bool:
    return bool(_SUPPLEMENT.search(issue))


def _issue_numbers(issue: str) -> list[int]:
    return sorted(_numbers_of_date(issue.strip())) or [int(number) for number in _NUMBER.findall(issue[:100])]


def _pages(first: str, last: str, letter: str = "") -> Pages:
    whole_last = int(first[: -len(last)] + last)  # "1676-87" ends on 1687
    return Pages(int(first), whole_last, letter)


def _numbers_of_date(text: str) -> tuple[int, ...]:
    """A spreadsheet turns "1-8" into "01-Aug", "Jan-08" or a whole date, by the country that it is set to."""
    for pattern in _DATES:
        if found := pattern.fullmatch(text):
            month = found["month"].lower()
            return int(found["number"]), int(month) if month.isdigit() else _MONTHS.index(month) + 1
    return ()
