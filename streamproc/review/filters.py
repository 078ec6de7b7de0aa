"""Which of a review's papers someone asks for. No answer depends on a vote that is hidden from them."""

from typing import Annotated, Any, Literal, get_args

from pydantic import ConfigDict, Field, model_validator

from streamproc.events.decision import Phase
from streamproc.events.entries import Listing, Stage
from streamproc.events.wire import Event
from streamproc.review.marks import tags_of
from streamproc.review.stages import FINAL, STAGES
from streamproc.review.team import votes_shown

_PHASES: tuple[Phase, ...] = get_args(Phase)

Year = Annotated[int, Field(ge=0, le=9999)]


class PaperFilter(Event):
    """A paper must meet every part that is given."""

    model_config = ConfigDict(str_strip_whitespace=True, defer_build=False)  # FastAPI warns of a deferred model

    words: Annotated[str, Field(max_length=2_000)] = ""
    """Sought in titles, abstracts, authors, journals, keywords and ids."""
    stage: Stage | Literal["all", "full_text"] | None = None
    """`all` is every paper that was not filtered, and `full_text` every one that is open in the second phase."""
    phase: Phase | None = None
    """Without it, a stage that is not final is the abstract's."""
    tag: str = ""
    source: str = ""
    """A source's id."""
    reason: str = ""
    """The reason of a vote that stands."""
    mine: Literal["include", "exclude", "maybe", "not-retrieved"] | None = None
    """The asker's own vote."""
    year_from: Year | None = None
    year_to: Year | None = None

    @model_validator(mode="before")
    @classmethod
    def _leave_out_blanks(cls, fields: Any) -> Any:
        return {name: value for name, value in fields.items() if value != ""} if isinstance(fields, dict) else fields

    @property
    def is_by_stage_alone(self) -> bool:
        return not self.model_dump(exclude={"stage", "phase"}, exclude_defaults=True)

    @property
    def asks_of_text(self) -> bool:
        return bool(self.words) or self.year_from is not None or self.year_to is not None

    @property
    def voting_phase(self) -> Phase:
        """That of a vote on the papers that it finds."""
        return self.phase or ("full-text" if self.stage == "full_text" else "abstract")

    def places(self) -> list[tuple[Phase, Stage]]:
        """Where the papers may stand."""
        phases = [self.phase] if self.phase else _PHASES
        return [(phase, stage) for phase in phases for stage in STAGES if self._takes(phase, stage)]

    def admits(self, listing: Listing, viewer: str) -> bool:
        """By all but the words and the years, which the search index answers."""
        phases = [self.phase] if self.phase else _PHASES
        votes = [vote for phase in phases for vote in votes_shown(listing, viewer, phase)]
        return (
            listing.phase in phases
            and self._takes(listing.phase, listing.stage)
            and (not self.tag or self.tag.casefold() in map(str.casefold, tags_of(listing)))
            and (not self.source or any(copy.source == self.source for copy in listing.copies))
            and (not self.reason or any(vote.reason == self.reason for vote in votes))
            and (not self.mine or any(viewer and (one.reviewer, one.decision) == (viewer, self.mine) for one in votes))
        )

    def _takes(self, phase: Phase, stage: Stage) -> bool:
        if self.stage in (None, "all"):
            return self.stage is None or stage != "filtered"
        if self.stage == "full_text":
            return phase == "full-text" and stage not in FINAL
        return stage == self.stage and (self.phase is not None or phase == "abstract" or stage in FINAL)
