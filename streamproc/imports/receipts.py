"""The account of one import: read = new + seen before + unreadable."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from streamproc.errors import UserError
from streamproc.events.outputs import DeadLetter
from streamproc.events.paper import Notice
from streamproc.events.topics import Topic
from streamproc.formats.reading import read
from streamproc.formats.records import Item, Unreadable
from streamproc.formats.summary import FileSummary
from streamproc.identity.notices import names, notice_handles
from streamproc.review.stages import is_kept
from streamproc.runners.runner import Observer
from streamproc.store.ledgers import Ledgers
from streamproc.wording import counted

REMEMBERED = 30_000
"""Repeats further apart than this count as new on a receipt. The review still recognises them."""
SHOWN_PROBLEMS = 1_000


class InputFile(NamedTuple):
    """Records to import, and what to call the place that they came from."""

    name: str
    items: Iterable[Item]
    summary: FileSummary | None = None
    """If they come from a file, what reading it showed. It is complete once `items` are used up."""

    @classmethod
    def at(cls, path: Path, observer: Observer, encoding: str | None = None) -> Self:
        name = path.name.encode(errors="replace").decode()
        size = path.stat().st_size if path.is_file() else 0
        records = read(path, lambda done: observer.progressed(f"Reading {name}", done, size), encoding)
        return cls(name, records, records.summary)


class Problem(NamedTuple):
    origin: str
    cause: str


@dataclass
class Receipt:
    source: str
    """The file's name."""
    source_id: str = ""
    """The review's source that it became, if any."""
    new: int = 0
    seen_before: int = 0
    unreadable: int = 0
    decisions: int = 0
    """How many decisions came with the papers."""
    notices: int = 0
    """How many of the new records were notices, such as retractions. They are no search results."""
    notices_about_includes: int = 0
    problems: list[Problem] = field(default_factory=list)
    """The first of the unreadable records. All of them are dead letters."""
    notes: list[str] = field(default_factory=list)
    file: FileSummary | None = None
    """The file's format and first titles, and how many of its papers have an abstract, a year and a DOI."""

    @property
    def read(self) -> int:
        return self.new + self.seen_before + self.unreadable

    def count(self, *, seen_before: bool) -> None:
        self.seen_before += seen_before
        self.new += not seen_before

    def count_notices(self, notices: Sequence[Notice], ledgers: Ledgers, review_ids: list[str]) -> None:
        """One record's notices."""
        handles = [handle for notice in notices for handle in notice_handles(notice)]
        self.new += 1
        self.notices += 1
        kept = (
            ledgers.paper(text) for one in ledgers.holding(review_ids, handles) if is_kept(one) for text in one.texts
        )
        self.notices_about_includes += any(names(notice, copy) for copy in kept for notice in notices)

    def reject(self, record: Unreadable, topic: Topic, now: datetime) -> DeadLetter:
        origin = f"{self.source} line {record.line}"
        self.unreadable += 1
        if len(self.problems) < SHOWN_PROBLEMS:
            self.problems.append(Problem(origin, record.cause))
        return DeadLetter.of(topic, origin, record.cause, record.excerpt.encode(), now, whole=False)

    def close(self, file: FileSummary | None) -> None:
        if file and file.format:
            self.file = file
            self.notes += file.warnings()
        if self.notices:
            self.notes.append(
                f"{counted(self.notices, 'notice')}, {self.notices_about_includes:,} about your includes."
            )


class IncompleteImportError(UserError):
    """Some files could not be read to their end. The receipts tell what was taken in all the same."""

    def __init__(self, causes: Iterable[str], receipts: list[Receipt]) -> None:
        self.causes, self.receipts = list(causes), receipts
        taken = sum(receipt.new + receipt.seen_before for receipt in receipts)
        super().__init__("; ".join(self.causes) + (f" (all else was taken in: {taken:,} papers)" if taken else ""))
