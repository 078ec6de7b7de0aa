"""A feed has one open alert for as long as it is failing or silent."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from streamproc.events.feed import FeedHealth, FeedState
from streamproc.events.outputs import Alert
from streamproc.events.wire import digest

_KINDS: dict[FeedState, Literal["feed_failed", "feed_silent"]] = {"failing": "feed_failed", "silent": "feed_silent"}


def alerts_owed(feeds: Sequence[FeedHealth], known: Sequence[Alert], now: datetime) -> Iterator[Alert]:
    """New alerts, and open ones again with the time of their closing. Whoever works this out gets the same ids."""
    unclaimed = {alert.id: alert for alert in known if alert.kind in _KINDS.values()}
    for health in feeds:
        own = [unclaimed.pop(alert.id) for alert in list(unclaimed.values()) if _is_about(alert, health)]
        kind, still_open = _KINDS.get(health.state), [alert for alert in own if not alert.closed]
        yield from (_closed(alert, now) for alert in still_open if alert.kind != kind)
        if kind and all(alert.kind != kind for alert in still_open):
            yield Alert(
                id=digest(health.feed.key, kind, str(len(own))),
                kind=kind,
                message=f"{_subject(health)} {health.summary}",
                time=max(now, health.feed.added),  # which another machine's clock may have set
                review_id=health.feed.review_id,
                feed_id=health.feed.id,
            )
    yield from (_closed(alert, now) for alert in unclaimed.values() if not alert.closed)  # their feeds are gone


def _is_about(alert: Alert, health: FeedHealth) -> bool:
    """Format 1 named the feed only in the message."""
    return alert.time >= health.feed.added and alert.message.startswith(_subject(health))


def _subject(health: FeedHealth) -> str:
    return f"Feed {health.feed.id!r} is"


def _closed(alert: Alert, now: datetime) -> Alert:
    return alert.model_copy(update={"closed": now})
