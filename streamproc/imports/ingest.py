"""Puts papers on the shared stream."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from streamproc.errors import UserError
from streamproc.events.outputs import DeadLetter
from streamproc.events.paper import NEEDS_CONTENT, Notice, Paper
from streamproc.events.topics import Topic
from streamproc.events.wire import digest
from streamproc.formats.records import Item, Reading, Unreadable
from streamproc.identity.clusters import Deduplicator
from streamproc.imports.receipts import REMEMBERED, IncompleteImportError, InputFile, Receipt
from streamproc.runners.runner import Outgoing, Runner
from streamproc.stages.records import is_bare_notice

_LOT = 1_000


def ingest(runner: Runner, files: Iterable[InputFile]) -> list[Receipt]:
    """Return once the papers are durable."""
    reader, receipts, failures = _StreamReader(runner), [], []
    for file in files:
        receipts.append(receipt := Receipt(file.name))
        try:
            publish_in_lots(runner, reader.events(file, receipt))
        except UserError as error:  # such as a file that is cut off: what came before that is good
            failures.append(str(error))
        receipt.close(file.summary)
    if failures:
        raise IncompleteImportError(failures, receipts)
    return receipts


def publish_in_lots(runner: Runner, events: Iterable[Outgoing]) -> None:
    """So that no other writer waits long. If the events end in a UserError, those before it are published."""
    lot: list[Outgoing] = []
    try:
        for event in events:
            lot.append(event)
            if len(lot) == _LOT:
                full, lot = lot, []
                runner.publish(full)
    except UserError:
        runner.publish(lot)
        raise
    runner.publish(lot)


def as_paper(item: Item) -> Paper | Unreadable:
    """The record as the stream carries it, without its decisions."""
    if isinstance(item, Notice):
        own_id = "" if item.doi or item.pmid else digest(item.title, *item.authors)
        return Paper(id=own_id, doi=item.doi, pmid=item.pmid, notices=(item,))
    if item.paper is not None and not item.paper.is_bare:
        return item.paper
    return Unreadable(item.line, NEEDS_CONTENT, item.paper.id) if isinstance(item, Reading) else item


class _StreamReader:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._earlier = Deduplicator(window=REMEMBERED)

    def events(self, file: InputFile, receipt: Receipt) -> Iterator[Paper | DeadLetter]:
        for paper in map(as_paper, file.items):
            if isinstance(paper, Unreadable):
                yield receipt.reject(paper, Topic.PAPERS, self._runner.clock())
                continue
            if is_bare_notice(paper):
                receipt.count_notices(paper.notices, self._runner.store.ledgers, self._review_ids)
            else:
                receipt.count(seen_before=self._earlier.add(paper).same is not None)
            yield paper

    @cached_property
    def _review_ids(self) -> list[str]:
        self._runner.catch_up()
        return [review.id for review in self._runner.store.ledgers.reviews()]
