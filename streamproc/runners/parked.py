"""Tells people of papers and decisions that have waited long for their review, or for its import to end."""

from collections.abc import Callable
from datetime import datetime, timedelta

from streamproc.events.outputs import Alert
from streamproc.events.topics import Topic
from streamproc.events.wire import digest
from streamproc.runners.runner import Runner


def alert_long_parked(runner: Runner, owns: Callable[[str], bool] = lambda _: True) -> None:
    """Once for each review and kind, until what is parked has been let through."""
    now, alerts = runner.clock(), {}
    for review_id, kind, number, since in runner.store.ledgers.waiting():
        if owns(review_id) and now - datetime.fromisoformat(since) >= timedelta(hours=runner.settings.parked_hours):
            message = (
                f"{number:,} {kind}(s) for {review_id!r} have waited since {since[:10]}. Create the review, or repeat "
                "its import if that was cut off; if the id is mistyped, send them again with the right one."
            )
            alert_id = digest("parked", review_id, kind, since)
            alerts[alert_id] = Alert(id=alert_id, kind="parked", message=message, time=now, review_id=review_id)
    if alerts:
        runner.catch_up([Topic.ALERTS])
        if new := alerts.keys() - {alert.id for alert in runner.store.alerts()}:
            runner.publish(alerts[alert_id] for alert_id in sorted(new))
