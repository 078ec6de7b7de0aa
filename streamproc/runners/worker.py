"""A process that runs the stages until it is stopped. It never idles silently: on a fault or a stall, it exits."""

import logging
import os
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Event, Thread
from typing import NamedTuple, NoReturn

from streamproc.errors import UserError
from streamproc.events.topics import Topic
from streamproc.runners.crashes import blame_no_work
from streamproc.runners.embedded import EmbeddedRunner
from streamproc.runners.health import Watchdog, serve_health
from streamproc.runners.memory import share_one_heap
from streamproc.runners.metrics import Metrics
from streamproc.runners.runner import Runner, system_clock
from streamproc.settings import Settings
from streamproc.store.feeds import feed_health

log = logging.getLogger(__name__)

Chore = Callable[[Runner], None]
"""Work that one worker alone should do now and then, such as running the feeds that are due."""

_SURVEY_SECONDS = 2
_CHORE_SECONDS = 5
_BUSY_SHARE = 0.25  # of a core


class Backlog(NamedTuple):
    lag: Mapping[Topic, int]
    marks: Mapping[str, Hashable]
    """For all that has work to do, something that changes when it makes progress."""


def die(cause: str, *, traceback: bool = False, blames_work: bool = False) -> NoReturn:
    """Exit at once. An orderly stop would let Faust commit the offsets of work that failed."""
    log.critical("Exiting: %s", cause, exc_info=traceback)
    if not blames_work:
        blame_no_work()
    os._exit(1)


@contextmanager
def fatal() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        die(str(error))
    except Exception as error:
        die(repr(error), traceback=True)


class Worker[R: Runner](ABC):
    def __init__(self, settings: Settings) -> None:
        share_one_heap()
        self.settings = settings
        self.metrics = Metrics()
        self.stopping = Event()
        self._stalled = self._cpu_before_stall = 0.0

    def run(self, host: str, port: int | None, chores: Sequence[Chore]) -> None:
        """Return after SIGTERM or SIGINT, once the batch in hand is done."""
        checks = {"/healthz": self._is_healthy, "/readyz": lambda: self.is_ready() and not self.stopping.is_set()}
        log.info("Metrics and health on %s:%d", host, serve_health(host, port, self.metrics.registry, checks))
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stopping.set())
        watchdog = Watchdog()
        self.repeat(lambda runner: self._survey(runner, watchdog), _SURVEY_SECONDS)
        for chore in chores:
            self.repeat(self._if_leading(chore), _CHORE_SECONDS)
        with fatal():
            self.work()
        blame_no_work()
        log.info("Stopped")

    def repeat(self, task: Callable[[R], None], seconds: float) -> None:
        """Run `task` on a thread and a runner of its own, with a pause between runs."""
        runner = self.open_runner()

        def loop() -> None:
            with fatal():
                while not self.stopping.is_set():
                    task(runner)
                    self.stopping.wait(seconds)

        Thread(target=loop, daemon=True).start()

    @abstractmethod
    def open_runner(self) -> R: ...

    @abstractmethod
    def work(self) -> None:
        """Run the stages until `stopping` is set."""

    @abstractmethod
    def backlog(self, runner: R) -> Backlog: ...

    def is_ready(self) -> bool:
        return True

    def owns(self, review_id: str) -> bool:
        return True

    def leads(self) -> bool:
        return True

    def _if_leading(self, chore: Chore) -> Chore:
        return lambda runner: chore(runner) if self.leads() else None

    def _is_healthy(self) -> bool:
        return self._stalled < self.settings.stall_seconds / 2

    def _survey(self, runner: R, watchdog: Watchdog) -> None:
        lag, marks = self.backlog(runner)
        self._stalled, name = watchdog.longest_wait(marks, time.monotonic())
        if not self._stalled:
            self._cpu_before_stall = time.process_time()
        elif self._stalled > self.settings.stall_seconds:
            # A record that hangs a stage keeps a core busy. A broker or a disk that hangs leaves it idle.
            is_busy = time.process_time() - self._cpu_before_stall > _BUSY_SHARE * self._stalled
            die(f"{name} has made no progress for {self._stalled:.0f} seconds", blames_work=is_busy)
        cards = [card for card in runner.store.models.cards().values() if self.owns(card.review_id)]
        parked = [waiting for waiting in runner.store.ledgers.waiting() if self.owns(waiting.review_id)]
        self.metrics.survey(lag, self._stalled, cards, parked)
        feeds = feed_health(runner.store, runner.clock())
        self.metrics.survey_feeds(feeds if self.leads() else None)


class EmbeddedWorker(Worker[Runner]):
    def open_runner(self) -> Runner:
        return EmbeddedRunner(self.settings, self.metrics, system_clock)

    def work(self) -> None:
        # Nothing to drain: each batch is one transaction, and one that is cut short leaves no trace.
        self.repeat(lambda runner: runner.settle(), seconds=0.5)
        while not self.stopping.wait(0.2):  # on Windows, Ctrl+C does not reach a wait that has no time limit
            pass

    def backlog(self, runner: Runner) -> Backlog:
        lag = runner.lag()
        # Another command may be doing the work, so any write to the store counts as progress.
        mark = self.metrics.beats, runner.store.db.value("PRAGMA data_version")
        return Backlog(lag, {topic: mark for topic, records in lag.items() if records})
