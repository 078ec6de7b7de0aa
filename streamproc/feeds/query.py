"""Boolean search of records in hand, for the sources that have no search of their own. SQLite's FTS5 does it."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

from streamproc.errors import UserError
from streamproc.feeds.batches import Fetched
from streamproc.feeds.retractions import only_notices
from streamproc.formats.records import Reading

_TOKEN = re.compile(r'"[^"]*"\*?|[()]|[^\s()"]+')
_OPERATORS = ("AND", "OR", "NOT")
OTHER_SYNTAX = r"\[[^\[\]]{0,30}\]|(?i:\b(?:adj|near/?)\d)|\.(?:ti|ab|tw|mp)\b|[A-Za-z]:\S|\w\$|\w/(?!\w)"
"""Field tags, proximity operators and headings, as PubMed, Ovid and others write them."""
_UNSUPPORTED = re.compile(rf"{OTHER_SYNTAX}|[\[\]$?]|\*\w")
_QUOTED = re.compile(r'"[^"]*"')
_HELP = 'use words, "phrases", stems*, AND, OR, NOT and brackets'


def tidied(query: str) -> str:
    """On one line, and with the quotation marks that a word processor has curled made straight."""
    return " ".join(query.translate(str.maketrans("“”", '""')).split())


def outside_quotes(query: str) -> str:
    return _QUOTED.sub('""', query)


def check_brackets(query: str) -> None:
    """A stray bracket or quote would swallow the dates that are added to a query."""
    depth = 0
    for token in _TOKEN.findall(query):
        if (depth := depth + (token == "(") - (token == ")")) < 0:
            break
    if depth or query.count('"') % 2:
        raise UserError("the query has a bracket or a quotation mark without its partner")


def check(query: str) -> None:
    if found := _UNSUPPORTED.search(query):
        raise UserError(f"this source's query cannot hold {found[0]!r}: {_HELP}")
    with closing(_index()) as index:
        try:
            _matches(index, _expression(query), "", "")
        except sqlite3.OperationalError:
            raise UserError(f"the query cannot be understood: {_HELP}") from None


def matching(query: str, items: Iterable[Fetched]) -> Iterator[Fetched]:
    """Notices pass whether or not their record matches, since some review may have included it."""
    expression = _expression(query)
    with closing(_index()) as index:
        for item in items:
            if isinstance(item, Reading) and (paper := item.paper).has_text:
                terms = " ; ".join((paper.abstract, *paper.keywords, *paper.topics))
                yield from [item] if _matches(index, expression, paper.title, terms) else only_notices([item])
            else:
                yield item


def _index() -> sqlite3.Connection:
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE record USING fts5(title, rest, tokenize='unicode61 remove_diacritics 2')")
    return index


def _matches(index: sqlite3.Connection, expression: str, title: str, rest: str) -> bool:
    index.execute("INSERT INTO record VALUES (?, ?)", (title, rest))
    found = index.execute("SELECT count(*) FROM record WHERE record MATCH ?", (expression,)).fetchone()[0]
    index.rollback()
    return bool(found)


def _expression(query: str) -> str:
    """Each term is quoted, so that `covid-19` is a phrase; terms side by side must all match."""
    parts: list[str] = []
    for token in _TOKEN.findall(query):
        if token.upper() in _OPERATORS:
            if token.upper() == "NOT" and parts[-1:] == ["AND"]:
                parts.pop()
            parts.append(token.upper())
            continue
        if token != ")" and parts and parts[-1] not in (*_OPERATORS, "("):
            parts.append("AND")
        parts.append(token if token in ("(", ")") else _phrase(token))
    return " ".join(parts)


def _phrase(token: str) -> str:
    words = token.replace('"', "").split()
    return " + ".join(f'"{word.rstrip("*")}"{"*" * word.endswith("*")}' for word in words)
