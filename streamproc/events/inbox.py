"""What reaches the ledger, on the internal topic `inbox`."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import AwareDatetime, Field

from streamproc.events.decision import Decision
from streamproc.events.mark import Marked
from streamproc.events.model import Reasons
from streamproc.events.paper import Notice, Paper
from streamproc.events.plan import PlanChanged
from streamproc.events.review import Review
from streamproc.events.source import SearchDetails, Source
from streamproc.events.study import StudyChanged, StudyLeft
from streamproc.events.team import Stop, Team
from streamproc.events.wire import Documented, Event, decode, encode


class Revised(Event):
    """A review's own fields as a checked record gave them. Its history travels as `Decided`."""

    review: Review
    source: str = ""
    """With `offset` and `sent`, where the record was on `reviews`. Empty if a command or a page made the change."""
    offset: int = 0
    sent: float = 0

    @property
    def review_id(self) -> str:
        return self.review.id


class TeamChanged(Event):
    """Names only what changes, so that two people's changes both take effect."""

    review_id: str
    by: str = ""
    team: Team = Field(default_factory=Team)
    fields: tuple[str, ...] = ()
    """The fields to take from `team`."""
    joined: tuple[str, ...] = ()
    left: tuple[str, ...] = ()
    renamed: dict[str, str] = Field(default_factory=dict)
    """Each reviewer's new name, by the old one. Their votes go with them."""


class Stopped(Event):
    """The team stopped screening a batch, or, if the stop has been `resumed`, went on with it."""

    stop: Stop

    @property
    def review_id(self) -> str:
        return self.stop.review_id


class ReviewDeleted(Event):
    review_id: str


class SourceAdded(Event):
    """Comes before the source's records. For a source that the review has, it tells of more records."""

    source: Source

    @property
    def review_id(self) -> str:
        return self.source.review_id


class SourceChanged(Event):
    """Fields that are None stay as they are."""

    review_id: str
    source_id: str
    by: str = ""
    removed: bool | None = None
    replaced_by: str = ""
    """With `removed`, the id of the source that takes its place."""
    name: str | None = None
    search: SearchDetails | None = None
    label_changes: int | None = None
    """The review's, before any `SourceStep` that led up to this."""


class SourceStep(Event):
    """One paper's part in removing or restoring a source, sent ahead so that the `SourceChanged` has little to do."""

    review_id: str
    source_id: str
    key: str
    removed: bool


class Decided(Event):
    """A checked decision, with its id and time filled in."""

    decision: Decision
    history: bool = False
    """Whether it came in a file or a program's list, rather than on its own."""
    record: str = ""
    """As `Paper.search_record`, if it came in a file."""

    @property
    def review_id(self) -> str:
        return self.decision.review_id


Below = Literal["", "near", "audit", "picked"]


# These two are dataclasses because every hit has both, and a model takes ten times as long to make.
@dataclass(slots=True)
class Score:
    value: float
    threshold: float
    model_version: int
    reasons: Reasons
    chance: float | None = None
    expected_miss: float | None = None
    """The share of relevant papers that the model expected below its threshold."""

    @property
    def passes(self) -> bool:
        return self.value >= self.threshold


@dataclass(slots=True)
class Hit:
    """One review's claim on a paper."""

    review_id: str
    score: Score | None = None
    below: Below = ""
    """Why a paper below the threshold is offered: as a near miss, for the audit sample, or since a person chose it."""


class Candidate(Event):
    """A paper that passed some reviews' thresholds, or that they asked for."""

    paper: Paper
    hits: tuple[Hit, ...]


class EncodedCandidate(Event):
    """A `Candidate` of the shared stream, with all that storing it needs worked out once for every partition."""

    key: str
    """The paper's id."""
    stream_name: str
    digest: str
    body: str
    handles: tuple[int, ...]
    """These three are those of its `Text`."""
    hits: tuple[Hit, ...]

    @property
    def paper(self) -> Paper:
        return decode(Paper, self.body)


class Rescored(Event):
    """What a look-back made of a paper that the review holds. The score is None if the review has no model."""

    review_id: str
    key: str
    score: Score | None
    revision: int
    """The review's revision that the model has learnt from."""


class Enriched(Event):
    """A fuller copy of the paper that a review lists under `key`, whatever ids the copy has now."""

    review_id: str
    key: str
    paper: Paper
    score: Score | None = None


class Merge(Event):
    """A person's word that the paper listed as `duplicate` is the one listed as `key`."""

    review_id: str
    key: str
    duplicate: str


class Unmerge(Event):
    """A person's word that one of a listing's copies is another paper."""

    review_id: str
    key: str
    text: str


class Distinct(Event):
    """A person's word that two papers which may be one are not."""

    review_id: str
    key: str
    other: str
    withdrawn: bool = False


class LookedBack(Event):
    """Follows the last candidate of a look-back."""

    review_id: str
    version: int
    since: float | None = None
    """The timestamp of the oldest record that it read."""


class Tally(Event):
    """What became of the papers in some records of one partition. Offsets make a repeat count for nothing."""

    source: str
    outcomes: tuple[tuple[int, dict[str, int]], ...]
    expired_before: int = 0
    """The records before this offset are gone. Those of them that were never counted expired unread."""


class Arrived(Event):
    """Papers that came on the shared stream. They are kept as hashes, so that reports can count them for ever."""

    source: str
    """The partition of `papers` that they came on."""
    timestamp: float
    hashes: str
    """In Base64. `review.stream` makes and counts them."""


class Document(Event):
    """A small document to keep, such as a feed or a frozen report. The latest for a key stands."""

    kind: str
    key: str
    body: str | None
    """JSON, or null to remove it."""

    @classmethod
    def of(cls, key: str, document: Documented) -> Self:
        return cls(kind=document.KIND, key=key, body=encode(document).decode())

    @classmethod
    def removal(cls, kind: type[Documented], key: str) -> Self:
        return cls(kind=kind.KIND, key=key, body=None)


class LoggedSearch(Event):
    """One line of a search log of format 1."""

    source: str
    time: AwareDatetime
    new: int
    seen_before: int
    unreadable: int


class Upgraded(Event):
    """Gives a review of format 1 the team, stops and search log which that format kept apart from it."""

    review_id: str
    team: Team
    stops: tuple[Stop, ...]
    searches: tuple[LoggedSearch, ...]
    stream_since: float
    """From when the shared stream's papers count for it."""
    stream_incomplete: bool


ReviewItem = (
    Revised
    | TeamChanged
    | PlanChanged
    | Stopped
    | ReviewDeleted
    | SourceAdded
    | SourceChanged
    | SourceStep
    | Decided
    | Rescored
    | Enriched
    | Marked
    | Merge
    | Distinct
    | Unmerge
    | StudyChanged
    | StudyLeft
    | LookedBack
    | Upgraded
)
"""The items that are about one review, which each names as `review_id`."""

Item = ReviewItem | Candidate | EncodedCandidate | Notice | Tally | Arrived | Document
