"""A row of a table whose columns may have any of the usual headings."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from streamproc.cells.values import cell, heading

_NEVER = ("0000-00-00", "0000-00-00 00:00:00")  # as MySQL writes it

_each_heading = cache(str.split)


def values_by_field(row: Mapping[Any, Any], headings: Mapping[str, str]) -> dict[str, list[Any]]:
    """For each field, the cells under its headings that are filled in. Headings are parted by spaces, best first."""
    filled = {heading(str(name)): value for name, value in row.items() if _is_filled(value)}
    return {field: [filled[one] for one in _each_heading(names) if one in filled] for field, names in headings.items()}


def _is_filled(value: Any) -> bool:
    return bool(value) if isinstance(value, list | tuple | dict) else cell(value) not in ("", *_NEVER)
