"""Keeps one queue in order, on a thread of its own, so that no vote waits for the ranker."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from threading import Event, Lock, Thread

from streamproc.desk.access import LEASE
from streamproc.desk.queue import Queue
from streamproc.desk.ranker_process import RankerProcess
from streamproc.desk.ranking import QueueRanker, Ranking
from streamproc.events.entries import ReviewState
from streamproc.events.paper import Paper
from streamproc.review.stages import StageCounts
from streamproc.runners.runner import Runner

log = logging.getLogger(__name__)

LONG_QUEUE = 5_000
"""From this many papers, ranking is worth the memory and the start of another process."""

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 30
_REST = 4
"""After ranking it rests for this many times as long, so that a huge queue costs no more of the desk's time."""
_ONE_AT_A_TIME = Lock()
"""Rankings in this process share its interpreter with the requests, which many at once would keep waiting."""


class BackgroundRanker:
    """It ends when nobody has screened for a while, which frees the queue's vectors."""

    def __init__(self, review_id: str, queue: Queue, runner: Callable[[], AbstractContextManager[Runner]]) -> None:
        self.has_begun = Event()
        self._review_id, self._queue, self._runner = review_id, queue, runner
        self._wanted = time.monotonic()
        self._ranked: tuple[ReviewState, StageCounts] | None = None
        self._ranker = QueueRanker()
        self._process: RankerProcess | None = None
        self._stopping = Event()
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def keep_running(self) -> bool:
        """Return whether it is still there to do so."""
        self._wanted = time.monotonic()
        return self._thread.is_alive()

    def stop(self, patience: float) -> None:
        self._stopping.set()
        self._start_afresh()
        self._thread.join(patience)

    def _run(self) -> None:
        rest = 0.0
        while not self._stopping.wait(rest) and time.monotonic() - self._wanted < LEASE.total_seconds():
            started = time.monotonic()
            try:
                has_read = self._rank_if_changed()
                rest = _POLL_SECONDS if has_read else max(_POLL_SECONDS, _REST * (time.monotonic() - started))
            except Exception:  # votes are safe without it, so reviewers may go on
                if not self._stopping.is_set():
                    log.exception("A queue could not be put in order, and will be tried again")
                self._start_afresh()
                rest = _RETRY_SECONDS
            self.has_begun.set()
        self._start_afresh()

    def _rank_if_changed(self) -> bool:
        """Return whether it had to read many papers, which the next ranking need not."""
        with self._runner() as runner:
            ledgers = runner.store.ledgers
            review, counts = ledgers.get(self._review_id), ledgers.stage_counts(self._review_id)[self._review_id]
            if review is None or (review, counts) == self._ranked:
                return False
            ranking = self._rank(runner, review, counts.total())
        if ranking.likeness:  # the first comparison loads compiled code, which no request should wait for
            ranking.likeness.nearest(Paper(title=review.id))
        with self._queue.lock:
            self._queue.follow(ranking)
        papers_before = self._ranked[1].total() if self._ranked else 0
        self._ranked = review, counts
        return counts.total() > 2 * papers_before

    def _rank(self, runner: Runner, review: ReviewState, papers: int) -> Ranking:
        if self._process is None and papers >= LONG_QUEUE:
            self._ranker, self._process = QueueRanker(), RankerProcess(runner.store_path)
        if self._process:
            return self._process.rank(review)
        with _ONE_AT_A_TIME:
            return self._ranker.rank(runner.store.ledgers, review)

    def _start_afresh(self) -> None:
        process, self._process, self._ranker = self._process, None, QueueRanker()
        if process:
            process.close()
