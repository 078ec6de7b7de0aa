"""The reviewers' desk: every review's live queue, shared by the threads that serve them."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from threading import Event, Lock, Thread
from typing import NamedTuple, get_args

from streamproc.desk.board import Card, Stage, filing_prefix, team_of
from streamproc.desk.progress import Duty, duties
from streamproc.desk.queue import Queue
from streamproc.desk.reviews import add_review
from streamproc.desk.seat import NotFoundError, Seat
from streamproc.desk.tutor import Tutor
from streamproc.errors import UserError
from streamproc.events.entries import ReviewState
from streamproc.events.inbox import Filed
from streamproc.events.outputs import Alert
from streamproc.events.review import Review
from streamproc.events.team import Stop, Team
from streamproc.events.topics import Topic
from streamproc.events.wire import FORMAT_VERSION
from streamproc.runners.opening import open_runner
from streamproc.runners.runner import Runner
from streamproc.settings import Settings

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_CATCH_UP_SECONDS = 0.5
_FIRST_LESSON_SECONDS = 3
_ARRIVAL_SECONDS = 30
_CLOSING_SECONDS = 3


class Glance(NamedTuple):
    review: ReviewState
    counts: dict[Stage, int]
    duties: list[Duty]
    alerts: list[Alert]


class Desk:
    """Safe to share between threads. Leases live here, so a site has one desk."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._idle = [open_runner(settings)]
        self._queues: dict[str, Queue] = {}
        self._tutors: dict[str, Tutor] = {}
        self._hiring = Lock()
        self._closing = Event()
        self._idle[0].catch_up()
        self._follower = Thread(target=self._keep_up, daemon=True)
        self._follower.start()

    def close(self) -> None:
        self._closing.set()
        self._follower.join(_CLOSING_SECONDS)
        for tutor in self._tutors.values():
            tutor.dismiss(_CLOSING_SECONDS)
        while self._idle:
            self._idle.pop().close()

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
            review = runner.store.ledgers.get(review_id)
        if review is None:
            raise NotFoundError(f"There is no review {review_id!r:.100}.")
        return review

    @contextmanager
    def seat(self, review_id: str, reviewer: str) -> Iterator[Seat]:
        """Others wait for this review's queue meanwhile, so do nothing slow in it."""
        review = self.review(review_id)
        queue = self._queues.get(review_id) or self._queues.setdefault(review_id, Queue(review_id))
        with queue.lock, self.runner() as runner:
            queue.board.sync(runner.store)
            yield Seat(runner, review, queue, reviewer)

    def cards(self, review_id: str) -> list[Card]:
        """As they stand now, for work that is too slow to do in a seat."""
        with self.seat(review_id, "") as seat:
            return list(seat.board.cards.values())

    def study(self, review_id: str) -> None:
        """Keep this queue in the ranker's order. The first to ask waits a little for that."""
        self.review(review_id)
        with self._hiring:
            tutor = self._tutors.get(review_id)
            if tutor and tutor.retain():
                return
            tutor = self._tutors[review_id] = Tutor(lambda: self.seat(review_id, ""), self.runner)
        tutor.has_begun.wait(_FIRST_LESSON_SECONDS)

    def glances(self, viewer: str) -> Iterator[Glance]:
        with self.runner() as runner:
            store = runner.store
            reviews, counts, alerts = store.ledgers.reviews(), store.ledgers.counts(), store.alerts()
            for review in reviews:
                own = [alert for alert in alerts if alert.review_id == review.id]
                if len(team_of(store, review.id).reviewers) > 1 or store.documents(Stop, filing_prefix(review.id)):
                    with self.seat(review.id, viewer) as seat:
                        glance = Glance(review, seat.board.counts(), duties(seat.board), [*filter(seat.may_hear, own)])
                else:  # nothing is blind or set aside, so the ledger's counts hold, and hundreds of boards are spared
                    staged: dict[Stage, int] = {stage: counts[review.id][stage] for stage in get_args(Stage)}
                    glance = Glance(review, staged | {"unscreened": counts[review.id]["awaiting"]}, [], own)
                yield glance

    def papers_on_the_way(self) -> bool:
        with self.runner() as runner:
            return runner.lag()[Topic.PAPERS] > 0

    def set_stopped(self, review_id: str, reviewer: str, first: datetime, stopped: bool) -> None:
        """Stop or resume screening the batch that began to arrive at `first`."""
        with self.seat(review_id, reviewer) as seat:
            filed = seat.stop(first) if stopped else seat.resume(first)
        with self.runner() as runner:
            runner.publish([filed])
            await_arrival(runner, lambda: (filed.key in runner.store.documents(Stop, filed.key)) == stopped)

    def _keep_up(self) -> None:
        """Reading from Kafka takes too long to do for each page."""
        while not self._closing.wait(_CATCH_UP_SECONDS):
            try:
                with self.runner() as runner:
                    runner.catch_up()
            except Exception as error:  # a vote that cannot be published says so itself
                log.error("The desk cannot catch up, and will try again: %s", error)
                self._closing.wait(_ARRIVAL_SECONDS)


def create_review(runner: Runner, review: Review, team: Team) -> None:
    if not review.id.strip("."):
        raise UserError("A review's name must be more than dots, or no address could lead to it.")
    if runner.store.ledgers.get(review.id):
        raise UserError(f"There is already a review {review.id!r}. Choose another name.")
    add_review(runner, review)
    set_team(runner, review.id, team)
    await_arrival(runner, lambda: runner.store.ledgers.get(review.id))


def set_team(runner: Runner, review_id: str, team: Team) -> None:
    team = team.model_copy(update={"format_version": FORMAT_VERSION})  # as it will be filed, whatever a caller sent
    runner.publish([Filed.of(filing_prefix(review_id), team)])
    await_arrival(runner, lambda: team_of(runner.store, review_id) == team)


def await_arrival(runner: Runner, has_arrived: Callable[[], object]) -> None:
    """Wait until the store shows what was just published. On Kafka, it goes by way of a worker."""
    deadline = time.monotonic() + _ARRIVAL_SECONDS
    while not has_arrived():
        if time.monotonic() > deadline:
            raise UserError("Your change is saved, but will not show until a worker has dealt with it. Is one running?")
        time.sleep(_POLL_SECONDS)
        runner.catch_up()
