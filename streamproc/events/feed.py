"""A standing search of a service or a folder, and how far it has come.

They are separate documents: people write a `Feed`, and runs write the rest, so a run cannot undo a removal.
"""

from datetime import date, datetime, timedelta
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AwareDatetime, Field

from streamproc.events.paper import ReviewId
from streamproc.events.wire import Documented, Event, digest

Service = Literal[
    "pubmed",
    "pubmed-updates",
    "europepmc",
    "openalex",
    "crossref",
    "clinicaltrials",
    "biorxiv",
    "medrxiv",
    "arxiv",
    "retractions",
    "folder",
]
FeedState = Literal["ok", "failing", "silent", "paused"]

SERVICE_NAMES: dict[Service, str] = {
    "pubmed": "PubMed",
    "europepmc": "Europe PMC",
    "openalex": "OpenAlex",
    "crossref": "Crossref",
    "clinicaltrials": "ClinicalTrials.gov",
    "medrxiv": "medRxiv",
    "biorxiv": "bioRxiv",
    "arxiv": "arXiv",
    "pubmed-updates": "PubMed’s daily updates",
    "retractions": "Retraction notices",
}
"""Of all but a folder."""

_FIRST_RETRY = timedelta(minutes=15)
_GRACE = timedelta(hours=6)  # a service's feeds run one at a time, and another's catching up can take hours


class QueryPreview(Event):
    """What a query found when it was tried, of any date."""

    count: int | None = None
    """Not given where the service has no search of its own, or did not answer."""
    titles: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    """Terms that the service could not use."""
    warnings: tuple[str, ...] = ()

    def sentences(self) -> list[str]:
        found = [f"The search finds {self.count:,} in all, of any date."] if self.count else []
        return [*found, *self.faults, *self.warnings]


class Feed(Documented):
    KIND = "Feed"

    id: Annotated[str, Field(min_length=1, max_length=250, pattern=r"^[^/\x00-\x1f]+$")]
    service: Service
    query: Annotated[str, Field(max_length=20_000)] = ""
    folder: str = ""
    review_id: ReviewId | None = None
    """The review whose own source it is. Without one, hits join the shared stream."""
    only_likely: bool = False
    """Whether only the hits that pass its review's threshold reach the queue."""
    since: Annotated[date, Field(ge=date(1900, 1, 1))]
    every_hours: Annotated[float, Field(gt=0, le=9_000)]
    silent_days: Annotated[float, Field(gt=0, le=9_000)]
    """How long it may bring nothing new before that raises an alert."""
    added: AwareDatetime
    """Or when it was last given another query or first day."""
    preview: QueryPreview = QueryPreview()
    requested: AwareDatetime | None = None
    """When somebody last asked for a run."""

    @property
    def key(self) -> str:
        """What its runs are filed under. A feed that is added again, or given another search, starts afresh."""
        return digest(self.id, str(self.added.timestamp()))

    @property
    def source_id(self) -> str:
        """Of the source that it is to its review."""
        return self.key[:8]


class FeedProgress(Documented):
    KIND = "FeedProgress"

    complete_to: date | None = None
    """The checkpoint: all that the service had for the days up to this one is durable."""
    tried: AwareDatetime | None = None
    """When the last run ended, well or badly."""
    succeeded: AwareDatetime | None = None
    brought: int = 0
    """The records of the last run that no earlier one had brought."""
    new_to_review: int | None = None
    """Of those, the papers that its review did not have from any source."""
    last_news: AwareDatetime | None = None
    failures: int = 0
    """Of runs in a row."""
    error: str = ""
    warning: str = ""
    """What the service last said of the query's terms."""


class FeedMarks(Documented):
    """Digests of records and files that are durable, so that runs which overlap do not send them again."""

    KIND = "FeedMarks"

    marks: tuple[str, ...]
    until: date | None = None


class Pause(NamedTuple):
    cause: str = ""
    """Empty if the feed is not paused."""
    ended: datetime | None = None
    """When its last pause ended, if that is known."""


class FeedHealth(Event):
    feed: Feed
    progress: FeedProgress
    state: FeedState
    words: str
    last_success: AwareDatetime | None = None
    next_try: AwareDatetime | None = None
    """Not given while it is paused, or due."""

    @classmethod
    def of(cls, feed: Feed, progress: FeedProgress, now: datetime, pause: Pause) -> Self:
        state, words = _diagnosis(feed, progress, now, pause)
        due = _due(feed, progress)
        return cls(
            feed=feed,
            progress=progress,
            state=state,
            words=". ".join(filter(None, (words, progress.warning))),
            last_success=progress.succeeded if progress.failures else progress.tried,
            next_try=due if due > now and state != "paused" else None,
        )

    def is_due(self, now: datetime) -> bool:
        return self.state != "paused" and (self.progress.tried is None or now >= _due(self.feed, self.progress))

    @property
    def news(self) -> str:
        """What the last run brought."""
        return _news(self.progress)

    @property
    def summary(self) -> str:
        complete = f"complete to {self.progress.complete_to}; " if self.progress.complete_to else ""
        return f"{self.state}: {complete}{self.words}"


def _due(feed: Feed, progress: FeedProgress) -> datetime:
    if progress.tried is None:
        return feed.added
    usual = timedelta(hours=feed.every_hours)
    wait = min(usual, _FIRST_RETRY * (1 << min(progress.failures - 1, 7))) if progress.failures else usual
    if feed.requested and feed.requested > progress.tried:
        return min(progress.tried + wait, feed.requested)
    return progress.tried + wait


def _diagnosis(feed: Feed, progress: FeedProgress, now: datetime, pause: Pause) -> tuple[FeedState, str]:
    if pause.cause:
        return "paused", f"{pause.cause}. When that is undone, it goes on from where it stopped"
    if progress.failures:
        return "failing", progress.error
    last, resumed = progress.tried or feed.added, pause.ended or feed.added
    if now > max(_due(feed, progress), resumed) + _GRACE:
        return "silent", f"it has not run since {last:%Y-%m-%d}: start `streamproc worker`, or `streamproc feed run`"
    if progress.tried is None:
        return "ok", "waiting for its first run"
    quiet_since = progress.last_news or feed.added
    if last - quiet_since > timedelta(days=feed.silent_days):
        return "silent", f"its runs succeed, but have brought nothing since {quiet_since:%Y-%m-%d}: check its search"
    return "ok", f"{_news(progress)} on {last:%Y-%m-%d at %H:%M} UTC"


def _news(progress: FeedProgress) -> str:
    if not progress.brought:
        return "nothing new"
    if progress.new_to_review is None:
        return f"{progress.brought:,} new"
    return f"{progress.brought:,} found, {progress.new_to_review:,} new to the review"
