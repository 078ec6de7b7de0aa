"""Adds, lists, changes and removes feeds."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any, get_args

from streamproc.errors import NotFoundError, UserError
from streamproc.events.feed import Feed, FeedHealth, FeedMarks, FeedProgress, QueryPreview, Service
from streamproc.events.inbox import Document
from streamproc.events.wire import InvalidEventError, validate
from streamproc.feeds import sources
from streamproc.feeds.alerts import alerts_owed
from streamproc.feeds.query import tidied
from streamproc.runners.runner import Runner
from streamproc.runners.upgrading import waiting_documents
from streamproc.store.feeds import feed_health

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
    only_likely: bool = False,
    preview: QueryPreview | None = None,
) -> Feed:
    """Asks no service. Without `feed_id`, the feed is named after its review and its service."""
    now, query = runner.clock(), tidied(query)
    existing = {health.feed.id: health.feed for health in current_feeds(runner)}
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
        "only_likely": only_likely,
        "preview": preview or QueryPreview(),
    }
    feed = _checked(runner, fields, existing)
    runner.publish([Document.of(feed.id, feed)])
    return feed


def edit_feed(runner: Runner, feed_id: str, **changes: Any) -> Feed:
    """Another query or first day makes a new search, which starts afresh and is a new source of its review."""
    old = chosen_feeds(runner, [feed_id])[0].feed
    fields = dict(old) | {name: value for name, value in changes.items() if value is not None}
    fields["query"] = tidied(fields["query"])
    if is_new_search := (fields["query"], fields["since"]) != (old.query, old.since):
        fields["added"] = max(runner.clock(), old.added + timedelta(microseconds=1))
    others = {health.feed.id: health.feed for health in current_feeds(runner) if health.feed.id != old.id}
    feed = _checked(runner, fields, others)
    runner.publish([Document.of(feed.id, feed), *(_removals_of_runs(runner, old) if is_new_search else ())])
    list_feeds(runner)  # closes the alerts of the old search
    return feed


def request_run(runner: Runner, feed_id: str) -> FeedHealth:
    """Make the feed due. A worker runs it within seconds."""
    (health,) = chosen_feeds(runner, [feed_id])
    if health.state == "paused":
        raise UserError(f"This feed is paused: {health.words}.")
    runner.publish([Document.of(feed_id, health.feed.model_copy(update={"requested": runner.clock()}))])
    return chosen_feeds(runner, [feed_id])[0]


def service_named(name: str) -> Service:
    for service in SERVICES:
        if service == name:
            return service
    raise UserError(f"There is no service {name!r:.100}. Choose one of {', '.join(SERVICES)}.")


def list_feeds(runner: Runner) -> list[FeedHealth]:
    """In order of their ids. A feed that nothing runs cannot raise its own alert, so whoever looks at it does."""
    runner.catch_up()
    known = runner.store.alerts()  # first, or one that has just closed would be raised again from an older health
    feeds = current_feeds(runner)
    if owed := list(alerts_owed(feeds, known, runner.clock())):
        runner.publish(owed)
    return feeds


def current_feeds(runner: Runner) -> list[FeedHealth]:
    """On Kafka, this includes what no worker has entered yet."""
    waiting = list(waiting_documents(runner))
    runner.catch_up()
    return feed_health(runner.store, runner.clock(), waiting)


def chosen_feeds(runner: Runner, feed_ids: Sequence[str]) -> list[FeedHealth]:
    """These, or all."""
    feeds = {health.feed.id: health for health in current_feeds(runner)}
    for feed_id in feed_ids:
        if feed_id not in feeds:
            raise NotFoundError(f"There is no feed {feed_id!r:.100}. It may have been removed.")
    return [feeds[feed_id] for feed_id in dict.fromkeys(feed_ids or feeds)]


def remove_feed(runner: Runner, feed_id: str) -> None:
    """The papers that it brought stay."""
    feed = chosen_feeds(runner, [feed_id])[0].feed
    runner.publish([Document.removal(Feed, feed.id), *_removals_of_runs(runner, feed)])
    list_feeds(runner)  # closes its alerts


def _removals_of_runs(runner: Runner, feed: Feed) -> list[Document]:
    marks = (Document.removal(FeedMarks, key) for key in runner.store.documents(FeedMarks, feed.key))
    return [Document.removal(FeedProgress, feed.key), *marks]


def _checked(runner: Runner, fields: dict[str, Any], others: dict[str, Feed]) -> Feed:
    try:
        feed = validate(Feed, fields)
        sources.check(feed)
        _check_place(runner, feed, others)
    except (InvalidEventError, UserError) as error:
        raise UserError(f"Feed {fields['id']!r:.100}: {error}") from None
    return feed


def _last_searched(runner: Runner, review_id: str | None) -> date:
    """When the review last took in a search's file, or else today. Other feeds say nothing about this one's gap."""
    ledgers = runner.store.ledgers
    sources = ledgers.sources(ledgers.review(review_id)) if review_id else []
    days = (one.search.searched or one.added.date() for one in sources if one.kind == "file" and not one.removed)
    return max(days, default=runner.clock().date())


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
            raise UserError(f"feed {other.id!r} already makes this search")
