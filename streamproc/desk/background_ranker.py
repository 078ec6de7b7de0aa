"""Keeps one queue in order, on a thread of its own, so that no vote waits for the ranker."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from threading import Event, Thread

from streamproc.desk.access import LEASE
from streamproc.desk.queue import Queue
from streamproc.desk.ranking import QueueRanker
from streamproc.runners.runner import Runner

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 30
_REST = 4
"""After ranking it rests for this many times as long, so that a huge queue costs no more of the desk's time."""


class BackgroundRanker:
    """It ends when nobody has screened for a while, which frees the queue's vectors."""

    def __init__(self, review_id: str, queue: Queue, runner: Callable[[], AbstractContextManager[Runner]]) -> None:
        self.has_begun = Event()
        self._review_id, self._queue, self._runner = review_id, queue, runner
        self._wanted = time.monotonic()
        self._ranked: object = None
        self._stopping = Event()
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def keep_running(self) -> bool:
        """Return whether it is still there to do so."""
        self._wanted = time.monotonic()
        return self._thread.is_alive()

    def stop(self, patience: float) -> None:
        self._stopping.set()
        self._thread.join(patience)

    def _run(self) -> None:
        ranker, rest = QueueRanker(), 0.0
        while not self._stopping.wait(rest) and time.monotonic() - self._wanted < LEASE.total_seconds():
            started = time.thread_time()
            try:
                self._rank(ranker)
                # The first ranking reads every paper, which later ones need not.
                rest = max(_POLL_SECONDS, _REST * (time.thread_time() - started) * self.has_begun.is_set())
            except Exception:  # votes are safe without it, so reviewers may go on
                log.exception("A queue could not be put in order, and will be tried again")
                ranker, rest = QueueRanker(), _RETRY_SECONDS
            self.has_begun.set()

    def _rank(self, ranker: QueueRanker) -> None:
        with self._runner() as runner:
            ledgers = runner.store.ledgers
            review = ledgers.get(self._review_id)
            state = review, ledgers.stage_counts(self._review_id)
            if review is None or state == self._ranked:
                return
            ranking = ranker.rank(ledgers, review)
        with self._queue.lock:
            self._queue.follow(ranking)
        self._ranked = state
