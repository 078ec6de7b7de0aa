"""How a review's team screens, and where it chose to stop."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, ConfigDict, Field, StringConstraints, field_validator

from streamproc.events.wire import FORMAT_VERSION, Event

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
MAX_PHRASES = 200
Phrases = Annotated[tuple[Phrase, ...], Field(max_length=MAX_PHRASES)]

USUAL_REASONS = (
    "Wrong population",
    "Wrong intervention",
    "Wrong outcome",
    "Wrong study design",
    "Publication type",
    "Language",
    "Duplicate",
)


class Team(Event):
    """Who screens one review, and how."""

    model_config = ConfigDict(extra="forbid", defer_build=False)  # FastAPI warns of a deferred body

    reviewers: Phrases = ()
    """While there are none, anyone but a viewer may screen."""
    owners: Phrases = ()
    """With sign-in, those who may change the review. Only owners, reviewers and viewers can see it."""
    viewers: Phrases = ()
    screening: Literal["single", "double"] = "single"
    check_share: Annotated[float, Field(ge=0, le=1)] = 0.1
    """In single screening by two or more reviewers, the share of papers that a second one checks blind."""
    ranker: Literal["default", "nice"] = "default"
    order: Literal["best", "mixed"] = "best"
    stop_recall: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    stop_confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    reasons: Phrases = USUAL_REASONS
    """The reasons to offer for an exclusion."""
    terms_for: Phrases = ()
    """Words to highlight as signs of a relevant paper. A final * stands for any ending."""
    terms_against: Phrases = ()
    format_version: int = FORMAT_VERSION

    @field_validator("reviewers", "owners", "viewers", "reasons")
    @classmethod
    def _each_once(cls, phrases: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(phrases))

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.owners, *self.reviewers, *self.viewers)))


class StopEvidence(Event):
    """The inputs of the stopping test, as they stood when the team stopped."""

    pool: int
    screened: int
    found_at: tuple[int, ...]
    recall: float
    confidence: float


class Stop(Event):
    """A person's choice to leave unread the rest of a batch: the papers that arrived from `first` to `last`."""

    review_id: str
    first: AwareDatetime
    last: AwareDatetime
    reviewer: str
    time: AwareDatetime
    evidence: StopEvidence | None = None
    """None for a stop of format 1, which did not keep it."""
    resumed: AwareDatetime | None = None
    resumed_by: str = ""
