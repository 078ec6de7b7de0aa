"""What a source is asked, and what it gives back."""

from collections.abc import Container, Iterable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from streamproc.events.feed import Feed
from streamproc.formats.records import Item
from streamproc.formats.summary import FileSummary

DAY = timedelta(days=1)
_WINDOW = timedelta(days=7)
_RIPENING = timedelta(days=90)


class PassedOver(NamedTuple):
    """A record that the feed met and did not want. Its mark joins `Run.marks`."""

    mark: str


class QueryWarning(NamedTuple):
    """What the service said of the feed's query while it answered."""

    text: str


Fetched = Item | PassedOver | QueryWarning


class FeedBatch(NamedTuple):
    """Records that are fetched as they are read. Nothing is noted of a batch until they are durable."""

    name: str
    items: Iterable[Fetched]
    complete_to: date | None = None
    marks: tuple[str, ...] = ()
    """They join `Run.marks` once the whole batch is durable, for a source that does not go by dates alone."""
    is_file: bool = False
    summary: FileSummary | None = None
    """Of a file that a person saved, for its receipt."""


class Window(NamedTuple):
    """Both days are included."""

    first: date
    last: date

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"

    def batch(self, items: Iterable[Fetched]) -> FeedBatch:
        return FeedBatch(str(self), items, self.last)


class Question(NamedTuple):
    """What a service that has a search of its own is asked."""

    query: str
    window: Window | None = None
    revised_from: date | None = None
    """See `Run.revised_from`. By default, the window's first day."""
    size: int = 0
    """Of a page. By default, the size that suits the service."""


class Run(NamedTuple):
    feed: Feed
    today: date
    complete_to: date | None
    marks: Container[str]

    def start(self, overlap_days: int) -> date:
        """Some days before the checkpoint, since services index records late and keep other time zones."""
        since = self.feed.since
        return max(since, self.complete_to + (1 - overlap_days) * DAY) if self.complete_to else since

    @property
    def revised_from(self) -> date:
        """The first day of arrival of the records whose revisions count.

        One that arrived before the review's last search may match only now that it has an abstract or index terms.
        """
        return self.feed.since - _RIPENING if self.feed.query else self.feed.since

    def question(self, window: Window) -> Question:
        return Question(self.feed.query, window, self.revised_from)

    def windows(self, first: date) -> Iterator[Window]:
        """A week at a time up to today, so that a long catch-up keeps what it has done."""
        while first <= self.today:
            yield Window(first, min(first + _WINDOW - DAY, self.today))
            first += _WINDOW
