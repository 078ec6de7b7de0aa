"""Years, dates and times, however they are written. Nothing doubtful is guessed: 01/02/2024 gives only 2024."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache

from streamproc.cells.values import whole_number

DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d/.-])", re.ASCII)
"""A date in figures with the year last, whose day may stand before or after its month."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|2[01])\d\d(?!\d)", re.ASCII)
_YEARS = {str(year): year for year in range(1900, 2100)}
_SHORT_YEAR = re.compile(r"\d\d?([-/. ])(?:\d\d?|[A-Za-z]{3})\1(\d\d)(?![\d/.:-])", re.ASCII)
_SPREADSHEET_DAY = re.compile(r"([2-5]\d{4})(?:\.\d+)?", re.ASCII)
_YEAR_FIRST = re.compile(r"\d{4}[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?))?(?!\d)|\d{4}(\d\d)(\d\d)(?!\d)", re.ASCII)
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[-/.]\d{4}(?!\d)", re.ASCII)
_MONTH_NAME = re.compile(
    rf"(?:\b(\d\d?)(?:st|nd|rd|th)?(?: of)?[ ./-]{{0,2}}|\b)({'|'.join(_MONTHS)})[a-z]*\.?(?:[ /-]+(\d\d?)(?![\d:]))?",
    re.ASCII,
)
_CLOCK = re.compile(r"(?<![\d+-])\d\d?:\d\d.*|\b\d\d? ?[ap]m\b.*", re.ASCII | re.IGNORECASE)
_LONGEST = 100
"""No date is longer, so the rest of a text is neither searched nor cached."""


def find_year(text: str) -> int | None:
    if text in _YEARS:
        return _YEARS[text]
    found = _YEAR.search(text)
    if not found and len(digits := whole_number(text)) in (4, 8):  # 2,020 or 20200131
        found = _YEAR.match(digits[:4])
    return int(found[0]) if found else None


def find_date(text: str, year: int | None = None) -> str:
    """As much of YYYY-MM-DD as is certain, or "" if not even the year is. `year` serves for a text such as "Sep 22"."""
    return _find_date(text[:_LONGEST], year)


@lru_cache(maxsize=4096)
def _find_date(text: str, year: int | None) -> str:
    if serial := _SPREADSHEET_DAY.fullmatch(text):
        return str(date(1899, 12, 30) + timedelta(int(serial[1])))
    if not text or not (year := find_year(text) or year or _short_year(text)):
        return ""
    month, day = _month_and_day(text)
    if not 1 <= month <= 12:
        return str(year)
    try:
        return str(date(year, month, day))
    except ValueError:
        return f"{year}-{month:02}"


def _short_year(text: str) -> int | None:
    """Of 14/03/20 or 14-Mar-20, by Excel's rule."""
    found = _SHORT_YEAR.match(text)
    return int(found[2]) + (2000 if int(found[2]) < 50 else 1900) if found else None


def _month_and_day(text: str) -> tuple[int, int]:
    """0 stands for one that is not known."""
    if found := _YEAR_FIRST.match(text):
        return int(found[1] or found[3]), int(found[2] or found[4] or 0)
    if found := DAY_AND_MONTH.match(text):
        first, second = int(found[1]), int(found[3])
        if max(first, second) > 12 or first == second:
            return min(first, second), max(first, second)
        return (second, first) if found[2] == "." else (0, 0)  # countries that write dots put the day first
    if found := _MONTH_AND_YEAR.match(text):
        return int(found[1]), 0
    if found := _MONTH_NAME.search(text.lower()):
        return _MONTHS.index(found[2]) + 1, int(found[1] or found[3] or 0)
    return 0, 0


def require_date(text: str) -> str:
    """As `find_date`, but raises ValueError for a text that holds no date."""
    if text and not (found := find_date(text)):
        raise ValueError(f"{text!r:.30} is not a date: write it as YYYY-MM-DD, or as a year")
    return text and found


def require_time(text: str) -> datetime:
    """A date with or without a time of day. A month or a year stands for its start. Raises ValueError if in doubt."""
    from dateutil.parser import parse

    known = find_date(text)
    if len(known) == 4 and DAY_AND_MONTH.match(text):
        raise ValueError(f"{text!r:.30} could be more than one date: write it as YYYY-MM-DD")
    try:
        moment = datetime.fromisoformat(f"{known}-01-01"[:10])
        if len(known) < 10 and len(re.findall(r"\d+|[a-zA-Z]+", text)) > known.count("-") + 1:
            raise ValueError("it has a month or day that does not exist")
        if clock := _CLOCK.search(text):
            moment = datetime.combine(moment, parse(clock[0], default=moment).timetz())
            moment.utcoffset()  # fails on an offset of a day or more
    except ValueError, OverflowError:
        raise ValueError(f"{text!r:.30} is not a date: write it as YYYY-MM-DD") from None
    return moment
