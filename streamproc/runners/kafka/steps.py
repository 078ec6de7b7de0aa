"""What each agent does with a batch, and in which order it makes things durable.

Each step returns only when all that it wrote is acknowledged. The agent lets the batch be committed after that.
"""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress

from streamproc.events.entries import ReviewState
from streamproc.events.inbox import Tally
from streamproc.events.requests import JOBS, WorkRequest
from streamproc.events.tagged import untag
from streamproc.events.topics import Record, Topic
from streamproc.events.wire import InvalidEventError, decode
from streamproc.review.entry import Entry
from streamproc.runners.crashes import CrashGuard
from streamproc.runners.kafka.client import KafkaRunner
from streamproc.runners.kafka.cluster import Place
from streamproc.runners.kafka.gaps import GapFiller
from streamproc.runners.kafka.requests import Requester
from streamproc.runners.looking_back import LookBack
from streamproc.runners.retraining import Retrainer
from streamproc.runners.scoring import LiveScorer
from streamproc.stages import background
from streamproc.stages.intake import intake
from streamproc.stages.ledger import enter
from streamproc.store.store import entry_messages

_FOR_SCORING = (Topic.MODELS, Topic.BACKGROUND)
_BACKGROUND_QUIET_SECONDS = 2
_BACKGROUND_WAIT_SECONDS = 60


class Steps:
    """For one thread. `trains` says whether a review is still this worker's to train."""

    def __init__(self, runner: KafkaRunner, trains: Callable[[str], bool] = lambda _: True) -> None:
        self._runner = runner
        self._store = runner.store
        self._cluster = runner.cluster
        self._gaps = GapFiller(runner.cluster, self._resume_from)
        self._scorer = LiveScorer(runner.store)
        self._requester = Requester(runner)
        self._retrainer = Retrainer(runner, trains)
        self._look_back = LookBack(runner)
        self._background = (0, 0.0)
        """Its size, and since when."""

    def warm_up(self) -> None:
        """Load the models before joining the group, so that no partition waits for it."""
        self._runner.catch_up(_FOR_SCORING)
        self._scorer.warm_up()

    def score(self, delivered: Sequence[Record]) -> None:
        for records in self._unbroken(delivered):
            # Fetch, then read `models` to the end, then score: a model published later looks back over this batch.
            self._runner.catch_up(_FOR_SCORING)
            self._scorer.current()  # a model that cannot be loaded is no record's fault
            guarded = CrashGuard(self._runner, "score", self._scorer.score).run(records)
            results = (
                event for scored in guarded.results for event in (*scored.sampled, *scored.outputs, *scored.inbox)
            )
            self._runner.publish([*results, *guarded.set_aside])

    def intake(self, delivered: Sequence[Record]) -> None:
        for records in self._unbroken(delivered):
            guarded = CrashGuard(self._runner, "intake", lambda batch: list(intake(batch))).run(records)
            self._runner.publish([*(event for events in guarded.results for event in events), *guarded.set_aside])

    def enter(self, delivered: Sequence[Record]) -> set[str]:
        """Return the reviews that changed."""
        entries = [entry for records in self._unbroken(delivered) for entry in self._commit(records)]
        return {change.id for entry in entries for change in entry.changes if isinstance(change, ReviewState)}

    def request_what_is_due(self, review_ids: Collection[str]) -> None:
        self._requester.request(review_ids)

    def retrain(self, requests: Sequence[Record]) -> set[str]:
        """Return the reviews that got a new model."""
        self._wait_for_background()
        requested = self._requested(requests)
        rebuilt = self._retrainer.run(requested)
        if JOBS in requested:
            self._retrainer.run_jobs()
        return rebuilt

    def look_back(self, requests: Sequence[Record]) -> None:
        self._look_back.run(self._requested(requests))

    def skip_expired(self, places: Collection[Place]) -> dict[Place, int]:
        """Account for papers that expired unread, even if no later one comes. Return where each place now goes on."""
        committed = self._cluster.committed(places)
        firsts = self._cluster.beginnings(places)
        return {place: self._gaps.resume(place) for place in places if firsts[place] > committed[place]}

    def _commit(self, records: Sequence[Record]) -> list[Entry]:
        """The commit order: outputs, then entries, then the cache. After a crash at any point, a rerun is harmless."""
        with self._store.db.transaction():
            guarded = CrashGuard(self._runner, "ledger", self._enter).run(records)
            entries = [entered for result in guarded.results for entered in result]
            self._runner.publish([*(output for _, entry in entries for output in entry.outputs), *guarded.set_aside])
            messages = [message for record, entry in entries for message in entry_messages(record, entry.changes)]
            written = self._cluster.send(messages)
            # The cache holds these already, so it need not read them back, unless someone else wrote before them.
            for place, offsets in written.items():
                if offsets.start == self._runner.folded_to(place) + 1:
                    self._store.db.advance(f"{Topic.ENTRIES}/{place[1]}", offsets.stop - 1)
                    size = sum(len(message.value or b"") for message in messages if message.partition == place[1])
                    self._runner.snapshots.count_entry_bytes(place[1], size)
        for _, entry in entries:
            self._runner.observer.entered(entry)
        return [entry for _, entry in entries]

    def _enter(self, records: Sequence[Record]) -> list[tuple[Record, Entry]]:
        entries = []
        for record in records:
            if record.offset > self._store.entered_to(record.partition):
                entries.append(
                    (record, enter(untag(record.value), self._store.partition(record.partition), record.time))
                )
                self._store.mark_entered(record.partition, record.offset)
        return entries

    def _requested(self, requests: Sequence[Record]) -> set[str]:
        """The reviews that these name, with the cache brought up to date for them."""
        review_ids = set()
        for request in (request for batch in self._gaps.unbroken(requests) for request in batch):
            with suppress(InvalidEventError):  # a stranger's record
                review_ids.add(decode(WorkRequest, request.value).review_id)
        ledgers = {request.partition for request in requests if request.partition < self._runner.ledger_count}
        self._runner.fold([*((Topic.ENTRIES, one) for one in ledgers), *self._cluster.places(_FOR_SCORING)])
        return review_ids

    def _wait_for_background(self) -> None:
        """While a young stream pours in, a model built now would be outgrown in a moment."""
        deadline = time.monotonic() + _BACKGROUND_WAIT_SECONDS
        while (now := time.monotonic()) < deadline:
            self._runner.catch_up([Topic.BACKGROUND])
            if (size := self._store.background.extent().size) != self._background[0]:
                self._background = size, now
            if not 0 < size < background.SIZE or now - self._background[1] >= _BACKGROUND_QUIET_SECONDS:
                return
            time.sleep(_BACKGROUND_QUIET_SECONDS / 8)

    def _unbroken(self, delivered: Sequence[Record]) -> Iterator[list[Record]]:
        for records in self._gaps.unbroken(delivered):
            yield records
            self._runner.observer.processed(records)

    def _resume_from(self, place: Place, finished_here: int) -> int:
        topic, partition = place
        if topic is Topic.INBOX:  # another worker may have been here since, and its entries say how far it came
            first = self._cluster.beginnings([place])[place]  # before the fold, which covers all trimmed by then
            self._runner.fold([(Topic.ENTRIES, partition)])
            return max(self._store.entered_to(partition) + 1, first)
        unread = max(self._cluster.committed([place])[place], finished_here)
        first = self._cluster.beginnings([place])[place]
        if topic is Topic.PAPERS and first > unread:  # the ledger knows which were counted, even if commits are lost
            self._runner.publish([Tally(source=f"{topic}/{partition}", outcomes=(), expired_before=first)])
        return max(unread, first)
