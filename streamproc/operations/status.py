"""How things stand: each review, and the system as a whole."""

import time
from collections.abc import Callable

from streamproc.errors import UserError
from streamproc.events.entries import ReviewState
from streamproc.events.feed import FeedHealth
from streamproc.events.model import Outlook
from streamproc.events.outputs import ModelCard
from streamproc.events.topics import Topic
from streamproc.events.wire import Event
from streamproc.operations.restore import unfinished_restore
from streamproc.runners.runner import Runner
from streamproc.runners.schedule import Schedule
from streamproc.stages.look_back import is_owed
from streamproc.store.feeds import feed_health
from streamproc.store.ledgers import Waiting
from streamproc.store.store import Store

_POLL_SECONDS = 0.25


class Overview(Event):
    review: ReviewState
    counts: dict[str, int]
    """By stage, and as `awaiting`, the abstracts that someone has yet to read."""
    card: ModelCard | None

    def outlook_in_words(self) -> dict[str, str]:
        outlook = self.card.outlook if self.card else Outlook(caveat="Its first model has not been built yet.")
        recall = load = "too little to tell"
        if outlook.recall is not None and outlook.recall_interval:
            low, high = outlook.recall_interval
            recall = f"{outlook.recall:.0%} (90% interval: {low:.0%} to {high:.0%})"
        if outlook.sent_per_thousand is not None:
            load = f"{outlook.sent_per_thousand:.1f} recommendations for each 1,000 papers"
        return {"expected recall": recall, "reading load": load, "note": outlook.caveat}


class Health(Event):
    lag: dict[Topic, int]
    outcomes: dict[str, int]
    dead_letters: int
    alerts: int
    parked: list[Waiting]
    unfinished_imports: list[str]
    unfinished_restore: bool
    reviews: int
    models: int
    retrains_due: int
    look_backs_owed: int
    background: int
    feeds: list[FeedHealth]

    @property
    def work_left(self) -> int:
        return sum(self.lag.values()) + self.retrains_due + self.look_backs_owed


def overviews(store: Store) -> list[Overview]:
    counts, cards = store.ledgers.stage_counts(), store.models.cards()
    return [
        Overview(
            review=review,
            counts=counts[review.id].overall() | {"awaiting": counts[review.id].awaiting},
            card=cards.get(review.id),
        )
        for review in store.ledgers.reviews()
    ]


def health(runner: Runner) -> Health:
    lag = runner.lag()
    runner.catch_up()  # after the lag, so that the store has all that had been processed when it was measured
    store, schedule = runner.store, Schedule(runner)
    reviews = store.ledgers.reviews()
    return Health(
        lag=lag,
        outcomes=store.ledgers.outcomes(),
        dead_letters=store.count_dead_letters(),
        alerts=sum(not alert.closed for alert in store.alerts()),
        parked=store.ledgers.waiting(),
        unfinished_imports=[review.id for review in reviews if review.importing],
        unfinished_restore=unfinished_restore(runner) is not None,
        reviews=len(reviews),
        models=sum(card.threshold is not None for card in store.models.cards().values()),
        retrains_due=len(schedule.due()) + schedule.jobs_are_due(),
        look_backs_owed=len(schedule.owed()),
        background=store.background.extent().size,
        feeds=feed_health(store, runner.clock()),
    )


def wait(runner: Runner) -> Health:
    """Return when all input has been processed, or fail if nothing is processing it."""
    last, patience, most = None, _Patience(runner), 0
    while True:
        runner.settle()
        now = health(runner)
        most = max(most, now.work_left)
        runner.observer.progressed("Waiting for the workers", most - now.work_left, most)
        # Twice in a row: work that moved from one topic to the next between two questions shows at the second.
        if now == last and not now.work_left:
            return now
        patience.check(last := now)
        if now.work_left:
            time.sleep(_POLL_SECONDS)


def wait_for_sent(runner: Runner, review_id: str) -> None:
    """Return when all that has been sent so far has had its effect on this review, however busy the stream stays."""
    ledgers, models, schedule = runner.store.ledgers, runner.store.models, Schedule(runner)
    # In turn, since the first puts more in the inbox.
    for topics in ((Topic.REVIEWS, Topic.DECISIONS, Topic.PAPERS), (Topic.INBOX,)):
        _wait_while(runner, runner.countdown(topics))
    card = models.cards().get(ledgers.review(review_id).id)
    _wait_while(runner, lambda: models.cards().get(review_id) == card and review_id in schedule.due())
    card = models.cards().get(review_id)
    _wait_while(runner, lambda: is_owed(ledgers.review(review_id), card))


def _wait_while(runner: Runner, work_left: Callable[[], int]) -> None:
    patience = _Patience(runner)
    while True:
        runner.settle()
        left = work_left()
        runner.catch_up()  # after asking, so that the store has all that had been processed by then
        if not left:
            return
        patience.check((left, runner.store.ledgers.outcomes(), runner.store.models.cards()))
        time.sleep(_POLL_SECONDS)


class _Patience:
    """Fails once things have stood as they are for too long."""

    def __init__(self, runner: Runner) -> None:
        self._seconds = runner.settings.stall_seconds
        self._state: object = None
        self._moved = time.monotonic()

    def check(self, state: object) -> None:
        if state != self._state:
            self._state, self._moved = state, time.monotonic()
        elif time.monotonic() - self._moved > self._seconds:
            raise UserError(f"Nothing has moved for {self._seconds:g} seconds. Is a worker running?")
