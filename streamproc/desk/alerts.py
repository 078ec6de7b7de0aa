"""The alerts that people see at the desk, most serious first, and their word that they have dealt with one."""

from collections.abc import Iterable

from pydantic import AwareDatetime

from streamproc.events.inbox import Document
from streamproc.events.outputs import Alert
from streamproc.events.paper import Paper
from streamproc.events.wire import Documented
from streamproc.operations.waiting import await_arrival
from streamproc.runners.runner import Runner
from streamproc.store.store import Store

_SERIOUSNESS = {"retraction": 3, "concern": 2, "correction": 0}
_ORDINARY = 1


class Acknowledgement(Documented):
    """It counts for the whole team."""

    KIND = "Acknowledgement"

    by: str
    time: AwareDatetime


class ShownAlert(Alert):
    acknowledged: Acknowledgement | None = None

    @property
    def is_open(self) -> bool:
        return not (self.closed or self.acknowledged)

    @property
    def is_serious(self) -> bool:
        """Whether an include's findings are in doubt."""
        return _SERIOUSNESS.get(self.kind, _ORDINARY) > _ORDINARY


def shown_alerts(store: Store, review_id: str | None, alerts: Iterable[Alert]) -> list[ShownAlert]:
    """These alerts of one review, or with None of the site. The most serious come first, and then the latest."""
    acknowledgements = store.documents(Acknowledgement, _prefix(review_id))
    shown = (ShownAlert(**vars(alert), acknowledged=acknowledgements.get(_key(alert))) for alert in alerts)
    return sorted(shown, key=lambda alert: (_SERIOUSNESS.get(alert.kind, _ORDINARY), alert.time), reverse=True)


def paper_key(store: Store, alert: Alert) -> str | None:
    """The key under which the alert's paper is listed now, which a merge may have changed."""
    if alert.review_id is None or alert.paper_id is None:
        return None
    if store.ledgers.listing(alert.review_id, alert.paper_id):
        return alert.paper_id
    found = store.ledgers.find(alert.review_id, Paper(id=alert.paper_id))
    return found.listing.key if found else None


def set_acknowledged(runner: Runner, alert: ShownAlert, by: str, acknowledged: bool) -> None:
    """Return once it shows. The first person's acknowledgement stands."""
    if bool(alert.acknowledged) == acknowledged:
        return
    key, word = _key(alert), Acknowledgement(by=by, time=runner.clock())
    runner.publish([Document.of(key, word) if acknowledged else Document.removal(Acknowledgement, key)])
    await_arrival(runner, lambda: (key in runner.store.documents(Acknowledgement, key)) == acknowledged)


def _key(alert: Alert) -> str:
    return _prefix(alert.review_id) + alert.id


def _prefix(review_id: str | None) -> str:
    """Documents under a review's id are deleted with it."""
    return f"{review_id or ''}/"
