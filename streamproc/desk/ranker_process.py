"""Ranks one long queue in a process of its own. In the desk's, it would keep requests waiting for the interpreter."""

import multiprocessing
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from streamproc.desk.ranking import QueueRanker, Ranking
from streamproc.events.entries import ReviewState
from streamproc.store.store import Store


class RankerProcess:
    """It only reads the store, and ends when the desk does, however that ends."""

    def __init__(self, store_path: Path) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, its_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(its_end, store_path), daemon=True)
        self._process.start()
        its_end.close()

    def rank(self, review: ReviewState) -> Ranking:
        """Raises EOFError if the process has failed, or is closed meanwhile."""
        self._pipe.send(review)
        ranking: Ranking = self._pipe.recv()
        return ranking

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(pipe: Connection, store_path: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ledgers, ranker = Store(store_path, durable=False).ledgers, QueueRanker()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(ranker.rank(ledgers, pipe.recv()))
