"""The reviewers' desk: every review's live queue, shared by the threads that serve them."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from threading import Event, Lock, Thread

from streamproc.desk.access import Access
from streamproc.desk.alerts import ShownAlert, shown_alerts
from streamproc.desk.background_ranker import BackgroundRanker
from streamproc.desk.overview import ReviewSummary, summarise
from streamproc.desk.queue import Queue
from streamproc.desk.search import PaperSearch
from streamproc.events.entries import ReviewState
from streamproc.events.inbox import Stopped
from streamproc.events.topics import Topic
from streamproc.operations.waiting import await_arrival
from streamproc.review.filters import PaperFilter
from streamproc.runners.opening import open_runner
from streamproc.runners.runner import Runner
from streamproc.settings import Settings
from streamproc.store.leases import Leases
from streamproc.store.search_index import drop_other_indexes

log = logging.getLogger(__name__)

_CATCH_UP_SECONDS = 0.5
_RETRY_SECONDS = 30
_FIRST_RANKING_SECONDS = 3
_FIRST_PAGE_SECONDS = 0.15
_CLOSING_SECONDS = 3


class Desk:
    """Safe to share between threads. Leases are kept in its home folder, so a site has one desk."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._idle = [open_runner(settings)]
        self._leases = Leases(settings.home / "leases.sqlite")
        self._queues: dict[str, Queue] = {}
        self._rankers: dict[str, BackgroundRanker] = {}
        self._searches: dict[str, PaperSearch] = {}
        self._starting_ranker = Lock()
        self.closing = Event()
        self._idle[0].catch_up()
        self._follower = Thread(target=self._keep_up, daemon=True)
        self._follower.start()

    def close(self) -> None:
        self.closing.set()
        self._follower.join(_CLOSING_SECONDS)
        for ranker in self._rankers.values():
            ranker.stop(_CLOSING_SECONDS)
        while self._idle:
            self._idle.pop().close()
        self._leases.close()

    @contextmanager
    def runner(self) -> Iterator[Runner]:
        """Lend a runner that no other thread has."""
        try:
            runner = self._idle.pop()
        except IndexError:
            runner = open_runner(self.settings)
        try:
            yield runner
        finally:
            self._idle.append(runner)

    def review(self, review_id: str) -> ReviewState:
        with self.runner() as runner:
            return runner.store.ledgers.review(review_id)

    @contextmanager
    def access(self, review_id: str, reviewer: str) -> Iterator[Access]:
        """Others wait for this review's queue meanwhile, so do nothing slow in it."""
        queue = self._queue(self.review(review_id).id)
        with queue.lock, self.runner() as runner:
            yield Access(runner, runner.store.ledgers.review(review_id), queue, self._leases, reviewer)

    def keep_in_order(self, review_id: str, *, for_a_page: bool = False) -> None:
        """Keep this queue in the ranker's order. The first to ask waits a little for that.

        A page waits less than a program, since it can say that its paper is only the one with the best score.
        """
        queue = self._queue(self.review(review_id).id)
        with self._starting_ranker:
            ranker = self._rankers.get(review_id)
            if ranker and ranker.keep_running():
                return
            ranker = self._rankers[review_id] = BackgroundRanker(review_id, queue, self.runner)
        ranker.has_begun.wait(_FIRST_PAGE_SECONDS if for_a_page else _FIRST_RANKING_SECONDS)

    def alerts(self, review_id: str | None, viewer: str) -> list[ShownAlert]:
        """All that the viewer may hear of a review, or with None those of the site. Most serious first."""
        with self.runner() as runner:
            alerts = [alert for alert in runner.store.alerts() if alert.review_id == review_id]
            if review_id is not None:
                with self.access(review_id, viewer) as access:
                    alerts = list(filter(access.may_hear, alerts))
            return shown_alerts(runner.store, review_id, alerts)

    def summaries(self, reviews: Iterable[ReviewState], viewer: str) -> Iterator[ReviewSummary]:
        with self.runner() as runner:
            alerts = runner.store.alerts()
        for review in reviews:
            with self.access(review.id, viewer) as access, self.runner() as runner:
                summary = summarise(runner.store, access, alerts)
            yield summary

    def find(self, review_id: str, viewer: str, wanted: PaperFilter) -> list[str]:
        """The keys of the papers that fit. The first search for words reads all of a review's papers."""
        with self.access(review_id, viewer) as access:
            review, viewer, ahead = access.review, access.reviewer, access.standing.ahead()
        search = self._searches.setdefault(review.id, PaperSearch(self.settings.home))
        with self.runner() as runner:
            return search.keys(runner.store, review, wanted, viewer, ahead)

    def papers_on_the_way(self) -> bool:
        with self.runner() as runner:
            return runner.lag()[Topic.PAPERS] > 0

    def set_stopped(self, review_id: str, reviewer: str, first: datetime, stopped: bool) -> None:
        """Stop or resume screening the batch that began to arrive at `first`."""
        with self.access(review_id, reviewer) as access:
            stop = access.stop(first) if stopped else access.resume(first)
        with self.runner() as runner:
            runner.publish([Stopped(stop=stop)])
            await_arrival(runner, lambda: stop in runner.store.ledgers.stops(review_id))

    def _queue(self, review_id: str) -> Queue:
        return self._queues.get(review_id) or self._queues.setdefault(review_id, Queue())

    def _keep_up(self) -> None:
        """Reading from Kafka takes too long to do for each page."""
        while not self.closing.wait(_CATCH_UP_SECONDS):
            try:
                with self.runner() as runner:
                    runner.catch_up()
                    drop_other_indexes(self.settings.home, runner.store.ledgers.reviews)  # of reviews deleted elsewhere
            except Exception as error:  # a vote that cannot be published says so itself
                log.error("The desk cannot catch up, and will try again: %s", error)
                self.closing.wait(_RETRY_SECONDS)
