"""The account of one import: read = new + seen before + unreadable."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self
from zlib import crc32

from streamproc.errors import UserError
from streamproc.events.inbox import Filed
from streamproc.events.outputs import DeadLetter
from streamproc.events.paper import Paper
from streamproc.events.review import Search
from streamproc.events.topics import Topic
from streamproc.formats.reading import read
from streamproc.formats.records import Item, Unreadable
from streamproc.identity.clusters import Deduplicator
from streamproc.runners.runner import Observer, Runner

REMEMBERED = 30_000
"""Repeats further apart than this count as new on a receipt. The ledger still recognises them."""
SHOWN_PROBLEMS = 1_000


class Source(NamedTuple):
    """Records to import, and what to call the place that they came from."""

    name: str
    items: Iterable[Item]

    @classmethod
    def file(cls, path: Path, observer: Observer, name: str | None = None) -> Self:
        name = (name or path.name).encode(errors="replace").decode()
        size = path.stat().st_size if path.is_file() else 0
        return cls(name, read(path, lambda done: observer.progressed(f"Reading {name}", done, size)))


class Problem(NamedTuple):
    origin: str
    cause: str


@dataclass
class Receipt:
    source: str
    new: int = 0
    seen_before: int = 0
    unreadable: int = 0
    decisions: int = 0
    """How many decisions came with the papers."""
    problems: list[Problem] = field(default_factory=list)
    """The first of the unreadable records. All of them are dead letters."""
    notes: list[str] = field(default_factory=list)
    checksum: int = 0
    """Of the papers, to know the same search again."""

    @property
    def read(self) -> int:
        return self.new + self.seen_before + self.unreadable


class IncompleteImportError(UserError):
    """Some files could not be read to their end. The receipts tell what was taken in all the same."""

    def __init__(self, causes: Iterable[str], receipts: list[Receipt]) -> None:
        taken = sum(receipt.new + receipt.seen_before for receipt in receipts)
        super().__init__("; ".join(causes) + (f" (all else was taken in: {taken:,} papers)" if taken else ""))
        self.receipts = receipts


class Clerk:
    """Keeps the receipts of one import. A paper is seen before if it came earlier in it, or if the review lists it."""

    def __init__(self, runner: Runner, review_id: str | None) -> None:
        self._runner = runner
        self._review_id = review_id if review_id and runner.store.ledgers.get(review_id) else None
        self._earlier = Deduplicator(window=REMEMBERED)

    def count(self, receipt: Receipt, paper: Paper) -> None:
        receipt.checksum = crc32(f"{paper.id}{paper.title}".encode(errors="replace"), receipt.checksum)
        repeated = self._earlier.add(paper).same is not None
        if repeated or (self._review_id and self._runner.store.ledgers.find(self._review_id, paper)):
            receipt.seen_before += 1
        else:
            receipt.new += 1

    def reject(self, receipt: Receipt, record: Unreadable, topic: Topic) -> DeadLetter:
        origin = f"{receipt.source} line {record.line}"
        receipt.unreadable += 1
        if len(receipt.problems) < SHOWN_PROBLEMS:
            receipt.problems.append(Problem(origin, record.cause))
        return DeadLetter.of(topic, origin, record.cause, record.excerpt.encode(), self._runner.clock(), whole=False)

    def log_search(self, receipt: Receipt, review_id: str) -> list[Filed]:
        """A line for the search log, unless the same records were logged before: PRISMA would count them twice."""
        key = f"{review_id}/{receipt.read}-{receipt.checksum:08x}"
        if not receipt.read or (not receipt.new and self._runner.store.documents(Search, key)):
            return []
        search = Search(
            review_id=review_id,
            source=receipt.source,
            time=self._runner.clock(),
            new=receipt.new,
            seen_before=receipt.seen_before,
            unreadable=receipt.unreadable,
        )
        return [Filed.of(key, search)]
