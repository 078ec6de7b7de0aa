"""What the ledger knows, as the changes that it writes to the internal topic `entries`."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pydantic import AwareDatetime, Field

from streamproc.events.decision import IMPORTED, Phase, Vote
from streamproc.events.inbox import Arrived, Document, EncodedCandidate, Hit, ReviewDeleted, Score
from streamproc.events.mark import Mark
from streamproc.events.merging import Mergeable
from streamproc.events.model import ModelSettings, Reasons
from streamproc.events.outputs import Recommendation
from streamproc.events.paper import Notice, Paper
from streamproc.events.plan import LivingPlan
from streamproc.events.source import STREAM, Source
from streamproc.events.study import StudyLink
from streamproc.events.team import Stop, Team
from streamproc.events.wire import STORAGE_VERSION, Event, as_field, digest, encode_fields, plain

Stage = Literal[
    "unscreened", "second_vote", "conflict", "maybe", "included", "excluded", "not_retrieved", "set_aside", "filtered"
]
Label = Literal["included", "excluded"]
Route = Literal["stream", "search", "history"]


class Method(Event):
    """All that a team chooses about how its review is run."""

    title: str = ""
    criteria: str = ""
    settings: ModelSettings = Field(default_factory=ModelSettings)
    team: Team = Field(default_factory=Team)
    plan: LivingPlan = Field(default_factory=LivingPlan)
    follow: bool = True
    full_text: bool = False
    archived: bool = False


class ReviewState(Method):
    id: str
    created: AwareDatetime
    deleted: bool = False
    """A deleted review keeps only its counters, so that a new review of its name never meets an old model."""
    emptied: AwareDatetime | None = None
    """When a review of this name was last deleted."""
    former_names: dict[str, str] = Field(default_factory=dict)
    """Each renamed reviewer's name now, by the name that they had."""
    followed: tuple[tuple[float, float | None], ...] = ()
    """The timestamps between which the shared stream reached it. A period that goes on has no end."""
    stream_incomplete: bool = False
    """Whether some of the stream had expired, uncounted, under format 1."""
    methods: int = 0
    """How many `DatedMethod`s it has."""
    importing: bool = False
    history_grew: bool = False
    """Whether the import that is under way has brought anything new."""
    revision: int = 1
    """Rises with every change that calls for a new model at once, and a look-back with it."""
    label_changes: int = 0
    looked_back: int = 0
    """The model version with which the last look-back finished."""
    seen: dict[str, tuple[int, float]] = Field(default_factory=dict)
    """The offset and time of the latest record about it in each partition of `reviews`."""
    storage_version: int = STORAGE_VERSION
    """1 until its `Upgraded` has been entered."""
    upgraded: bool = False
    """Whether it began in format 1, which had no owners."""

    @property
    def review_id(self) -> str:
        return self.id


class DatedMethod(Method):
    """The method that was in force from `time` until the next one."""

    review_id: str
    number: int
    time: AwareDatetime
    by: str = ""
    renamed: dict[str, str] = Field(default_factory=dict)


class Text(Event):
    """The content of one copy of a paper, kept once however many reviews list it."""

    digest: str
    body: str
    """The paper as JSON."""
    handles: tuple[int, ...] = ()
    """The keys under which other copies of the paper find this one. Left out, the store works them out."""


class Copy(Mergeable):
    """One record from one source."""

    text: str
    source: str
    time: AwareDatetime
    role: Literal["found", "decided", "listed", "detail"] = "found"
    """A search or the stream `found` it; it came `decided`; it was `listed` without a label in a file of decisions; or
    it only adds `detail` to a paper that came another way, and is never counted."""
    upload: str = ""
    """Which version of a file, or which run of a feed, brought it."""
    record: str = ""
    """Tells it from the other records of that upload."""
    filtered: bool = False
    """Whether the model kept it out of the queue."""


class CastVote(Vote, Mergeable):
    """A vote as a review keeps it."""

    time: AwareDatetime
    source: str = ""
    """The source that brought it. Empty for a vote that was cast on its own."""
    needed: int = 1
    """How many votes the team's rules asked for when it was cast."""
    void: bool = False
    """Whether it is kept only for the paper's history, as when its voter excluded this copy as a duplicate."""

    @property
    def is_from_list(self) -> bool:
        """Whether a file or a program's list gave it as a label, so that nobody is known to have just chosen it."""
        return self.id.startswith(IMPORTED)

    def public(self) -> Vote:
        """As pages, exports and the API give it."""
        return Vote.model_construct(**{name: getattr(self, name) for name in Vote.model_fields})


class Listing(Event):
    """One paper in one review."""

    review_id: str
    key: str
    """The first id under which the review saw the paper."""
    text: str
    """The digest of the paper as reviewers see it: its copies merged."""
    copies: tuple[Copy, ...]
    added: AwareDatetime
    """When it reached the queue, or came decided."""
    score: Score | None = None
    below: Literal["", "audit", "picked"] = ""
    """How it reached the queue from below the threshold, if it did: in the audit sample, or as a chosen near miss."""
    votes: tuple[CastVote, ...] = ()
    """All that were ever cast, in order of arrival."""
    marks: tuple[Mark, ...] = ()
    """All that were ever made, oldest first."""
    set_aside: bool = False
    recheck: int = 0
    """If a removed source helped to train the model that sent it, the revision whose model must score it again."""
    related: tuple[str, ...] = ()
    """Keys of other versions: a preprint, a conference abstract, an erratum."""
    doubtful: tuple[str, ...] = ()
    """Keys of papers that may be this one. A person should look."""
    distinct: tuple[str, ...] = ()
    """Keys of papers that were doubtful, and that a person has said are not this one."""
    parted: tuple[str, ...] = ()
    """Keys of papers that were one with this, until a person unmerged them."""
    alerted: tuple[str, ...] = ()
    label_change: int = 0
    """The review's `label_changes` when this one's label last changed."""
    labelled: AwareDatetime | None = None

    # What follows from the rest. `review.stages.staged` works it out.
    route: Route = "stream"
    previous: bool = False
    """Whether it was new to the review and arrived already decided."""
    phase: Phase = "abstract"
    stage: Stage = "unscreened"
    label: Label | None = None
    """What models learn from its abstract's votes, blind ones included. It is never shown."""

    @property
    def texts(self) -> tuple[str, ...]:
        """The digests of its different copies."""
        return tuple(dict.fromkeys(copy.text for copy in self.copies))

    def recommendation(self, paper: Paper) -> Recommendation:
        source = "audit" if self.below == "audit" else self.route
        return Recommendation(
            paper=paper, source=source, time=self.added, **_offer(self.review_id, self.key, self.score)
        )


def _offer(review_id: str, key: str, score: Score | None) -> dict[str, Any]:
    """The fields in which two reviews' recommendations of one paper differ."""
    return {
        "id": digest(review_id, key),
        "review_id": review_id,
        "score": score and score.value,
        "chance": score and score.chance,
        "model_version": score and score.model_version,
        "threshold": score and score.threshold,
        "reasons": score.reasons if score else Reasons(nearest=[], terms=[]),
    }


class Offer(NamedTuple):
    """A paper that has joined a review's queue."""

    listing: Listing
    paper: Paper

    def recommendations(self) -> Iterator[tuple[str, bytes]]:
        """The review's id, and its `Recommendation`."""
        listing = self.listing
        fields = plain(listing.recommendation(self.paper)) | _offer(listing.review_id, listing.key, listing.score)
        yield listing.review_id, encode_fields(fields)


class Streamed(Event):
    """Papers of the shared stream, and what each is to each review that it hit.

    A hit that is `near` is a `NearMiss`. Any other is a `Listing` of a paper that was new to the review.
    """

    time: AwareDatetime
    candidates: tuple[EncodedCandidate, ...]

    def listed(self) -> Iterator[tuple[EncodedCandidate, Hit]]:
        return ((one, hit) for one in self.candidates for hit in one.hits if hit.below != "near")

    def near(self) -> Iterator[tuple[EncodedCandidate, Hit]]:
        return ((one, hit) for one in self.candidates for hit in one.hits if hit.below == "near")

    def listing_fields(self, candidate: EncodedCandidate, hit: Hit) -> dict[str, Any]:
        """Those of its `Listing` that may differ from their defaults."""
        copy = {"text": candidate.digest, "source": STREAM, "time": self.time, "record": candidate.stream_name}
        return {
            "review_id": hit.review_id,
            "key": candidate.key,
            "text": candidate.digest,
            "copies": (copy,),
            "added": self.time,
            "score": hit.score,
            "below": hit.below,
        }

    def recommendations(self) -> Iterator[tuple[str, bytes]]:
        """Each review's id, and its `Recommendation`."""
        for candidate, hit in self.listed():
            fields = {"paper": as_field(candidate.body), "source": hit.below or "stream", "time": self.time}
            yield hit.review_id, encode_fields(_offer(hit.review_id, candidate.key, hit.score) | fields)


class NearMiss(Event):
    """A paper of the stream that fell just short of a review's threshold, with the score that it had then.

    A review that has one with this key keeps that.
    """

    review_id: str
    key: str
    paper: Paper
    score: Score
    time: AwareDatetime


class Unlisted(Event):
    """A listing that was merged into another, or whose source was removed."""

    review_id: str
    key: str


class Withdrawn(Event):
    """What a removed source had brought to one paper, kept so that the source can be restored."""

    source_id: str
    listing: Listing
    """With that source's copies and votes alone, unless the whole paper went."""
    stayed_with: str = ""
    """If the paper stayed in the review, the digest of one copy that it kept."""

    @property
    def review_id(self) -> str:
        return self.listing.review_id


class Returned(Event):
    """The `Withdrawn`s of a source are back in the review."""

    review_id: str
    source_id: str
    key: str | None = None
    """If only one of them is."""


class Parked(Event):
    """An inbox item that waits: for its review to be created, its import to end, or its source to be restored."""

    review_id: str
    item: str
    kind: str
    since: AwareDatetime
    source_id: str = ""


class Unparked(Event):
    review_id: str
    source_id: str = ""


class Noted(Event):
    """A notice, kept because the paper may be included later."""

    notice: Notice


RESTORED_TOTALS = "backup"
"""In the `offsets` of a backup's totals, so that they are added once."""


class Counted(Event):
    """Outcomes to add to the totals, and how far each partition of `papers` has been counted."""

    outcomes: dict[str, int]
    offsets: dict[str, int]


Change = (
    ReviewState
    | DatedMethod
    | Source
    | Stop
    | StudyLink
    | ReviewDeleted
    | Text
    | Listing
    | Streamed
    | NearMiss
    | Unlisted
    | Withdrawn
    | Returned
    | Parked
    | Unparked
    | Noted
    | Counted
    | Arrived
    | Document
)


class RestoredText(Event):
    """A text from a backup, on its way to the partition of a review that lists it."""

    review_id: str
    digest: str
    paper: Paper


Restored = (
    ReviewState
    | DatedMethod
    | Source
    | Stop
    | StudyLink
    | RestoredText
    | Listing
    | NearMiss
    | Withdrawn
    | Parked
    | Counted
)
"""A backup puts these in the inbox, and the ledger enters them as they are."""
