"""The commands that work on files alone, and store nothing."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamproc.cli.output import (
    Encoding,
    Format,
    FormatOption,
    PaperFormat,
    PaperFormatOption,
    export_papers,
    say,
    show,
)

if TYPE_CHECKING:
    from streamproc.formats.records import Reading

commands = typer.Typer()

Files = Annotated[list[Path], typer.Argument(metavar="FILE...")]


def readings(paths: Iterable[Path], encoding: str | None = None, *, bare_too: bool = False) -> Iterator[Reading]:
    """The files' papers. Each record that cannot be read is named on standard error."""
    from streamproc.formats.reading import read
    from streamproc.formats.records import Reading, Unreadable

    for path in paths:
        notices = 0
        records = read(path, encoding=encoding)
        for item in records:
            if isinstance(item, Reading):
                yield item
            elif isinstance(item, Unreadable):
                say(f"{path.name} line {item.line}: {item.cause}")
                if item.paper and (bare_too or not item.paper.is_bare):
                    yield Reading(item.paper, item.line)
            else:
                notices += 1
        for warning in records.summary.warnings():
            say(f"note: {path.name}: {warning}")
        if notices:
            say(f"note: {path.name} also holds {notices:,} notices of retraction or the like: `ingest` them.")


@commands.command()
def convert(files: Files, format: PaperFormatOption = PaperFormat.TABLE, encoding: Encoding = None) -> None:
    """Print any file's papers."""
    if format is PaperFormat.TABLE:
        columns = ["id", "year", "title"]
        show(format, (one.paper.model_dump(include=set(columns)) for one in readings(files, encoding)), columns)
    else:
        export_papers(format, ((one.paper, one.votes, {}) for one in readings(files, encoding)))


@commands.command()
def dedupe(files: Files, format: FormatOption = Format.JSONL, encoding: Encoding = None) -> None:
    """Print every record with its cluster. Records in one cluster are one paper."""
    from streamproc.identity.clusters import Deduplicator

    def rows() -> Iterator[dict[str, object]]:
        deduplicator = Deduplicator()
        for ordinal, one in enumerate(readings(files, encoding, bare_too=True)):
            found = deduplicator.add(one.paper)
            row = {"id": one.paper.id, "cluster": ordinal if found.same is None else found.same}
            links = {"related": list(found.related), "doubtful": list(found.doubtful)}
            yield row | {name: clusters or None for name, clusters in links.items()} | {"title": one.paper.title}

    show(format, rows(), ["id", "cluster", "related", "doubtful", "title"])
