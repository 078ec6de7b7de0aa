"""Whether 01/02/2024 is in January or February: the other dates in its file can tell."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, TypeVar

from streamproc.cells.dates import DAY_AND_MONTH, find_date
from streamproc.formats.records import FormatError, Unreadable

Cell = TypeVar("Cell")
Row = tuple[int, dict[str, Cell]] | Unreadable
Columns = Callable[[Mapping[str, Any]], Iterable[str]]

_DATE = re.compile(rf"{DAY_AND_MONTH.pattern}(,? \d\d?:.*)?", re.ASCII)


def with_plain_dates(rows: Iterable[Row[Cell]], columns: Columns, most_held: int | None = None) -> Iterator[Row[Cell]]:
    """Rewrite such dates as YYYY-MM-DD, if the file shows which comes first and never contradicts it.

    `columns` names a row's cells that may hold a date. From the first row that has one in figures, rows are held
    and judged together, `most_held` at a time.
    """
    rows = iter(rows)
    days_at: set[int] = set()
    for row in rows:
        if isinstance(row, Unreadable) or not _dates_in(row[1], columns):
            yield row
            continue
        held: list[Row[Cell]] = []
        try:
            held.extend(islice(chain([row], rows), most_held))
        except FormatError:  # the rows before the damage are good
            yield from held
            raise
        dates = [date for row in held if not isinstance(row, Unreadable) for date in _dates_in(row[1], columns)]
        days_at |= {group for *_, found in dates for group in (1, 3) if 12 < int(found[group]) <= 31}
        if len(days_at) == 1:
            _rewrite(dates, day_first=1 in days_at)
        yield from held


def _dates_in(cells: dict[str, Any], columns: Columns) -> list[tuple[dict[str, Any], str, re.Match[str]]]:
    texts = ((name, cells.get(name)) for name in columns(cells))
    return [(cells, name, found) for name, text in texts if type(text) is str and (found := _DATE.fullmatch(text))]


def _rewrite(dates: Iterable[tuple[dict[str, Any], str, re.Match[str]]], day_first: bool) -> None:
    for cells, name, found in dates:
        day, month = found.group(1, 3) if day_first else found.group(3, 1)
        if year := find_date(found[0])[:4]:
            cells[name] = f"{year}-{month:0>2}-{day:0>2}{found[5] or ''}"
