"""Reads any file of papers, choosing the reader by its content. Each format's library loads only when it is met."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streamproc.errors import UserError
from streamproc.formats import tables
from streamproc.formats.columns import paper_columns, read_table
from streamproc.formats.date_order import with_plain_dates
from streamproc.formats.id_list import is_id_list, read_id_list
from streamproc.formats.json_records import read_json
from streamproc.formats.json_text import json_values
from streamproc.formats.records import FormatError, Item, Unreadable, excerpt
from streamproc.formats.source import Source
from streamproc.formats.tagged import find_dialect, read_tagged

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]])')
_JSON_LINE = re.compile(r'^\{ ?".*\}\s*?$', re.M)
_XML_START = re.compile(r"\s*<[?!a-zA-Z]")
_BIBTEX_ENTRY = re.compile(r"^[ \t]*@[a-zA-Z]+[ \t]*[{(]", re.M)
_NO_PAPER_COLUMNS = "no header names a title, abstract, DOI or PMID column"


def read(path: Path, on_progress: Callable[[int], None] | None = None) -> Iterator[Item]:
    """Stream the records of a file or pipe. `on_progress` is told how many of its bytes have been read.

    Raises UserError if the file is missing, of no known format or an error reply, or, after the records
    before that point, if it is cut off.
    """
    with _errors_naming(path), path.open("rb") as file:
        yield from _papers(Source(file, on_progress))


def read_bytes(data: bytes, name: str) -> Iterator[Item]:
    """As `read`, for content that is already in memory. `name` is for messages."""
    with _errors_naming(name):
        yield from _papers(Source(io.BytesIO(data)))


def read_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]] | Unreadable]:
    """The line and fields of each row of any table or JSON Lines file, with names in snake_case."""
    return with_plain_dates(_rows(path), iter)


def _rows(path: Path) -> Iterator[tuple[int, dict[str, Any]] | Unreadable]:
    with _errors_naming(path), path.open("rb") as file:
        source = Source(file)
        if source.head.startswith(_WORKBOOK):
            from streamproc.formats.spreadsheet import sheet_tables

            for rows in sheet_tables(source, tables.plain_header):
                yield from rows
        elif _is_json(source):
            yield from _json_rows(source)
        elif "\0" not in source.preview and (header := tables.plain_delimited_header(source.preview)):
            yield from _delimited_rows(source, header)
        else:
            raise FormatError("it is empty or not a table: give CSV, XLSX or JSON Lines")


@contextmanager
def _errors_naming(name: Path | str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise UserError(f"{name}: {error}") from None
    except OSError as error:
        raise UserError(f"{name}: {(error.strerror or str(error)).lower()}: check the path") from None


def _is_json(source: Source) -> bool:
    return source.head.startswith(b'{"') or bool(_JSON_START.match(source.preview))


def _papers(source: Source) -> Iterator[Item]:
    if source.head.startswith(_WORKBOOK):
        return _workbook_papers(source)
    if _is_json(source):
        return read_json(json_values(source))
    if _XML_START.match(source.preview):
        from streamproc.formats.xml_records import read_xml

        return read_xml(source)
    return _text_papers(source, source.preview)


def _text_papers(source: Source, preview: str) -> Iterator[Item]:
    """A cell may quote a tagged record, and a search strategy may look like a header: what comes first decides."""
    tagged_line, dialect = find_dialect(preview) or (tables.HEADER_ROWS + 1, None)
    entry = _BIBTEX_ENTRY.search(preview)
    entry_line = preview.count("\n", 0, entry.start()) + 1 if entry else None
    above = min(tagged_line, entry_line or tagged_line) - 1
    header = tables.delimited_header("\n".join(preview.split("\n", above)[:above]), paper_columns)
    if header and (header.score > 1 or not (dialect or entry)):
        return read_table(_delimited_rows(source, header))
    if dialect and not (entry_line and entry_line < tagged_line):
        return read_tagged(source.lines(), dialect)
    if entry:
        from streamproc.formats.bibtex import read_bibtex

        return read_bibtex(source.lines())
    if _JSON_LINE.search(preview):  # JSON Lines whose first record is a bad one
        return read_json(json_values(source))
    if is_id_list(preview):
        return read_id_list(source.lines())
    if not preview.strip():
        raise FormatError("it is empty: export it again")
    raise FormatError(
        f"the format is not recognised, and {_NO_PAPER_COLUMNS} (it starts {excerpt(preview)[:60]!r}): "
        "export it as RIS, or as CSV with a title column"
    )


def _delimited_rows(source: Source, header: tables.Header) -> Iterator[tables.Row | Unreadable]:
    return tables.named_rows(tables.delimited_cells(source.lines(), header), header)


def _workbook_papers(source: Source) -> Iterator[Item]:
    from streamproc.formats.spreadsheet import sheet_tables

    rows = None
    for rows in sheet_tables(source, lambda top: tables.best_header(top, paper_columns)):
        yield from read_table(rows)
    if rows is None:
        raise FormatError(f"{_NO_PAPER_COLUMNS}: add a row of column names above the papers")


def _json_rows(source: Source) -> Iterator[tuple[int, dict[str, Any]] | Unreadable]:
    for value in json_values(source):
        if isinstance(value, Unreadable):
            yield value
        elif isinstance(value[1], dict):
            yield value[0], {tables.column_name(name): field for name, field in value[1].items()}
        else:
            yield Unreadable(value[0], "not a JSON object", excerpt(value[1]))
