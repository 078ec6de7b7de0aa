"""The terms or the people in a cell that holds several."""

import ast
import re

import orjson

_INITIALS = re.compile(r"(?:[A-Z]\.?[ -]?){1,4}|Jr\.?|Sr\.?")
_INITIALS_FIRST = re.compile(r"[A-Z]{1,3} [^\W\d_]{2}")
_AND_OTHERS = re.compile(r"[,;]? ?(?:\.\.\.|…|\bet al\.?)$")
_AND = re.compile(r"\sand\s")
_PARTICLE = re.compile(r"[a-z]+ .*, *[A-Z]")  # van Lee, Ann Beth


def full_name(family: str | None, given: str | None) -> str:
    return ", ".join(filter(None, (family, given)))


def split_terms(text: str) -> list[str]:
    """The items of a cell that holds a list."""
    if text[:1] == "[" and (items := _list_literal(text)) is not None:
        return items
    for mark in ";|\n；":
        if mark in text:
            return _split(text, mark)
    return _split(text, ",")


def split_names(text: str) -> list[str]:
    """The people in a cell, where a comma may part two of them or one's family and given names."""
    if text[:1] == "[" and (names := _list_literal(text)) is not None:
        return names
    text = _AND_OTHERS.sub("", text) if text.endswith(("...", "…", "et al.", "et al")) else text
    if ";" in text or "|" in text or "；" in text:
        return split_terms(text)
    if len(names := _AND.split(text)) > 1 and all(name.count(",") == 1 for name in names):
        return [name.strip() for name in names]
    return [name for line in text.split("\n") for group in _AND.split(line) for name in _split_at_commas(group)]


def _split_at_commas(text: str) -> list[str]:
    parts = _split(text, ",")
    if len(parts) > 1 and _INITIALS_FIRST.match(text) and not _INITIALS.fullmatch(parts[1]):  # B Avel, D Corm
        return parts
    has_initials = [bool(_INITIALS.fullmatch(part.rpartition(" ")[2])) for part in parts]
    is_one_name = has_initials == [False, True] or (has_initials == [False, False] and _PARTICLE.match(text))
    if all(" " in part and not _INITIALS.fullmatch(part) for part in parts) and not is_one_name:
        return parts
    if len(parts) % 2:
        return [", ".join(parts)] if len(parts) == 3 else parts
    return [full_name(*name) for name in zip(parts[::2], parts[1::2], strict=True)]


def _split(text: str, mark: str) -> list[str]:
    return [*filter(None, map(str.strip, text.split(mark)))]


def _list_literal(text: str) -> list[str] | None:
    """A list as JSON or Python writes it."""
    if not text.startswith(('["', "['", "[]")):
        return None
    for parse in (orjson.loads, ast.literal_eval):
        try:
            items = parse(text)
        except ValueError, TypeError, SyntaxError, RecursionError, MemoryError:
            continue
        return [str(item) for item in items]
    return None
