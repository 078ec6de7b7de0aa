"""Whether 01/02/2024 is in January or February: the other dates in its file can tell."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from streamproc.cells.dates import DAY_AND_MONTH, find_date
from streamproc.formats.records import Unreadable, read_ahead

type Row[Cell] = tuple[int, dict[str, Cell]] | Unreadable
_Date = tuple[dict[str, Any], str, re.Match[str]]
"""A row's cells, the name of one that holds a date, and that date's parts."""

_DATE = re.compile(rf"{DAY_AND_MONTH.pattern}(,? \d\d?:.*)?", re.ASCII)


def with_plain_dates[Cell](
    rows: Iterable[Row[Cell]], columns: Sequence[str] | None = None, most_held: int | None = None
) -> Iterator[Row[Cell]]:
    """Rewrite such dates as YYYY-MM-DD, if the file shows which comes first and never contradicts it.

    Dates are looked for in `columns`, or in all. From the first row that has one, rows are held and judged together,
    `most_held` at a time.
    """
    rows = iter(rows)
    day_groups: set[int] = set()
    while row := next(rows, None):
        if not _dates_in(row, columns):
            yield row
            continue
        ahead, rows = read_ahead(rows, most_held)
        dates = [date for held in (row, *ahead) for date in _dates_in(held, columns)]
        day_groups |= {group for *_, found in dates for group in (1, 3) if 12 < int(found[group]) <= 31}
        if len(day_groups) == 1:
            _rewrite(dates, day_first=1 in day_groups)
        yield from (row, *ahead)


def _dates_in(row: Row[Any], columns: Sequence[str] | None) -> list[_Date]:
    dates = []
    if not isinstance(row, Unreadable):
        cells = row[1]
        for name in cells if columns is None else columns:
            if (text := cells[name]) and type(text) is str and (found := _DATE.fullmatch(text)):
                dates.append((cells, name, found))
    return dates


def _rewrite(dates: Iterable[_Date], day_first: bool) -> None:
    for cells, name, found in dates:
        day, month = found.group(1, 3) if day_first else found.group(3, 1)
        if year := find_date(found[0])[:4]:
            cells[name] = f"{year}-{month:0>2}-{day:0>2}{found[5] or ''}"
