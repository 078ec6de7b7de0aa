"""One run of one feed. The order is always: papers, then the marks that say they were sent, then the checkpoint."""

import logging
from collections.abc import Callable, Iterator
from datetime import date, datetime
from typing import Literal, NamedTuple

from streamproc.errors import UserError
from streamproc.events.feed import Feed, FeedHealth, FeedMarks
from streamproc.events.inbox import Document
from streamproc.events.outputs import Alert
from streamproc.events.paper import Notice
from streamproc.events.source import SearchDetails
from streamproc.events.wire import digest, encode
from streamproc.feeds import sources
from streamproc.feeds.batches import DAY, Batch, PassedOver, QueryWarning, Run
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
    def __init__(self, runner: Runner, before: FeedHealth, exists: Callable[[Feed], bool]) -> None:
        self._runner, self._exists = runner, exists
        self._feed, self._progress = before.feed, before.progress
        self._today = runner.clock().date()
        self._marks: set[str] = set()
        self._receipts: list[Receipt] = []
        self._errors: list[UserError] = []
        self._warnings: dict[str, None] = {}
        self._brought = 0

    def run(self, client: Client) -> Outcome:
        try:
            self._recall()
            for batch in sources.batches(client, Run(self._feed, self._today, self._progress.complete_to, self._marks)):
                self._take(batch)
                if self._should_stop() or not self._exists(self._feed):
                    break
        except UserError as error:
            self._errors.append(error)
        except Exception:
            log.exception("Feed %s failed", self._feed.id)
            self._errors.append(UserError("a fault in streamproc or on its machine stopped the run: see the log"))
        return Outcome(self._finish(), self._receipts)

    def _should_stop(self) -> bool:
        """A bad file or an incomplete week must not hold up the next, but a service that is down is left in peace."""
        if self._feed.folder:
            return False
        return len(self._errors) >= _MOST_SHORTFALLS or not all(isinstance(it, ShortfallError) for it in self._errors)

    def _recall(self) -> None:
        expired = []
        for key, document in self._runner.store.documents(FeedMarks, self._feed.key).items():
            if document.until and document.until < self._today:
                expired.append(Document.removal(FeedMarks, key))
            else:
                self._marks.update(document.marks)
        self._runner.publish(expired)

    def _take(self, batch: Batch) -> None:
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
        search = SearchDetails(database=feed.service, strategy=feed.query)
        own = OwnFile(file, search=search, name=f"Feed {feed.id}", feed=feed.source_id)
        return add_files(self._runner, feed.review_id, [own])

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
        now, errors = self._runner.clock(), self._errors
        if not errors:
            self._advance(self._today)
        others = f" (and {len(errors) - 1:,} more)" if len(errors) > 1 else ""
        before = self._progress
        progress = before.model_copy(
            update={
                "tried": now,
                "brought": self._brought,
                "last_news": now if self._brought else before.last_news,
                "failures": before.failures + 1 if errors else 0,
                "error": f"{str(errors[0]).encode(errors='replace').decode():.1000}{others}" if errors else "",
                "warning": " ".join(self._warnings)[:1000] if self._warnings or self._brought else before.warning,
            }
        )
        health = FeedHealth.of(self._feed, progress, now)
        was = FeedHealth.of(self._feed, before, before.tried or now)
        if self._exists(self._feed):
            if health.state not in ("ok", was.state):  # once a spell
                self._runner.publish([alert_about(health, str(before.tried), now)])
            self._runner.publish([Document.of(self._feed.key, progress)])
        return health


def _mark(batch: Batch, item: Item | PassedOver) -> str:
    """A revised record has a new mark, and so has one that comes again in another file."""
    if isinstance(item, PassedOver):
        return item.mark
    if isinstance(item, Unreadable):
        content = item.cause + item.excerpt
    else:
        content = encode(item if isinstance(item, Notice) else item.paper).decode()
    return digest(batch.name if batch.is_file else "", content)[:16]


def alert_about(health: FeedHealth, spell: str, now: datetime) -> Alert:
    """Alerts with one `spell` are one alert."""
    kind: Literal["feed_failed", "feed_silent"] = "feed_failed" if health.state == "failing" else "feed_silent"
    return Alert(
        id=digest(health.feed.key, kind, spell),
        kind=kind,
        message=f"Feed {health.feed.id!r} is {health.summary}",
        time=now,
        review_id=health.feed.review_id,
    )
