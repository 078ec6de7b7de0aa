"""Papers from what a notebook holds: data frames, and lists of dictionaries."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import lru_cache
from numbers import Integral
from os import PathLike
from typing import Any

import narwhals
from narwhals.exceptions import DuplicateError
from narwhals.typing import IntoDataFrame

from streamproc.cells.dates import find_year
from streamproc.cells.lists import split_names, split_terms
from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.events.wire import InvalidEventError, validate
from streamproc.formats.columns import fields_of

Papers = Iterable[Paper | Mapping[str, Any]] | IntoDataFrame

_FROM_TEXT: dict[str, Callable[[str], object]] = {
    **{name: split_terms for name, field in Paper.model_fields.items() if field.annotation == tuple[str, ...]},
    "authors": split_names,
    "year": find_year,
}


def papers_of(given: Papers) -> list[Paper]:
    if isinstance(given, str | bytes | PathLike | Mapping):
        raise UserError("Give a list or a table of papers. `read` makes one of a file.")
    try:
        table = narwhals.from_native(given, eager_only=True, pass_through=True)
    except DuplicateError:
        raise UserError("Two of the table's columns have the same name. Rename or drop one.") from None
    rows: Iterable[Any] = table.iter_rows(named=True) if isinstance(table, narwhals.DataFrame) else table
    return [_paper(row, position) for position, row in enumerate(rows)]


def _paper(row: Any, position: int) -> Paper:
    if not isinstance(row, dict | Mapping):
        if isinstance(row, Paper):
            return row
        raise UserError(f"Paper {position} is a {type(row).__name__}, not a dictionary with a `title` or `abstract`.")
    fields: dict[str, object] = {}
    for name, column in _columns(tuple(row)).items():
        if isinstance(value := row[column], str):
            fields[name] = _FROM_TEXT[name](value) if name in _FROM_TEXT else value
        elif type(value) in (int, list):  # much quicker to tell than the kinds below
            fields[name] = value
        elif isinstance(value, Integral) or (isinstance(value, float) and value.is_integer()):
            fields[name] = int(value)
        elif not is_missing(value):
            fields[name] = f"{value:%Y-%m-%d}" if isinstance(value, date) else value
    try:
        return validate(Paper, fields)
    except InvalidEventError as error:
        raise UserError(f"Paper {position}: {error}") from None


@lru_cache
def _columns(names: tuple[object, ...]) -> dict[str, str]:
    """By field. A column may have the field's own name, or any that `read` knows it by."""
    columns = [name for name in names if isinstance(name, str)]
    return fields_of(columns) | {name: name for name in columns if name in Paper.model_fields}


def is_missing(value: object) -> bool:
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")  # without importing pandas
