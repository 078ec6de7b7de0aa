"""A reviewer's decision, as it travels on `decisions`."""

from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from streamproc.events.paper import PaperOrId, ReviewId
from streamproc.events.wire import Event, as_programs_mean, digest

Verdict = Literal["include", "exclude", "maybe", "undo", "not-retrieved"]
Phase = Literal["abstract", "full-text"]

IMPORTED = "import-"
"""How the id of a vote starts if it came, with no id of its own, in a review's history."""


class Vote(Event):
    """What one reviewer said of one paper. Each reviewer's latest stands; `undo` withdraws it."""

    decision: Verdict
    id: Annotated[str, Field(max_length=200)] = ""
    """A vote with an id that the review has seen changes nothing. By default, from the record's origin."""
    time: AwareDatetime | None = None
    """By default the record's timestamp, which also stands in for a later time."""
    reviewer: Annotated[str, Field(max_length=200)] = ""
    reason: Annotated[str, Field(max_length=2_000)] = ""
    note: Annotated[str, Field(max_length=20_000)] = ""
    settles: bool = False
    """Whether this is the last word on a conflict, which outranks the other votes."""
    phase: Phase = "abstract"
    """Models learn from the first phase alone."""

    @model_validator(mode="after")
    def _check_phase(self) -> Self:
        if self.decision == "not-retrieved" and self.phase != "full-text":
            raise ValueError("only a full text can be not-retrieved, so give the phase as full-text")
        return self


def label_id(vote: Vote) -> str:
    """The id of a vote that came in a list with none. It comes from what the vote says, so a repeat shares it."""
    return IMPORTED + digest(vote.reviewer, vote.decision, vote.reason, vote.note)


class Decision(Vote):
    """One reviewer's include, exclude or maybe on one paper for one review."""

    review_id: ReviewId
    paper: PaperOrId
    """The paper, or just its id or DOI as a string."""

    @model_validator(mode="before")
    @classmethod
    def _accept_nulls_and_numbers(cls, fields: Any) -> Any:
        return as_programs_mean(fields, ("id", "review_id", "reviewer"))
