"""Runs feeds: those of one service in turn, and the services side by side, so that none waits for one that hangs."""

import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from functools import partial
from threading import Thread

from filelock import FileLock, Timeout

from streamproc.events.feed import FeedHealth, Service
from streamproc.feeds.client import Client
from streamproc.feeds.managing import chosen_feeds, current_feeds, list_feeds
from streamproc.feeds.run import FeedRun, Outcome
from streamproc.runners.runner import Runner
from streamproc.store.feeds import feed_health

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 10
"""How long a worker waits for the runs that it has started, before it leaves them going and looks for more."""

_Wanted = Callable[[FeedHealth], bool]


def run_feeds(runner: Runner, feed_ids: Sequence[str] = ()) -> list[Outcome]:
    """Run these feeds now, or all. One that fails says so in its outcome, and the others go on."""
    feeds = chosen_feeds(runner, feed_ids)
    keys = {health.feed.key for health in feeds}
    runs = [_started(partial(_run_service, runner, it, lambda one: one.feed.key in keys)) for it in _services(feeds)]
    outcomes = {outcome.health.feed.key: outcome for run in runs for outcome in run.result()}
    return [outcomes[health.feed.key] for health in feeds if health.feed.key in outcomes]


def run_due(runner: Runner) -> None:
    """A worker's chore. It raises nothing, since no feed is worth stopping the stream for."""
    try:
        # The leading worker enters the feeds' documents itself, but learns only by catching up that a pause has ended.
        now = runner.clock()
        if any(one.state == "paused" for one in feed_health(runner.store, now)):
            runner.catch_up()
        if any(one.is_due(now) for one in feed_health(runner.store, now)):
            due = [one for one in list_feeds(runner) if one.is_due(now)]
            wait([_started(partial(_run_due_of, runner, service)) for service in _services(due)], PATIENCE_SECONDS)
    except Exception:
        log.exception("The feeds could not be run")


def _run_due_of(runner: Runner, service: Service) -> list[Outcome]:
    outcomes = []
    try:
        with suppress(Timeout):  # an earlier run is still going
            outcomes = _run_service(runner, service, lambda one: one.is_due(runner.clock()), wait_for_turn=False)
    except Exception:
        log.exception("The %s feeds could not be run", service)
    for health, _ in outcomes:
        if health.state != "ok" or health.progress.brought:
            log.info("Feed %s: %s", health.feed.id, health.summary)
    return outcomes


def _run_service(parent: Runner, service: Service, is_wanted: _Wanted, *, wait_for_turn: bool = True) -> list[Outcome]:
    """One run of a service at a time in a home, or two would fetch the same days at twice the rate that it allows."""
    lock, outcomes = FileLock(parent.settings.home / f"feeds-{service}.lock"), []
    with (
        lock.acquire(blocking=wait_for_turn),
        closing(parent.for_another_thread()) as runner,
        closing(Client(parent.settings)) as client,
    ):
        for key in [one.feed.key for one in current_feeds(runner) if one.feed.service == service and is_wanted(one)]:
            look = partial(_health_now, runner, key)
            if (health := look()) and health.state == "paused":
                outcomes.append(Outcome(health, []))
            elif health:
                outcomes.append(FeedRun(runner, health, look).run(client))
                list_feeds(runner)  # for its alerts
    return outcomes


def _health_now(runner: Runner, key: str) -> FeedHealth | None:
    """None once the feed has been removed, or given another search."""
    return next((health for health in current_feeds(runner) if health.feed.key == key), None)


def _services(feeds: Iterable[FeedHealth]) -> list[Service]:
    return list(dict.fromkeys(health.feed.service for health in feeds))


def _started(task: Callable[[], list[Outcome]]) -> Future[list[Outcome]]:
    """Not in a pool, whose threads would keep a stopped worker alive until a hanging service gave up."""
    future = Future[list[Outcome]]()

    def run() -> None:
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
