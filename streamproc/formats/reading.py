"""Reads any file of papers, choosing the reader by its content. Each format's library loads only when it is met."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from streamproc.errors import UserError
from streamproc.events.paper import Notice
from streamproc.formats import tables
from streamproc.formats.columns import layout_of, paper_columns, read_table
from streamproc.formats.content import FileContent
from streamproc.formats.date_order import with_plain_dates
from streamproc.formats.delimited import delimited_cells, delimited_header, plain_delimited_header
from streamproc.formats.dialects import find_dialect
from streamproc.formats.id_list import is_id_list, read_id_list
from streamproc.formats.json_records import read_json
from streamproc.formats.json_text import json_values, starts_as_json
from streamproc.formats.records import FormatError, Item, Unreadable, excerpt
from streamproc.formats.summary import FileSummary
from streamproc.formats.tagged import read_tagged
from streamproc.formats.vendors import OVID

MOST_UNREADABLE_IN_A_ROW = 10_000

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]])')
_JSON_LINE = re.compile(r'^\{ ?".*\}\s*?$', re.M)
_XML_START = re.compile(r"\s*<[?!a-zA-Z]")
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,100}encoding=["'](?!utf)([\w-]{1,40})""", re.IGNORECASE)
_BIBTEX_ENTRY = re.compile(r"\n[ \t]*@[a-zA-Z]+[ \t]*[{(]")
_NO_PAPER_COLUMNS = "no header names a title, abstract, DOI or PMID column"

Progress = Callable[[int], None]
AnyRow = tuple[int, dict[str, Any]] | Unreadable


class Records(Iterator[Item]):
    """The records of one file, read as they are asked for. `summary` is complete once they all have been.

    Iterating raises UserError if the file is missing, of no known format, in mixed encodings or an error reply, or,
    after the records before that point, if it is damaged.
    """

    def __init__(
        self, open_file: Callable[[], io.BufferedIOBase], name: str, encoding: str | None, on_progress: Progress | None
    ) -> None:
        self.summary = summary = FileSummary()

        def items() -> Iterator[Item]:
            with _errors_naming(name), open_file() as file:
                yield from _counted(_papers(FileContent(file, summary, encoding, on_progress)), summary)

        self._items = items()

    def __iter__(self) -> Iterator[Item]:
        return self._items

    def __next__(self) -> Item:
        return next(self._items)


def read(path: Path, on_progress: Progress | None = None, encoding: str | None = None) -> Records:
    """Stream the records of a file or pipe. `on_progress` is told how many of its bytes have been read."""
    return Records(lambda: path.open("rb"), str(path), encoding, on_progress)


def read_bytes(data: bytes, name: str, encoding: str | None = None) -> Records:
    """As `read`, for content that is already in memory. `name` is for messages."""
    return Records(lambda: io.BytesIO(data), name, encoding, None)


def read_rows(path: Path, encoding: str | None = None, summary: FileSummary | None = None) -> Iterator[AnyRow]:
    """The line and fields of each row of any table or JSON Lines file, with names in snake_case."""
    with _errors_naming(str(path)), path.open("rb") as file:
        yield from with_plain_dates(_rows(FileContent(file, summary or FileSummary(), encoding)))


@contextmanager
def _errors_naming(name: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise UserError(f"{name}: {error}") from None
    except OSError as error:
        raise UserError(f"{name}: {(error.strerror or str(error)).lower()}: check the path") from None


def _counted(items: Iterator[Item], summary: FileSummary) -> Iterator[Item]:
    unreadable = 0
    for item in items:
        if not isinstance(item, Notice) and item.paper is not None:
            summary.count(item.paper)
            unreadable = 0
        elif isinstance(item, Unreadable) and (unreadable := unreadable + 1) > MOST_UNREADABLE_IN_A_ROW:
            raise FormatError(
                f"{MOST_UNREADABLE_IN_A_ROW:,} records in a row cannot be read, so reading stopped at line {item.line} "
                f"({item.cause}): export the file again"
            )
        yield item


def _is_json(content: FileContent) -> bool:
    return starts_as_json(content.head) or bool(_JSON_START.match(content.preview))


def _papers(content: FileContent) -> Iterator[Item]:
    if content.head.startswith(_WORKBOOK):
        return _workbook_papers(content)
    if not content.encoding and (declared := _XML_ENCODING.match(content.head)):
        content.encoding = declared[1].decode()
    if _is_json(content):
        return read_json(content)
    if _XML_START.match(content.preview):
        from streamproc.formats.xml_records import read_xml

        return read_xml(content)
    return _text_papers(content, content.preview)


def _text_papers(content: FileContent, preview: str) -> Iterator[Item]:
    """A cell may quote a tagged record, and a search strategy may look like a header: what comes first decides."""
    tagged_line, dialect = find_dialect(preview) or (tables.HEADER_ROWS + 1, None)
    entry = _BIBTEX_ENTRY.search(f"\n{preview}")
    entry_line = preview.count("\n", 0, entry.start()) + 1 if entry else None
    above = min(tagged_line, entry_line or tagged_line) - 1
    header = delimited_header("\n".join(preview.split("\n", above)[:above]), paper_columns)
    if header and (header.score > 1 or not (dialect or entry)):
        container = "TSV" if header.delimiter == "\t" else "CSV"
        return _table_papers(delimited_cells(content, header), header, container, content.summary)
    if dialect and not (entry_line and entry_line < tagged_line):
        content.summary.format = dialect.name
        return read_tagged(content, dialect)
    if entry:
        from streamproc.formats.bibtex import read_bibtex

        content.summary.format = "BibTeX"
        return read_bibtex(content)
    if _JSON_LINE.search(preview):  # JSON Lines whose first record is a bad one
        return read_json(content)
    if is_id_list(preview):
        content.summary.format = "List of ids"
        return read_id_list(content.lines())
    if not preview.strip():
        raise FormatError("it is empty: export it again")
    raise FormatError(
        f"the format is not recognised, and {_NO_PAPER_COLUMNS} (it starts {excerpt(preview)[:60]!r}): "
        "export it as RIS, or as CSV with a title column"
    )


def _table_papers(
    rows: Iterable[tables.Cells | Unreadable], header: tables.Header, container: str, summary: FileSummary
) -> Iterator[Item]:
    summary.format = summary.format or f"{layout_of(header.columns()).vendor} {container}".lstrip()
    summary.is_table = True
    return read_table(tables.named_rows(rows, header), header.columns())


def _workbook_papers(content: FileContent) -> Iterator[Item]:
    from streamproc.formats.spreadsheet import sheets

    for name, rows in sheets(content):
        top = list(islice(rows, tables.HEADER_ROWS))
        header = tables.best_header(top, paper_columns)
        if header and not _is_legend(header, top):
            yield from _table_papers(chain(top[header.line :], rows), header, "Excel", content.summary)
        else:
            content.summary.skipped_sheets.append(name)
    if not content.summary.format:
        raise FormatError(f"{_NO_PAPER_COLUMNS}: add a row of column names above the papers")


def _is_legend(header: tables.Header, rows: Sequence[tables.Cells]) -> bool:
    """Whether a sheet explains the columns of another, one to a row, as in Ovid's workbooks."""
    explained = {field for _, cells in rows for cell in cells if (field := OVID.field_of(cell))}
    return header.score <= 2 and len(explained) >= header.score + 2 and len(explained) > len(rows) / 8


def _rows(content: FileContent) -> Iterator[AnyRow]:
    if content.head.startswith(_WORKBOOK):
        from streamproc.formats.spreadsheet import sheets

        for _, rows in sheets(content):
            top = list(islice(rows, tables.HEADER_ROWS))
            if header := tables.plain_header(top):
                yield from tables.named_rows(chain(top[header.line :], rows), header)
    elif _is_json(content):
        yield from map(_json_row, json_values(content))
    elif header := plain_delimited_header(content.preview):
        yield from tables.named_rows(delimited_cells(content, header), header)
    else:
        raise FormatError("it is empty or not a table: give CSV, XLSX or JSON Lines")


def _json_row(value: tuple[int, Any, int] | Unreadable) -> AnyRow:
    if isinstance(value, Unreadable):
        return value
    line, fields, _ = value
    if isinstance(fields, dict):
        return line, {tables.column_name(name): field for name, field in fields.items()}
    return Unreadable(line, "not a JSON object", excerpt(fields))
