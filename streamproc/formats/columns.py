"""How a table's row becomes a paper."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from streamproc.events.wire import MAX_EVENT_BYTES
from streamproc.formats import ovid, retraction_watch, values, vendors
from streamproc.formats.citation import reading_of
from streamproc.formats.date_order import with_plain_dates
from streamproc.formats.field_names import LONGEST_NO_VALUE, NO_VALUE, FieldNames, Fields, plain_name
from streamproc.formats.records import Item, Unreadable
from streamproc.formats.tables import Row
from streamproc.formats.trials import registration_fields
from streamproc.formats.votes import LABEL_COLUMNS

JSON_COLUMNS = ("identifiers", "notices")
"""What our own exports keep as JSON."""

_CONTENT = frozenset(("title", "abstract", "doi", "pmid"))
_NUMBERED = ("id", "volume", "issue", "pages", "first_page", "last_page", "month")
_ROWS_FOR_DATE_ORDER = 10_000


class Layout(NamedTuple):
    """One vendor's tables."""

    vendor: str
    field_names: FieldNames
    mend: Callable[[Fields], None] = values.split_cells


_ANY = Layout("", vendors.COLUMNS)
_WEB_OF_SCIENCE = Layout("Web of Science", vendors.WEB_OF_SCIENCE)
_OVID = Layout("Ovid", vendors.OVID, ovid.mend)
_TRIALS = Layout("Trial register", vendors.TRIAL_REGISTERS)
_ONLY_IN_OVID = {"orn", "vn", "ui", "xl", "uniqueidentifier", "authorsfullname", "meshsubjectheadings", "keyconcepts"}
_TRIAL_NUMBERS = {"nctnumber", "nctid", "trialid", "mainid"}
_NOT_IN_REGISTERS = {"abstract", "authors", "journal", "year", "doi", "pmid"}


def layout_of(columns: Iterable[str]) -> Layout:
    names = set(map(plain_name, columns))
    if names & _ONLY_IN_OVID and names & {"ti", "so", "source"}:
        return _OVID
    if {"ti", "so"} <= names:
        if names & {"db", "yr", "mh", "an"} and "py" not in names:
            return _OVID
        if "pt" in names:
            return _WEB_OF_SCIENCE
    return _TRIALS if names & _TRIAL_NUMBERS and names.isdisjoint(_NOT_IN_REGISTERS) else _ANY


def fields_of(columns: Iterable[str]) -> dict[str, str]:
    """Each field that these columns fill, with a column for it."""
    texts, lists = vendors.COLUMNS.plan(tuple(columns))
    found = {field: column for column, field in reversed([*texts, *lists])}
    return {"journal": found["source"], **found} if "source" in found else found


def paper_columns(columns: Sequence[str]) -> int:
    """How many fields these columns fill, if they can name a paper at all."""
    fields = set(filter(None, map(layout_of(columns).field_names.field_of, columns)))
    has_label = any(column in LABEL_COLUMNS for column in columns)
    return len(fields) + has_label if fields & _CONTENT or ("id" in fields and has_label) else 0


def read_table(rows: Iterable[Row | Unreadable], columns: Collection[str]) -> Iterator[Item]:
    if retraction_watch.COLUMN in columns:
        return (row if isinstance(row, Unreadable) else retraction_watch.notice_in(row[1], row[0]) for row in rows)
    layout = layout_of(columns)
    dates = [column for column in columns if layout.field_names.field_of(column) == "date"]
    rows = with_plain_dates(rows, dates, _ROWS_FOR_DATE_ORDER)
    return (row if isinstance(row, Unreadable) else row_reading(row[1], row[0], layout) for row in rows)


def row_reading(row: Mapping[str, str], line: int, layout: Layout) -> Item:
    cells = {
        name: cell for name, cell in row.items() if cell and (len(cell) > LONGEST_NO_VALUE or cell not in NO_VALUE)
    }
    texts, lists = layout.field_names.plan(tuple(cells))
    fields: Fields = {field: cells[name] for name, field in texts}
    if layout is _TRIALS:
        return reading_of({}, line, row, MAX_EVENT_BYTES, registration_fields(fields))
    for name, field in lists:
        fields[field] = [*fields[field], cells[name]] if field in fields else [cells[name]]
    layout.mend(fields)
    # A data frame writes 12 as 12.0 in any column that has a gap, and the copies of one paper would then differ.
    for field in _NUMBERED:
        if field in fields and fields[field][-2:] == ".0" and fields[field][:-2].isdigit():
            fields[field] = fields[field][:-2]
    return reading_of(fields, line, row, sum(map(len, cells.values())), _exact(cells))


def _exact(cells: Mapping[str, str]) -> dict[str, Any]:
    """Another tool's column of the same name is passed over."""
    exact = {}
    for column in JSON_COLUMNS:
        if column in cells and cells[column].startswith(('{"', '[{"')):
            try:
                exact[column] = orjson.loads(cells[column])
            except orjson.JSONDecodeError:
                continue
    return exact
