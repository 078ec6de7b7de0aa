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
        self._handlers: dict[Topic, Callable[[Sequence[Record]], None]] = {
            **dict.fromkeys(FOLDED, self.store.fold),
            Topic.REVIEWS: self._intake,
            Topic.DECISIONS: self._intake,
            Topic.INBOX: self._inbox,
            **dict.fromkeys(JOB_INPUTS, self._intake),
        }
        upgrade_reviews(self, outdated(self))

    def publish(self, events: Iterable[Outgoing]) -> None:
        """All of them or none, and all but papers are then dealt with at once."""
        with self._db.transaction():
            self._append(events)
            self.catch_up()

    def catch_up(self, topics: Sequence[Topic] = ()) -> None:
        handlers = self._handlers | {topic: self.store.fold for topic in topics if topic in FOLDED_ON_REQUEST}
        while any(self._step(topic, handler) for topic, handler in handlers.items()):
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

    def for_another_thread(self) -> "EmbeddedRunner":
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
        total = self.lag()[Topic.PAPERS]
        while self._step(Topic.PAPERS, self._score):
            self.observer.progressed("Scoring", max(total - self.lag()[Topic.PAPERS], 0), total)

    def _step(self, topic: Topic, handler: Callable[[Sequence[Record]], None]) -> bool:
        """Deal with one batch. Its outputs, its changes and its position are committed together."""
        if not self._log.read(topic, self._position(topic), size=0):
            return False  # without waiting for the write lock
        with self._db.transaction():
            if records := self._log.read(topic, self._position(topic), BATCH_BYTES):
                if topic in INPUTS:
                    self._append(CrashGuard(self, topic, handler).run(records).set_aside)
                else:
                    handler(records)
                self.observer.processed(records)
                self._db.advance(records[-1].source, records[-1].offset)
                if topic not in _RETAINED:
                    self._log.discard(topic, up_to=records[-1].offset)
        return True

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
    def _scorer(self) -> "LiveScorer":
        from streamproc.runners.scoring import LiveScorer  # loads numba

        return LiveScorer(self.store)
