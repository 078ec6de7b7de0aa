"""Results go to standard output, and messages to standard error."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from streamproc.errors import UserError

if TYPE_CHECKING:
    from streamproc.events.wire import Event
    from streamproc.formats.writing import PaperRow

type Columns[T] = Mapping[str, Callable[[T], object]]


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"


class PaperFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    RIS = "ris"
    XLSX = "xlsx"


Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of files that are not Unicode, such as cp1252. [default: a guess]")
]
FormatOption = Annotated[Format, typer.Option("--format")]
PaperFormatOption = Annotated[PaperFormat, typer.Option("--format")]


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def results() -> Iterator[TextIO]:
    """Standard output. It is flushed here, where a full disk or a closed pipe can still be reported in one line."""
    if sys.stdout is None:
        raise UserError("Standard output is closed. Send it to a file or a pipe.")
    try:
        yield sys.stdout
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
            raise


def show(format: str, rows: Iterable[Mapping[str, object]], columns: Sequence[str]) -> None:
    """Print rows as a table, as JSON Lines (whole) or as CSV."""
    if format == "jsonl":
        _write_json_lines(rows)
    else:
        _write_cells(format, columns, ([row.get(name) for name in columns] for row in rows))


def show_events[E: "Event"](format: str, events: Iterable[E], columns: Columns[E]) -> None:
    """JSON Lines are the events themselves; a table or CSV has the columns."""
    from streamproc.events.wire import encode

    if format == "jsonl":
        with results() as out:
            out.buffer.writelines(encode(event) + b"\n" for event in events)
    else:
        _write_cells(format, list(columns), ([cell(event) for cell in columns.values()] for event in events))


def export_papers(format: PaperFormat, rows: Iterable[PaperRow]) -> None:
    from streamproc.formats.writing import write_papers

    kind: Any = format.value
    with results() as out:
        if format is PaperFormat.XLSX and out.isatty():
            raise UserError("A workbook cannot be shown here. Add `> papers.xlsx` to the command.")
        write_papers(rows, kind, out.buffer)


def show_fields(fields: Mapping[str, object]) -> None:
    """One name and value a line, leaving out those that are empty."""
    width = max(map(len, fields))
    with results() as out:
        for name, value in fields.items():
            if value is not None and value != "":
                print(f"{name:<{width}}  {_text(value)}", file=out)


def _write_json_lines(rows: Iterable[Mapping[str, object]]) -> None:
    import orjson

    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z | orjson.OPT_SERIALIZE_NUMPY
    with results() as out:
        out.buffer.writelines(orjson.dumps(row, option=options) for row in rows)


def _write_cells(format: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if format == "csv":
        from streamproc.formats.writing import write_table

        with results() as out:
            write_table(columns, rows, "csv", out.buffer)
        return
    table = [list(columns), *([_text(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    # Only the last column is ever cut, and only for a terminal: ids must survive being copied.
    room = max(shutil.get_terminal_size().columns - sum(widths[:-1]) - 2 * len(widths), 40)
    with results() as out:
        for *cells, last in table:
            if len(last) > room and out.isatty():
                last = f"{last[: room - 1]}…"
            print("  ".join([*map(str.ljust, cells, widths[:-1], strict=True), last]).rstrip(), file=out)


def _text(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else printable(str(value))
