"""Headings, text, numbers and lists, as people's tables have them."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import Any

_BLANKS = frozenset(
    {"", "-", "na", "n/a", "#n/a", "nan", "none", "null", "unknown", "tbc", "ongoing", "not applicable"}
)
_WHOLE_FLOAT = re.compile(r"\d+\.0")
_FORMATTED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d|[1-9]\d{0,2}(?:[,\s]\d{3})+")
_GROUPED_NUMBER = re.compile(r"(\d{1,3}(?:[,.'’ ]\d{3})+|\d+)(?:[.,]0{1,2})?", re.ASCII)
_EXPONENT = re.compile(r"(\d)[.,](\d+)[eE]\+?0*(\d)", re.ASCII)
_DECIMAL_COMMA = re.compile(r"(?:\d+|\d{1,3}(?:\.\d{3})+),(?:\d\d?|\d{4,})")
_THOUSANDS_COMMAS = re.compile(r"\d{1,3}(?:,\d{3})+\.\d+")


@lru_cache(maxsize=1024)
def heading(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


def cell(value: Any) -> str:
    """A table's cell as text. Spreadsheets hold, and pandas writes, the whole number 2019 as 2019.0."""
    if isinstance(value, list | tuple):
        return "; ".join(filter(None, map(cell, value)))
    if isinstance(value, dict):
        return cell(value.get("name") or value.get("id"))
    if isinstance(value, date):
        return value.isoformat()[:10]
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    if _WHOLE_FLOAT.fullmatch(text):
        return text[:-2]
    return "" if text.lower() in _BLANKS else text


def identifier(value: Any) -> str:
    """Spreadsheets round long ids to 1.23457E+11, which makes one reader of many, or group their digits."""
    if _FORMATTED_NUMBER.fullmatch(text := cell(value)):
        raise ValueError(f"the id {text} was formatted as a number: export its column as text")
    return text


def number(value: Any) -> Any:
    """Reads 12,5 and 1,340.25. 1,340 could be either, so it stays as it is, to be refused."""
    if isinstance(value, str) and _DECIMAL_COMMA.fullmatch(value):
        return value.replace(".", "").replace(",", ".")
    return value.replace(",", "") if isinstance(value, str) and _THOUSANDS_COMMAS.fullmatch(value) else value


def whole_number(text: str) -> str:
    """The digits of a number that a spreadsheet may have dressed up (`2,020`, `2020.0`), or "" if it is none."""
    if text.isascii() and text.isdigit():
        return text
    text = unicodedata.normalize("NFKC", text)
    if (found := _EXPONENT.fullmatch(text)) and len(found[2]) >= int(found[3]):  # with fewer digits it was rounded
        return found[1] + found[2][: int(found[3])]
    found = _GROUPED_NUMBER.fullmatch(text)
    return re.sub(r"\D", "", found[1]) if found else ""


def items_of(value: Any) -> Any:
    """pandas and R write a list into a cell as its source code: ['a', 'b']."""
    if isinstance(value, str) and value.startswith(("['", '["', 'c("', "[]")):
        return [double or single for double, single in re.findall(r'"([^"]*)"|\'([^\']*)\'', value)]
    return value


def list_in(value: Any) -> list[str]:
    """The entries of a list, or of a cell that holds several. Commas stay, since many names have one."""
    value = items_of(value)
    entries = map(cell, value) if isinstance(value, list | tuple) else re.split(r"[;|\n]", cell(value).strip("[]{}"))
    return [" ".join(entry.split()) for entry in entries if entry.strip()]
