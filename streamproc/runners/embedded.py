"""The embedded runner: the log and the store in one SQLite file, and the stages in this process."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from filelock import FileLock

from streamproc.events.inbox import Item
from streamproc.events.jobs import JobRecord
from streamproc.events.outputs import DeadLetter
from streamproc.events.tagged import untag
from streamproc.events.topics import JOB_INPUTS, JOB_OUTPUTS, Record, Topic
from streamproc.events.wire import encode
from streamproc.runners.crashes import CrashGuard
from streamproc.runners.looking_back import LookBack
from streamproc.runners.parked import alert_long_parked
from streamproc.runners.retraining import Retrainer
from streamproc.runners.routing import messages
from streamproc.runners.runner import BATCH_BYTES, INPUTS, Clock, Observer, Outgoing
from streamproc.runners.upgrading import outdated, upgrade_reviews
from streamproc.settings import Settings
from streamproc.stages.intake import intake
from streamproc.stages.ledger import enter
from streamproc.store.log import Log
from streamproc.store.store import FOLDED, FOLDED_ON_REQUEST, Store

if TYPE_CHECKING:
    from streamproc.runners.scoring import LiveScorer

STORE_FILE = "streamproc.sqlite"
_RETAINED = (Topic.PAPERS, *FOLDED_ON_REQUEST)
_BATCH_LINES = 1_000
"""Another writer, such as a vote, waits for at most one batch."""

_Handler = Callable[[Sequence[Record]], None]


class EmbeddedRunner:
    def __init__(self, settings: Settings, observer: Observer, clock: Clock) -> None:
        self.settings = settings
        self.observer = observer
        self.clock = clock
        self.store_path = settings.home / STORE_FILE
        self.store = Store(self.store_path, durable=True)
        self._retrainer = Retrainer(self)
        self._db = self.store.db
        self._log = Log(self._db)
        self._handlers: dict[Topic, _Handler] = {
            **dict.fromkeys(FOLDED, self.store.fold),
            Topic.REVIEWS: self._intake,
            Topic.DECISIONS: self._intake,
            Topic.INBOX: self._inbox,
            **dict.fromkeys(JOB_INPUTS, self._intake),
        }
        upgrade_reviews(self, outdated(self))

    def publish(self, events: Iterable[Outgoing]) -> None:
        """All of them or none, and all but papers are then dealt with at once.

        What waits on other topics is left, so that a vote need not work through an import that is under way.
        """
        published = list(messages(events, 1, self.observer))
        topics = {*FOLDED, *(message.topic for message in published)}
        with self._db.transaction():
            self._log.append(published, self.clock().timestamp())
            while any(self._take(topic, handler) for topic, handler in self._handlers.items() if topic in topics):
                pass

    def catch_up(self, topics: Sequence[Topic] = ()) -> None:
        handlers = self._handlers | {topic: self.store.fold for topic in topics if topic in FOLDED_ON_REQUEST}
        while any(self._work_through(topic, handler) for topic, handler in handlers.items()):
            pass

    def settle(self) -> None:
        # One process at a time, or two would train the same models. Whoever waits finds the work done.
        with FileLock(self.settings.home / "settle.lock"):
            self._score_backlog()
            while self._train_and_look_back():
                self._score_backlog()
            self._expire()
            alert_long_parked(self)

    def replay(self, topic: Topic, task: str = "") -> Iterator[list[Record]]:
        return self._read(topic, -1, task)

    def unprocessed(self, topic: Topic) -> Iterator[list[Record]]:
        return self._read(topic, self._position(topic), "")

    def lag(self) -> dict[Topic, int]:
        return {topic: self._log.count(topic, self._position(topic)) for topic in INPUTS}

    def countdown(self, topics: Sequence[Topic]) -> Callable[[], int]:
        end = self._db.value("SELECT coalesce(max(id), -1) FROM log")
        query = "SELECT count(*) FROM log WHERE topic = ? AND id > ? AND id <= ?"
        return lambda: sum(self._db.value(query, topic, self._position(topic), end) for topic in topics)

    def for_another_thread(self) -> EmbeddedRunner:
        return EmbeddedRunner(self.settings, self.observer, self.clock)

    def close(self) -> None:
        self._db.close()

    def _read(self, topic: Topic, after: int, task: str) -> Iterator[list[Record]]:
        total, done = self._log.count(topic, after), 0
        while done < total and (records := self._log.read(topic, after, BATCH_BYTES)):
            yield records
            done, after = done + len(records), records[-1].offset
            self.observer.progressed(task, min(done, total), total)

    def _train_and_look_back(self) -> bool:
        """Return whether there was anything to do."""
        return bool(self._retrainer.run()) | LookBack(self).run() | self._retrainer.run_jobs()

    def _score_backlog(self) -> None:
        self.catch_up()
        if self._log.count(Topic.PAPERS, self._position(Topic.PAPERS)):
            self._scorer.warm_up()  # it may take a second, for which no vote should wait
            self._work_through(Topic.PAPERS, self._score, "Scoring")

    def _work_through(self, topic: Topic, handler: _Handler, task: str = "") -> bool:
        """Return whether the topic had any records."""
        if not (total := self._log.count(topic, self._position(topic))):
            return False  # without waiting for the write lock
        with self._db.transaction():
            done = 0
            while taken := self._take(topic, handler):
                self.observer.progressed(task, min(done := done + taken, total), total)
        self.observer.progressed(task, total, total)
        return True

    def _take(self, topic: Topic, handler: _Handler) -> int:
        """Deal with one batch, and count its records. Its outputs, changes and position are committed together."""
        if records := self._log.read(topic, self._position(topic), BATCH_BYTES, _BATCH_LINES):
            if topic in INPUTS:
                self._append(CrashGuard(self, topic, handler).run(records).set_aside)
            else:
                handler(records)
            self.observer.processed(records)
            self._db.advance(records[-1].source, records[-1].offset)
            if topic not in _RETAINED:
                self._log.discard(topic, up_to=records[-1].offset)
            self._db.give_way()
        return len(records)

    def _intake(self, records: Sequence[Record]) -> None:
        found = list(intake(records))
        self._append(event for event in found if isinstance(event, DeadLetter | JobRecord))
        self._enter(event for event in found if not isinstance(event, DeadLetter | JobRecord))

    def _inbox(self, records: Sequence[Record]) -> None:
        self._enter(item for record in records for item in untag(record.value))

    def _score(self, records: Sequence[Record]) -> None:
        # Another process may have left a model or a sample unfolded since this one last looked.
        self.catch_up()
        scored = self._scorer.score(records)
        self.store.background.fold((rank, encode(paper)) for rank, paper in scored.sampled)  # it needs no topic here
        self._append(scored.outputs)
        self._enter(scored.inbox)
        self.catch_up()

    def _enter(self, items: Iterable[Item]) -> None:
        entry = enter(items, self.store.partition(0), self.clock())
        self.observer.entered(entry)
        # Recommendations need no topic here: nothing subscribes, and the store holds them.
        self._append(entry.alerts)

    def _append(self, events: Iterable[Outgoing]) -> None:
        self._log.append(messages(events, 1, self.observer), self.clock().timestamp())

    def _expire(self) -> None:
        before = (self.clock() - self.settings.retention).timestamp()
        self._log.discard(Topic.PAPERS, up_to=self._position(Topic.PAPERS), before=before)
        for topic in JOB_OUTPUTS:
            self._log.discard(topic, up_to=sys.maxsize, before=before)

    def _position(self, topic: Topic) -> int:
        return self._db.position(f"{topic}/0")

    @cached_property
    def _scorer(self) -> LiveScorer:
        from streamproc.runners.scoring import LiveScorer  # loads numba

        return LiveScorer(self.store)
