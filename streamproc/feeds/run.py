"""One run of one feed. The order is always: papers, then the marks that say they were sent, then the checkpoint."""

import logging
from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple

from streamproc.errors import UserError
from streamproc.events.feed import SERVICE_NAMES, FeedHealth, FeedMarks
from streamproc.events.inbox import Document, SourceAdded
from streamproc.events.paper import Notice
from streamproc.events.source import SearchDetails, Source
from streamproc.events.wire import digest, encode
from streamproc.feeds import sources
from streamproc.feeds.batches import DAY, FeedBatch, PassedOver, QueryWarning, Run
from streamproc.feeds.client import Client
from streamproc.feeds.paging import ShortfallError
from streamproc.formats.records import Item, Unreadable
from streamproc.imports.ingest import ingest
from streamproc.imports.own_files import OwnFile
from streamproc.imports.receipts import InputFile, Receipt
from streamproc.imports.sources import add_files
from streamproc.runners.runner import Runner

log = logging.getLogger(__name__)

_MARKS_A_DOCUMENT = 10_000
_MOST_SHORTFALLS = 3


class Outcome(NamedTuple):
    health: FeedHealth
    receipts: list[Receipt]


class FeedRun:
    def __init__(self, runner: Runner, before: FeedHealth, look: Callable[[], FeedHealth | None]) -> None:
        """`look` gives the feed's health now, or nothing if it has gone."""
        self._runner, self._before, self._look = runner, before, look
        self._feed, self._progress = before.feed, before.progress
        self._today = runner.clock().date()
        self._marks: set[str] = set()
        self._receipts: list[Receipt] = []
        self._errors: list[UserError] = []
        self._warnings: dict[str, None] = {}
        self._brought = self._new_papers = 0
        self._was_interrupted = False

    def run(self, client: Client) -> Outcome:
        try:
            self._recall()
            for batch in sources.batches(client, Run(self._feed, self._today, self._progress.complete_to, self._marks)):
                self._take(batch)
                if self._should_stop():
                    break
        except UserError as error:
            self._errors.append(error)
        except Exception:
            log.exception("Feed %s failed", self._feed.id)
            self._errors.append(UserError("a fault in streamproc or on its machine stopped the run: see the log"))
        return Outcome(self._finish(), self._receipts)

    def _should_stop(self) -> bool:
        """A bad file or an incomplete week must not hold up the next, but a service that is down is left in peace."""
        health = self._look()
        self._was_interrupted = health is None or health.state == "paused"
        if self._was_interrupted or self._feed.folder:
            return self._was_interrupted
        return len(self._errors) >= _MOST_SHORTFALLS or not all(isinstance(it, ShortfallError) for it in self._errors)

    def _recall(self) -> None:
        expired = []
        for key, document in self._runner.store.documents(FeedMarks, self._feed.key).items():
            if document.until and document.until < self._today:
                expired.append(Document.removal(FeedMarks, key))
            else:
                self._marks.update(document.marks)
        self._runner.publish(expired)

    def _take(self, batch: FeedBatch) -> None:
        name, marks = f"feed {self._feed.id}: {batch.name}", list[str]()
        faults: list[UserError] = []

        def news() -> Iterator[Item]:
            try:
                for item in batch.items:
                    if isinstance(item, QueryWarning):
                        self._warnings[item.text] = None
                        continue
                    if (mark := _mark(batch, item)) in self._marks:
                        continue
                    marks.append(mark)
                    if not isinstance(item, PassedOver):
                        yield item
            except UserError as error:  # what came before it is good, and gets its receipt
                faults.append(error)

        receipts = self._bring_in(InputFile(name, news(), batch.summary))
        self._receipts += (receipt for receipt in receipts if receipt.read)
        self._brought += sum(receipt.new + receipt.seen_before for receipt in receipts)
        self._new_papers += sum(receipt.new - receipt.notices for receipt in receipts)
        self._errors += faults
        self._remember(marks, sources.remembered_until(self._feed, self._today))
        if not faults:
            self._remember(list(batch.marks), None)
        if batch.complete_to and not self._errors and self._advance(batch.complete_to):
            self._runner.publish([Document.of(self._feed.key, self._progress)])

    def _bring_in(self, file: InputFile) -> list[Receipt]:
        feed = self._feed
        if feed.review_id is None:
            return ingest(self._runner, [file])
        source = self._source(feed.review_id)
        own = OwnFile(file, only_likely=source.only_likely, search=source.search, name=source.name, feed=source.id)
        return add_files(self._runner, feed.review_id, [own])

    def _source(self, review_id: str, searched: date | None = None) -> Source:
        """The feed as a line of its review's search log."""
        feed = self._feed
        search = SearchDetails(
            method="register" if feed.service == "clinicaltrials" else "database",
            database=SERVICE_NAMES.get("pubmed" if feed.service == "pubmed-updates" else feed.service, ""),
            strategy=feed.query,
            searched=searched,
        )
        return Source(
            review_id=review_id,
            id=feed.source_id,
            kind="feed",
            name=f"Feed {feed.id}",
            added=self._runner.clock(),
            only_likely=feed.only_likely,
            search=search,
        )

    def _remember(self, marks: list[str], until: date | None) -> None:
        self._marks.update(marks)
        parts = (marks[start : start + _MARKS_A_DOCUMENT] for start in range(0, len(marks), _MARKS_A_DOCUMENT))
        self._runner.publish(
            Document.of(f"{self._feed.key}/{digest(*part)}", FeedMarks(marks=tuple(part), until=until))
            for part in parts
        )

    def _advance(self, day: date) -> bool:
        """Today is fetched too, but is not complete until it is over."""
        day = min(day, self._today - DAY)
        if moves := day > (self._progress.complete_to or self._feed.since - 2 * DAY):
            self._progress = self._progress.model_copy(update={"complete_to": day})
        return moves

    def _finish(self) -> FeedHealth:
        """A run that was cut short by a pause is not noted, so that the next is due as soon as the pause ends."""
        now, errors, before, feed = self._runner.clock(), self._errors, self._before.progress, self._feed
        if (health := self._look()) is None or self._was_interrupted:
            return health or self._before
        if not errors:
            self._advance(self._today)
            if feed.review_id and not feed.folder:  # a search that finds nothing has still been made
                self._runner.publish([SourceAdded(source=self._source(feed.review_id, self._today))])
        others = f" (and {len(errors) - 1:,} more)" if len(errors) > 1 else ""
        fields = {
            "tried": now,
            "succeeded": self._before.last_success if errors else now,
            "brought": self._brought,
            "new_to_review": self._new_papers if feed.review_id else None,
            "last_news": now if self._brought else before.last_news,
            "failures": before.failures + 1 if errors else 0,
            "error": f"{str(errors[0]).encode(errors='replace').decode():.1000}{others}" if errors else "",
            "warning": " ".join(self._warnings)[:1000] if self._warnings or self._brought else before.warning,
        }
        self._runner.publish([Document.of(feed.key, self._progress.model_copy(update=fields))])
        return self._look() or health


def _mark(batch: FeedBatch, item: Item | PassedOver) -> str:
    """A revised record has a new mark, and so has one that comes again in another file."""
    if isinstance(item, PassedOver):
        return item.mark
    if isinstance(item, Unreadable):
        content = item.cause + item.excerpt
    else:
        content = encode(item if isinstance(item, Notice) else item.paper).decode()
    return digest(batch.name if batch.is_file else "", content)[:16]
