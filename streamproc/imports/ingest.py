"""Puts papers on the stream."""

from collections.abc import Iterable, Iterator

from streamproc.errors import UserError
from streamproc.events.outputs import DeadLetter
from streamproc.events.paper import NEEDS_CONTENT, Notice, Paper
from streamproc.events.topics import Topic
from streamproc.formats.records import Reading, Unreadable
from streamproc.imports.receipts import Clerk, IncompleteImportError, Receipt, Source
from streamproc.runners.runner import Runner

_LOT = 1_000


def ingest(runner: Runner, sources: Iterable[Source], review_id: str | None = None) -> list[Receipt]:
    """Return once the papers are durable. With `review_id`, they are that review's own search results."""
    if review_id is not None:
        runner.catch_up()
        runner.store.ledgers.review(review_id)
    clerk, receipts, failures = Clerk(runner, review_id), [], []
    for source in sources:
        receipts.append(receipt := Receipt(source.name))
        lot: list[Paper | DeadLetter] = []
        try:
            for event in _events(source, receipt, clerk, review_id):
                lot.append(event)
                if len(lot) == _LOT:
                    runner.publish(lot)
                    lot.clear()
        except UserError as error:  # such as a file that is cut off: what came before that is good
            failures.append(str(error))
        runner.publish([*lot, *(clerk.log_search(receipt, review_id) if review_id else ())])
    if failures:
        raise IncompleteImportError(failures, receipts)
    return receipts


def _events(source: Source, receipt: Receipt, clerk: Clerk, review_id: str | None) -> Iterator[Paper | DeadLetter]:
    for item in source.items:
        if isinstance(item, Notice):
            receipt.new += 1
            yield Paper(doi=item.doi, pmid=item.pmid, notices=(item,))
        elif (paper := item.paper) is None or paper.is_bare:
            fault = item if isinstance(item, Unreadable) else Unreadable(item.line, NEEDS_CONTENT, item.paper.id)
            yield clerk.reject(receipt, fault, Topic.PAPERS)
        else:
            clerk.count(receipt, paper)
            if review_id and not receipt.notes and isinstance(item, Reading) and item.votes:
                receipt.notes.append("Its decisions were not applied. `review add ID --decisions FILE` applies them.")
            yield paper.model_copy(update={"search_of": review_id}) if review_id else paper
