"""A source: one way by which papers came to a review."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, ConfigDict, Field, StringConstraints

from streamproc.events.wire import Event

SourceKind = Literal["file", "feed", "program", "stream", "other"]
Holding = Literal["search", "included", "excluded", "decisions"]
"""What a file holds: papers to screen, papers that were all included or all excluded, or papers with their labels."""

STREAM, PROGRAM, OTHER = "stream", "program", "other"
"""The ids of the sources that every review has: the shared stream, programs that write to the topics, and papers that
came with a single decision or stayed when their own source was removed."""

ShortText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class SearchDetails(Event):
    """How a search was made, as a search log gives it."""

    model_config = ConfigDict(extra="forbid", defer_build=False)  # FastAPI warns of a deferred body

    method: Literal["database", "register", "citations", "websites", "organisations", "other"] = "database"
    database: ShortText = ""
    platform: ShortText = ""
    strategy: Annotated[str, Field(max_length=100_000)] = ""
    searched: date | None = None

    def lacking(self) -> list[str]:
        """What PRISMA asks of such a search, and has not been given."""
        given = (
            {"the database": self.database, "the strategy": self.strategy}
            if self.method in ("database", "register")
            else {}
        )
        return [name for name, value in {**given, "the date searched": self.searched}.items() if not value]


class SourceReceipt(Event):
    """What a source brought, as it was counted on the day. The report counts again from the review's papers."""

    new: int = 0
    seen_before: int = 0
    unreadable: int = 0
    decisions: int = 0

    @property
    def readable(self) -> int:
        return self.new + self.seen_before


class Source(Event):
    review_id: str
    id: str
    kind: SourceKind
    name: str
    added: AwareDatetime
    added_by: str = ""
    latest: AwareDatetime | None = None
    """When it last brought records, if that was after it was added."""
    holds: Holding = "search"
    only_likely: bool = False
    """Whether only its papers that pass the review's threshold reach the queue."""
    search: SearchDetails = SearchDetails()
    receipt: SourceReceipt = SourceReceipt()
    sample: tuple[int, ...] = ()
    """The lowest hashes of a file's records, by which the file is known when it is added again."""
    uploads: tuple[str, ...] = ()
    """The checksums of the versions of a file that were added."""
    removed: AwareDatetime | None = None
    removed_by: str = ""
    replaced_by: str = ""
    untraced: int = 0
    """Duplicates that format 1 counted without noting which papers they were."""

    @property
    def last_used(self) -> datetime:
        return self.latest or self.added
