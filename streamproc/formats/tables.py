"""Rows under a header, from delimited text or from a sheet's cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from streamproc.formats.records import Unreadable, excerpt

Cells = tuple[int, list[str]]
Row = tuple[int, dict[str, str]]
Score = Callable[[Sequence[str]], int]
"""How much a row, given as column names, looks like the header that is wanted. 0 if not at all."""

HEADER_ROWS = 200
"""How far down a header is looked for. Embase puts the whole search strategy above it."""

SURE_SCORE = 5
"""No title or note above a table names so many fields, so a row that does is its header."""

_FOOTERS = ("total", "totals", "```", "citations that are not yet labeled by anyone")
_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Header(NamedTuple):
    score: int
    line: int
    cells: list[str]
    delimiter: str = ""

    def columns(self) -> list[str]:
        """A name that repeats gets a number: `labeled_at`, `labeled_at_2`."""
        seen: Counter[str] = Counter()
        names = []
        for name in map(column_name, self.cells):
            seen[name] += 1
            names.append(name if seen[name] == 1 or not name else f"{name}_{seen[name]}")
        return names


def column_name(cell: str) -> str:
    """`Start Date`, `startDate` and `start-date` are all `start_date`."""
    return "_".join(_WORD.findall(_CAMEL_HUMP.sub(" ", cell[:100]).lower()))


def best_header(rows: Iterable[Cells], score: Score) -> Header | None:
    best = Header(0, 0, [])
    for line, cells in rows:
        if (found := score(list(map(column_name, cells[:1000])))) > best.score:
            best = Header(found, line, cells)
        if best.score >= SURE_SCORE:
            break
    return best if best.score else None


def plain_header(rows: Sequence[Cells]) -> Header | None:
    """The header of a table whose columns are unknown: the first row that is not a title or a note."""
    filled = [sum(1 for cell in cells if cell.strip()) for _, cells in rows]
    for (line, cells), count in zip(rows, filled, strict=True):
        if count > max(filled) / 2:
            return Header(count, line, cells)
    return None


def named_rows(rows: Iterable[Cells | Unreadable], header: Header) -> Iterator[Row | Unreadable]:
    """Each row by column name."""
    names, heading = header.columns(), [cell.strip() for cell in header.cells]
    width = len(names)
    for row in rows:
        if isinstance(row, Unreadable):
            yield row
            continue
        line, cells = row[0], list(map(str.strip, row[1]))
        if len(cells) != width:
            cells = _fitted(cells, names)
        if len(cells) > width:
            cause = f"the row has {len(cells)} cells but the header has {width}: quote cells that hold the delimiter"
            yield Unreadable(line, cause, excerpt(" | ".join(cells)))
        elif any(cells) and cells != heading and not _is_footer(cells):  # exports that were joined repeat the header
            named = dict(zip(names, cells, strict=True))
            named.pop("", None)
            yield line, named


def _fitted(cells: list[str], names: Sequence[str]) -> list[str]:
    """The cells at the header's width, or as they are if there are too many to tell where they belong."""
    surplus = len(cells) - len(names)
    # Scopus gives each row a cell for each of its funding texts, however many its header has.
    if "funding_text_1" in names and (any(cells[len(names) :]) or (cells and cells[-1].startswith("2-s2.0-"))):
        start = names.index("funding_text_1")
        columns = sum(name.startswith("funding_text_") for name in names)
        if (stop := start + columns + surplus) >= start:
            return [*cells[:start], " ".join(filter(None, cells[start:stop])), *[""] * (columns - 1), *cells[stop:]]
    return cells if any(cells[len(names) :]) else cells[: len(names)] + [""] * -surplus


def _is_footer(cells: Sequence[str]) -> bool:
    """A spreadsheet's row of totals, the fence under a table pasted from Markdown, or Abstrackr's caption."""
    return cells[0].lower() in _FOOTERS and not any(map(str.isalpha, "".join(cells[1:])))
