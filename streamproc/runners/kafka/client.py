"""The Kafka runner as a command sees it: it publishes to the topics, and folds them into a cache to read."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from streamproc.errors import UserError
from streamproc.events.topics import Record, Topic
from streamproc.events.wire import digest
from streamproc.runners.kafka.cluster import Cluster, Place, TrimmedError
from streamproc.runners.kafka.installation import UPGRADED, connect
from streamproc.runners.kafka.snapshots import Snapshots
from streamproc.runners.routing import messages
from streamproc.runners.runner import INPUTS, Clock, Observer, Outgoing
from streamproc.settings import Settings
from streamproc.store.store import FOLDED, Store

_Reader = Callable[[dict[Place, range]], Iterator[list[Record]]]

_FEW_OFFSETS = 2


def cache_folder(settings: Settings, cluster: Cluster) -> Path:
    """The caches of earlier topics with the same names are deleted."""
    caches, name = settings.home / "kafka", digest(cluster.id, settings.prefix)
    folder = caches / f"{name}-{cluster.installation_id}"
    for earlier in set(caches.glob(f"{name}*")) - {folder}:
        shutil.rmtree(earlier, ignore_errors=True)
    return folder


class KafkaRunner:
    def __init__(
        self,
        settings: Settings,
        observer: Observer,
        clock: Clock,
        cluster: Cluster | None = None,
        cache: str = "reader",
    ) -> None:
        self.settings = settings
        self.observer = observer
        self.clock = clock
        self.cluster = cluster or connect(settings)
        self.ledger_count = self.cluster.partitions[Topic.INBOX]
        self.store_path = cache_folder(settings, self.cluster) / f"{cache}.sqlite"
        self.store = Store(self.store_path, durable=False)
        self.snapshots = Snapshots(self.cluster, self.store, self.store_path.parent, observer)
        self._last_committed: dict[Place, int] = {}

    def publish(self, events: Iterable[Outgoing]) -> None:
        self.cluster.send(messages(events, self.ledger_count, self.observer))

    def catch_up(self, topics: Sequence[Topic] = FOLDED) -> None:
        self.fold(self.cluster.places(topics))

    def fold(self, places: Iterable[Place]) -> None:
        places = list(places)
        starts = {place: self.folded_to(place) + 1 for place in places}  # before the ends: other threads fold too
        spans = {place: range(starts[place], end) for place, end in self.cluster.ends(starts).items()}
        if any(span.start > span.stop for span in spans.values()):
            raise UserError(f"The topics hold less than their cache. If they were replaced, delete {self.store_path}.")
        entries = {place: spans.pop(place) for place in places if place[0] is Topic.ENTRIES and spans[place]}
        for records in self._read(self.cluster.read, spans, "Catching up"):
            self._fold(records)
        if entries:
            self._fold_entries(entries)

    def folded_to(self, place: Place) -> int:
        return self.store.db.position(f"{place[0]}/{place[1]}")

    def settle(self) -> None:
        pass

    def replay(self, topic: Topic, task: str = "") -> Iterator[list[Record]]:
        ends = self.cluster.ends(self.cluster.places([topic]))
        spans = {place: range(first, ends[place]) for place, first in self.cluster.beginnings(ends).items()}
        return self._read(self.cluster.read, spans, task)

    def unprocessed(self, topic: Topic) -> Iterator[list[Record]]:
        return self.cluster.read(self.backlog(self.cluster.places([topic])))

    def lag(self) -> dict[Topic, int]:
        lag = dict.fromkeys(INPUTS, 0)
        for (topic, _), span in self.backlog(self.cluster.places(INPUTS)).items():
            lag[topic] += len(span)
        return lag

    def countdown(self, topics: Sequence[Topic]) -> Callable[[], int]:
        ends = self.cluster.ends(self.cluster.places(topics))
        return lambda: sum(len(range(span.start, ends[place])) for place, span in self.backlog(ends).items())

    def backlog(self, places: Iterable[Place]) -> dict[Place, range]:
        """The offsets that the workers have yet to commit, in the partitions that have any."""
        # Commits before ends: what a stage passed on before its commit then shows in the next topic's end.
        committed = self.cluster.committed(places)
        spans = {place: range(committed[place], end) for place, end in self.cluster.ends(committed).items()}
        spans = {place: span for place, span in spans.items() if span}
        # A transaction's marker and its aborted records take offsets that nobody commits. So a backlog that is
        # short, or has not moved, counts only if there is a record in it.
        doubtful = {
            place: span
            for place, span in spans.items()
            if len(span) <= _FEW_OFFSETS or span.start == self._last_committed.get(place)
        }
        for place, first in self.cluster.beginnings(doubtful).items():
            if place[0] is Topic.PAPERS and first > doubtful[place].start:
                del doubtful[place]  # papers that expired unread count until a worker has accounted for them
        self._last_committed |= committed
        empty = doubtful.keys() - self.cluster.occupied(doubtful)
        return {place: span for place, span in spans.items() if place not in empty}

    def for_another_thread(self) -> KafkaRunner:
        return KafkaRunner(self.settings, self.observer, self.clock, cache=self.store_path.stem)

    def close(self) -> None:
        self.store.db.close()
        self.cluster.close()

    def _fold_entries(self, spans: dict[Place, range]) -> None:
        """From a partition's snapshot, if the cache has nothing of it or its next entries have been deleted."""
        tried = None
        while True:
            firsts = self.cluster.beginnings(spans)
            lacking = [place for place in spans if self.folded_to(place) < max(firsts[place] - 1, 0)]
            standing = dict(self.snapshots.standing()) if lacking else {}
            try:
                for snapshot in filter(None, (standing.get(partition) for _, partition in lacking)):
                    self.snapshots.load(snapshot)
                left = {place: range(self.folded_to(place) + 1, span.stop) for place, span in spans.items()}
                for records in self._read(self.cluster.read_all, left, "Catching up"):
                    self._fold(records)
                return
            except TrimmedError:
                if tried == (firsts, standing):  # not for a newer snapshot, then
                    raise
                tried = firsts, standing

    def _fold(self, records: list[Record]) -> None:
        topic, partition = place = records[0].topic, records[0].partition
        with self.store.db.transaction():
            folded_to = self.folded_to(place)
            if new := [record for record in records if record.offset > folded_to and record.key != UPGRADED]:
                self.store.fold(new)
            if topic is Topic.ENTRIES:
                self.snapshots.count_entry_bytes(partition, sum(len(record.value) for record in new))
            self.store.db.advance(records[-1].source, records[-1].offset)

    def _read(self, read: _Reader, spans: dict[Place, range], task: str) -> Iterator[list[Record]]:
        total, done = sum(map(len, spans.values())), 0
        for records in read(spans):
            yield records
            done += len(records)
            self.observer.progressed(task, done, total)
        self.observer.progressed(task, total, total)
