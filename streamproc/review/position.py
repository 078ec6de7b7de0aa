"""How a review stood when a version was frozen, which is what the next report needs to say what is new."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, Field

from streamproc.events.entries import Listing, ReviewState, Stage
from streamproc.events.wire import Event
from streamproc.review.stages import is_kept
from streamproc.review.stream import Period
from streamproc.review.studies import Studies

Outcome = Stage | Literal["ongoing", "awaiting"]
"""A paper's stage, unless its study is ongoing or awaits classification."""


class Position(Event):
    """Papers are named by their keys. A version of format 1 has only `stages`."""

    time: AwareDatetime | None = None
    stages: dict[str, str] = Field(default_factory=dict)
    """Each paper's outcome."""
    full_text: tuple[str, ...] = ()
    """The papers that had gone on to their full texts."""
    included: dict[str, str] = Field(default_factory=dict)
    """The citations of the includes."""
    studies: dict[str, str] = Field(default_factory=dict)
    """For each include, the first paper of its study."""
    names: dict[str, str] = Field(default_factory=dict)
    """For each include, the name of its study."""
    followed: tuple[Period, ...] | None = None

    def keys_of(self, listing: Listing) -> list[str]:
        """Under which keys it had this paper: several, if papers have been merged since. An include comes first."""
        keys = dict.fromkeys((listing.key, *(copy.merged_from for copy in listing.copies)))
        return sorted((key for key in keys if key in self.stages), key=lambda key: self.stages[key] != "included")

    def includes_alone(self) -> Position:
        stages = {key: stage for key, stage in self.stages.items() if stage == "included"}
        return self.model_copy(update={"stages": stages, "full_text": ()})


def outcome_of(review: ReviewState, listing: Listing, studies: Studies) -> Outcome:
    """A study's status does not bring back a paper that was excluded, or one that could not be retrieved."""
    if studies and review.full_text and is_kept(listing) and listing.stage != "not_retrieved":
        status = studies.of(listing.key).status
        return listing.stage if status == "assessed" else status
    return listing.stage


def position_of(
    review: ReviewState,
    listings: Iterable[Listing],
    studies: Studies,
    included: Mapping[str, tuple[str, str]],
    now: datetime,
) -> Position:
    """`included` has each include's citation and the name of its study."""
    listings = list(listings)
    return Position(
        time=now,
        stages={listing.key: outcome_of(review, listing, studies) for listing in listings},
        full_text=tuple(listing.key for listing in listings if listing.phase == "full-text"),
        included={key: citation for key, (citation, _) in included.items()},
        studies={key: studies.of(key).keys[0] for key in included},
        names={key: name for key, (_, name) in included.items()},
        followed=until(review.followed, now),
    )


def until(periods: Iterable[Period], time: datetime) -> tuple[Period, ...]:
    return tuple((start, min(end or time.timestamp(), time.timestamp())) for start, end in periods)
