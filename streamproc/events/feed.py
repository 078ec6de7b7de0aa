"""A standing search of a service or a folder, and how far it has come.

They are separate documents: people write a `Feed`, and runs write the rest, so a run cannot undo a removal.
"""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Annotated, Literal, Self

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
FeedState = Literal["ok", "failing", "silent"]

_FIRST_RETRY = timedelta(minutes=15)
_GRACE = timedelta(hours=6)  # feeds run one at a time, and another's catching up can take hours


class Feed(Documented):
    KIND = "Feed"

    id: Annotated[str, Field(min_length=1, max_length=250, pattern=r"^[^/\x00-\x1f]+$")]
    service: Service
    query: Annotated[str, Field(max_length=20_000)] = ""
    folder: str = ""
    review_id: ReviewId | None = None
    """The review whose queue every hit reaches. Without one, hits join the stream and are scored for all."""
    since: Annotated[date, Field(ge=date(1900, 1, 1))]
    every_hours: Annotated[float, Field(gt=0, le=9_000)]
    silent_days: Annotated[float, Field(gt=0, le=9_000)]
    """How long it may bring nothing new before that raises an alert."""
    added: AwareDatetime

    @property
    def key(self) -> str:
        """What its runs are filed under. A feed that is removed and added again starts afresh."""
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
    brought: int = 0
    """The records of that run that no earlier one had brought."""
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


class FeedHealth(Event):
    feed: Feed
    progress: FeedProgress
    state: FeedState
    words: str

    @classmethod
    def of(cls, feed: Feed, progress: FeedProgress, now: datetime) -> Self:
        state, words = _diagnosis(feed, progress, now)
        return cls(feed=feed, progress=progress, state=state, words=". ".join(filter(None, (words, progress.warning))))

    def is_due(self, now: datetime) -> bool:
        return self.progress.tried is None or now >= self.progress.tried + _pause(self.feed, self.progress)

    @property
    def summary(self) -> str:
        complete = f"complete to {self.progress.complete_to}; " if self.progress.complete_to else ""
        return f"{self.state}: {complete}{self.words}"


def health_of(feeds: Mapping[str, Feed], progress: Mapping[str, FeedProgress], now: datetime) -> list[FeedHealth]:
    return [FeedHealth.of(feed, progress.get(feed.key, FeedProgress()), now) for _, feed in sorted(feeds.items())]


def _pause(feed: Feed, progress: FeedProgress) -> timedelta:
    usual = timedelta(hours=feed.every_hours)
    return min(usual, _FIRST_RETRY * (1 << min(progress.failures - 1, 7))) if progress.failures else usual


def _diagnosis(feed: Feed, progress: FeedProgress, now: datetime) -> tuple[FeedState, str]:
    if progress.failures:
        return "failing", progress.error
    last, quiet_since = progress.tried or feed.added, progress.last_news or feed.added
    if now > last + _pause(feed, progress) + _GRACE:
        return "silent", f"it has not run since {last:%Y-%m-%d}: start `streamproc worker`, or `streamproc feed run`"
    if progress.tried is None:
        return "ok", "waiting for its first run"
    if last - quiet_since > timedelta(days=feed.silent_days):
        return "silent", f"its runs succeed, but have brought nothing since {quiet_since:%Y-%m-%d}: check its search"
    return "ok", f"{f'{progress.brought:,}' if progress.brought else 'nothing'} new on {last:%Y-%m-%d at %H:%M} UTC"
