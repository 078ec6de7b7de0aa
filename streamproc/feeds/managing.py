"""Adds, lists, removes and runs feeds."""

import logging
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import get_args

from filelock import FileLock, Timeout

from streamproc.errors import UserError
from streamproc.events.feed import Feed, FeedHealth, FeedMarks, FeedProgress, Service, health_of
from streamproc.events.inbox import Document
from streamproc.events.wire import D, InvalidEventError, decode, validate
from streamproc.feeds import sources
from streamproc.feeds.client import Client
from streamproc.feeds.query import tidied
from streamproc.feeds.run import FeedRun, Outcome, alert_about
from streamproc.runners.runner import Runner
from streamproc.runners.upgrading import waiting_documents

log = logging.getLogger(__name__)

SERVICES: tuple[Service, ...] = get_args(Service)
_FIRST_REACH = timedelta(days=7)


def add_feed(
    runner: Runner,
    service: str,
    *,
    feed_id: str | None = None,
    query: str = "",
    review_id: str | None = None,
    folder: Path | None = None,
    since: date | None = None,
    every_hours: float | None = None,
    silent_days: float | None = None,
) -> Feed:
    """Asks no service. Without `feed_id`, the feed is named after its review and its service."""
    now, query = runner.clock(), tidied(query)
    existing = {health.feed.id: health.feed for health in _health(runner)}
    if review_id is not None:
        runner.store.ledgers.review(review_id)
    fields = {
        "id": _free_id(f"{review_id}-{service}" if review_id else service, existing) if feed_id is None else feed_id,
        "service": service,
        "query": query,
        "folder": str(folder.expanduser().resolve()) if folder else "",
        "review_id": review_id,
        "since": since or _last_searched(runner, review_id) - _FIRST_REACH,
        "every_hours": (1 / 60 if folder else 24) if every_hours is None else every_hours,
        "silent_days": (90 if query or folder else 7) if silent_days is None else silent_days,
        "added": now,
    }
    try:
        feed = validate(Feed, fields)
        sources.check(feed)
        _check_place(runner, feed, existing)
    except (InvalidEventError, UserError) as error:
        raise UserError(f"Feed {fields['id']!r:.100}: {error}") from None
    runner.publish([Document.of(feed.id, feed)])
    return feed


def service_named(name: str) -> Service:
    for service in SERVICES:
        if service == name:
            return service
    raise UserError(f"There is no service {name!r:.100}. Choose one of {', '.join(SERVICES)}.")


def list_feeds(runner: Runner) -> list[FeedHealth]:
    """In order of their ids. A feed that nothing runs cannot raise its own alert, so whoever looks at it does."""
    feeds, now = _health(runner), runner.clock()
    if alerts := [alert_about(one, f"overdue after {one.progress.tried}", now) for one in feeds if _is_overdue(one)]:
        raised = {alert.id for alert in runner.store.alerts()}
        runner.publish(alert for alert in alerts if alert.id not in raised)
    return feeds


def remove_feed(runner: Runner, feed_id: str) -> None:
    """The papers that it brought stay."""
    feed = _chosen(runner, [feed_id])[0].feed
    marks = (Document.removal(FeedMarks, key) for key in runner.store.documents(FeedMarks, feed.key))
    runner.publish([Document.removal(Feed, feed.id), Document.removal(FeedProgress, feed.key), *marks])


def run_feeds(runner: Runner, feed_ids: Sequence[str] = ()) -> list[Outcome]:
    """Run these feeds now, or all. One that fails says so in its outcome, and the others go on."""
    with _lock(runner):
        return _run(runner, _chosen(runner, feed_ids))


def run_due(runner: Runner) -> None:
    """A worker's chore. It raises nothing, since no feed is worth stopping the stream for."""
    try:
        # The leading worker enters these documents itself. Catching up would fold every other worker's entries too.
        store, now = runner.store, runner.clock()
        if any(one.is_due(now) for one in health_of(store.documents(Feed), store.documents(FeedProgress), now)):
            list_feeds(runner)  # for its alerts, even if a run that hangs holds the lock
            with suppress(Timeout), _lock(runner).acquire(blocking=False):
                for health, _ in _run(runner, [one for one in _health(runner) if one.is_due(now)]):
                    if health.state != "ok" or health.progress.brought:
                        log.info("Feed %s: %s", health.feed.id, health.summary)
    except Exception:
        log.exception("The feeds could not be run")


def _health(runner: Runner) -> list[FeedHealth]:
    """On Kafka, this includes what no worker has entered yet."""
    waiting = list(waiting_documents(runner))
    runner.catch_up()
    return health_of(_documents(runner, Feed, waiting), _documents(runner, FeedProgress, waiting), runner.clock())


def _is_overdue(health: FeedHealth) -> bool:
    """Nothing else changes a feed's health between its runs."""
    return health != FeedHealth.of(health.feed, health.progress, health.progress.tried or health.feed.added)


def _last_searched(runner: Runner, review_id: str | None) -> date:
    """When the review last took in a search's file, or else today. Other feeds say nothing about this one's gap."""
    ledgers = runner.store.ledgers
    sources = ledgers.sources(ledgers.review(review_id)) if review_id else []
    days = (one.search.searched or one.added.date() for one in sources if one.kind == "file" and not one.removed)
    return max(days, default=runner.clock().date())


def _run(runner: Runner, feeds: Sequence[FeedHealth]) -> list[Outcome]:
    def exists(feed: Feed) -> bool:
        return any(health.feed.key == feed.key for health in _health(runner))

    with closing(Client(runner.settings)) as client:
        return [FeedRun(runner, health, exists).run(client) for health in feeds if exists(health.feed)]


def _lock(runner: Runner) -> FileLock:
    """One run at a time in a home, or two would fetch the same days at twice the rate that a service allows."""
    return FileLock(runner.settings.home / "feeds.lock")


def _chosen(runner: Runner, feed_ids: Sequence[str]) -> list[FeedHealth]:
    feeds = {health.feed.id: health for health in _health(runner)}
    for feed_id in feed_ids:
        if feed_id not in feeds:
            raise UserError(f"There is no feed {feed_id!r:.100}. `streamproc feed list` shows those there are.")
    return [feeds[feed_id] for feed_id in dict.fromkeys(feed_ids or feeds)]


def _free_id(stem: str, existing: dict[str, Feed]) -> str:
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(existing) + 2)))
    return next(name for name in names if name not in existing)


def _check_place(runner: Runner, feed: Feed, existing: dict[str, Feed]) -> None:
    if feed.id in existing:
        raise UserError("there is one of that name: remove it first, or choose another")
    if feed.since > feed.added.date():
        raise UserError(f"{feed.since} is in the future: give the day from which to fetch")
    if feed.folder and runner.settings.home.resolve().is_relative_to(feed.folder):
        raise UserError("that folder holds streamproc's own home: watch another folder")
    search = {"service", "query", "folder", "review_id"}
    for other in existing.values():
        if other.model_dump(include=search) == feed.model_dump(include=search):
            raise UserError(f"feed {other.id!r} already makes this search: remove it first to change it")


def _documents(runner: Runner, kind: type[D], waiting: Sequence[Document]) -> dict[str, D]:
    documents = runner.store.documents(kind)
    for filed in waiting:
        if filed.kind == kind.KIND and filed.body:
            documents[filed.key] = decode(kind, filed.body)
        elif filed.kind == kind.KIND:
            documents.pop(filed.key, None)
    return documents
