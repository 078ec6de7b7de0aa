"""What someone who looks after many reviews needs to know of each."""

from collections.abc import Iterable
from datetime import UTC, date, datetime

from pydantic import BaseModel

from streamproc.desk.access import Access
from streamproc.desk.alerts import ShownAlert, shown_alerts
from streamproc.events.entries import ReviewState
from streamproc.events.outputs import Alert
from streamproc.report.versions import last_includes, versions
from streamproc.review.stages import OPEN
from streamproc.store.store import Store


class ReviewSummary(BaseModel):
    """One review, as one person may see it."""

    id: str
    title: str
    archived: bool
    owners: tuple[str, ...]
    counts: dict[str, int]
    backlog: int
    """The papers that await a vote or a last word, in either phase."""
    backlog_since: datetime | None
    """When the oldest of them reached the queue."""
    last_search: date | None
    """Of its own files of search results and its own feeds."""
    follow: bool
    version: int | None
    """The last that was frozen."""
    new_includes: int
    """Included papers that this version did not include. All of them, if there is no version."""
    may_vote: bool
    second_votes: int
    """Those that this person can cast."""
    conflicts: int
    """Those that this person can settle."""
    alerts: list[ShownAlert]
    """Those that are neither closed nor acknowledged."""

    @property
    def name(self) -> str:
        return self.title or self.id


def summarise(store: Store, access: Access, alerts: Iterable[Alert]) -> ReviewSummary:
    review, standing = access.review, access.standing
    frozen, since = versions(store, review.id), store.queues.earliest_arrival(review.id, OPEN)
    backlog = sum(count for (_, stage), count in standing.counts.items() if stage in OPEN)
    included_then = last_includes(store, review.id).stages.keys()
    duties = [standing.duty(access.reviewer, phase) for phase in ("abstract", "full-text")] if access.may_vote else []
    return ReviewSummary(
        **review.model_dump(include={"id", "title", "archived", "follow"}),
        owners=review.team.owners,
        counts=standing.counts.overall(),
        backlog=backlog,
        backlog_since=datetime.fromtimestamp(since, UTC) if backlog and since is not None else None,
        last_search=_last_search(store, review),
        version=frozen[-1].number if frozen else None,
        new_includes=len(standing.keys_at("included") - included_then),
        may_vote=access.may_vote,
        second_votes=sum(duty.second_votes for duty in duties),
        conflicts=sum(duty.conflicts for duty in duties),
        alerts=[alert for alert in shown_alerts(store, review.id, filter(access.may_hear, alerts)) if alert.is_open],
    )


def _last_search(store: Store, review: ReviewState) -> date | None:
    searches = (one for one in store.ledgers.sources(review) if one.kind in ("file", "feed") and one.holds == "search")
    return max((one.search.searched or one.last_used.date() for one in searches if not one.removed), default=None)
