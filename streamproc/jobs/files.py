"""Reads the jobs' files for their commands. A bad record is named, and a file of nothing else is an error."""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamproc.cli.output import Format, say, show
from streamproc.errors import UserError

if TYPE_CHECKING:
    from streamproc.events.paper import Paper
    from streamproc.events.wire import Event
    from streamproc.formats.records import Reading, Unreadable
    from streamproc.jobs.feedback import Feedback
    from streamproc.jobs.records import Changes
    from streamproc.runners.runner import Observer


File = Annotated[Path, typer.Argument(metavar="FILE")]
Replace = Annotated[bool, typer.Option("--replace", help="Drop those imported before that this file lacks.")]
PaperId = Annotated[str, typer.Argument(metavar="PAPER", help="Its id.")]
Reviewer = Annotated[str, typer.Option(help="Who decided.")]

_SHOWN = 20


class JobFile:
    def __init__(self, path: Path, observer: Observer, encoding: str | None, *, whole: bool = False) -> None:
        """A file that replaces the saved records must be `whole`, or its bad rows would drop good records."""
        from streamproc.formats.summary import FileSummary

        self._whole = whole
        self._encoding = encoding
        self._summary = FileSummary()
        self._path = path
        self._observer = observer
        self._read = 0
        self._problems: list[str] = []

    def papers(self) -> Iterator[Paper]:
        """To be scored, so a paper counts even if its other columns are at fault or it has nothing but an id."""
        from streamproc.formats.records import Reading

        found = (one.paper if isinstance(one, Reading) else one.paper or one for one in self._items())
        return self._readable(found)

    def readings[T](self, parse: Callable[[Reading], T]) -> list[T]:
        from streamproc.formats.records import Reading

        found = (_parsed(parse, one, one.line) if isinstance(one, Reading) else one for one in self._items())
        return list(self._readable(found))

    def rows[T](self, parse: Callable[[dict[str, Any]], T]) -> Iterator[T]:
        from streamproc.formats.reading import read_rows
        from streamproc.formats.records import Unreadable

        rows = read_rows(self._path, self._encoding, self._summary)
        found = (one if isinstance(one, Unreadable) else _parsed(parse, one[1], one[0]) for one in rows)
        return self._readable(found)

    def show_receipt(self, format: Format, changes: Changes) -> None:
        row = {"read": self._read, **changes._asdict(), "unreadable": len(self._problems), "source": self._path.name}
        show(format, [row], list(row))

    def _items(self) -> Iterator[Reading | Unreadable]:
        from streamproc.events.paper import Notice
        from streamproc.imports.receipts import InputFile

        file = InputFile.at(self._path, self._observer, self._encoding)
        self._summary = file.summary or self._summary
        return (one for one in file.items if not isinstance(one, Notice))

    def _readable[T](self, found: Iterable[T | Unreadable]) -> Iterator[T]:
        from streamproc.formats.records import Unreadable

        for one in found:
            self._read += 1
            if isinstance(one, Unreadable):
                self._problems.append(f"{self._path.name} line {one.line}: {one.cause}")
            else:
                yield one
        if len(self._problems) == self._read:
            raise UserError(self._problems[0] if self._problems else f"{self._path.name} has no records.")
        if self._whole and self._problems:
            raise UserError(f"{self._problems[0]}. Nothing was replaced: mend the file, or leave out --replace.")
        if self._whole and self._summary.may_be_cut_off:
            raise UserError(f"{self._path.name} may be cut off. Nothing was replaced: mend it, or leave out --replace.")
        for warning in self._summary.warnings():
            say(f"note: {self._path.name}: {warning}")
        for problem in self._problems[:_SHOWN]:
            say(problem)
        if len(self._problems) > _SHOWN:
            say(f"{self._path.name}: {len(self._problems) - _SHOWN:,} more records could not be read.")


def settings_in[E: Event](path: Path | None, kind: type[E]) -> E | None:
    from streamproc.events.wire import validate

    try:
        return validate(kind, tomllib.loads(path.read_text(encoding="utf-8-sig"))) if path else None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None


def say_recorded(said: Feedback) -> None:
    """With the title, since an id may be mistyped or belong to two papers."""
    if said.lacks_text:
        say(f"note: the stream has no paper {said.paper.id!r}. This trains once it is streamed, or in a training file.")
    else:
        say(f"Recorded for {said.paper.id}: {said.paper.title:.100}")


def _parsed[T](parse: Callable[[Any], T], record: object, line: int) -> T | Unreadable:
    from streamproc.events.wire import InvalidEventError
    from streamproc.formats.records import Unreadable

    try:
        return parse(record)
    except InvalidEventError as error:
        return Unreadable(line, str(error), "")


def in_batches[T](papers: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(papers)
    return iter(lambda: list(islice(remaining, 1_000)), [])
