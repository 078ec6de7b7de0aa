"""Upgrades the ledgers of a backup of format 1, in a store of their own, so that only today's events are restored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from streamproc.events.inbox import Document
from streamproc.events.tagged import untag
from streamproc.events.wire import Event
from streamproc.runners.runner import Runner
from streamproc.runners.upgrading import upgrades
from streamproc.stages.ledger import enter
from streamproc.store.snapshot import ledger_events
from streamproc.store.store import Store


def upgraded_ledgers(runner: Runner, ledgers: Iterable[bytes], unprocessed: Iterable[bytes]) -> Iterator[Event]:
    """Both are tagged lines. A team or a search log may be among those that no worker had entered."""
    with TemporaryDirectory() as folder:
        store = Store(Path(folder) / "upgrade.sqlite", durable=False)
        now = runner.clock().replace(microsecond=0)  # so a repeat has lines of the same lengths, in the same batches
        with closing(store.db):
            with store.db.transaction():
                for line in ledgers:
                    enter(untag(line), store.partition(0), now)
                waiting = (item for line in unprocessed for item in untag(line) if isinstance(item, Document))
                reviews, documents = store.ledgers.reviews(), [*store.all_documents(), *waiting]
                # The backup's totals leave out the papers that it retains.
                expired = store.ledgers.outcomes().get("papers_scored", 0) > 0
                items = upgrades(reviews, documents, runner.settings.retention, stream_incomplete=expired)
                enter(items, store.partition(0), now)
            yield from ledger_events(store, Counter())
