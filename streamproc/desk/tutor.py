"""Gives one queue its lessons, on a thread of its own, so that no vote waits for the ranker."""

import logging
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from threading import Event, Thread

from streamproc.desk.learning import Learner
from streamproc.desk.queue import LEASE
from streamproc.desk.seat import Seat
from streamproc.runners.runner import Runner

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 30
_REST = 4
"""After a lesson it rests for this many times as long, so that a huge queue costs no more of the desk's time."""


class Tutor:
    """It leaves when nobody has screened for a while, and the queue's vectors go with it."""

    def __init__(
        self, seat: Callable[[], AbstractContextManager[Seat]], runner: Callable[[], AbstractContextManager[Runner]]
    ) -> None:
        self.has_begun = Event()
        self._seat = seat
        self._runner = runner
        self._wanted = time.monotonic()
        self._taught: tuple[int, str] | None = None
        self._dismissed = Event()
        self._thread = Thread(target=self._teach, daemon=True)
        self._thread.start()

    def retain(self) -> bool:
        """Ask it to stay. Return whether it is still there."""
        self._wanted = time.monotonic()
        return self._thread.is_alive()

    def dismiss(self, patience: float) -> None:
        self._dismissed.set()
        self._thread.join(patience)

    def _teach(self) -> None:
        learner, rest = Learner(), 0.0
        while not self._dismissed.wait(rest) and time.monotonic() - self._wanted < LEASE.total_seconds():
            started = time.thread_time()
            try:
                self._give_lesson(learner)
                # The first lesson reads every paper, which later ones need not.
                rest = max(_POLL_SECONDS, _REST * (time.thread_time() - started) * self.has_begun.is_set())
            except Exception:  # votes are safe without it, so reviewers may go on
                log.exception("A queue could not be put in order, and will be tried again")
                learner, rest = Learner(), _RETRY_SECONDS
            self.has_begun.set()

    def _give_lesson(self, learner: Learner) -> None:
        with self._seat() as seat:
            board, topic = seat.board, f"{seat.review.title} {seat.review.criteria}"
            if (state := (board.revision, topic)) == self._taught:
                return
            cards, team, stops = list(board.cards.values()), board.team, list(board.stops.values())
        with self._runner() as runner:
            lesson = learner.learn(runner.store.ledgers, cards, team, stops, topic)
        with seat.queue.lock:
            seat.queue.follow(lesson)
        self._taught = state
