"""Where a paper stands, by its copies, its votes and the rules that were in force when they were cast."""

from collections import Counter
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import Any, get_args

from streamproc.events.decision import Phase
from streamproc.events.entries import CastVote, Copy, Listing, Method, Route, Stage
from streamproc.events.source import STREAM
from streamproc.review.votes import deciding, outcome, poll, voters_in, votes_of

STAGES: tuple[Stage, ...] = get_args(Stage)
AWAITING: tuple[Stage, ...] = ("unscreened", "second_vote")
"""The stages of a paper that someone has yet to read."""
DECIDED: tuple[Stage, ...] = ("included", "excluded")
FINAL: tuple[Stage, ...] = (*DECIDED, "not_retrieved")
UNFINISHED: tuple[Stage, ...] = ("second_vote", "conflict", "maybe")
"""The stages of a paper that has been read, but is owed a second vote or a last word."""
OPEN: tuple[Stage, ...] = ("unscreened", *UNFINISHED)


class StageCounts(Counter[tuple[Phase, Stage]]):
    """How many papers stand where. A paper that has gone on to its full text counts in that phase alone."""

    def in_phase(self, phase: Phase) -> dict[Stage, int]:
        return {stage: self[phase, stage] for stage in STAGES}

    def overall(self) -> dict[str, int]:
        """Each paper once. The open stages are the abstracts'; `full_text` counts those that are open after that."""
        second = self.in_phase("full-text")
        counts: dict[str, int] = {stage: self["abstract", stage] for stage in STAGES}
        counts |= {stage: counts[stage] + second.pop(stage) for stage in FINAL}
        return counts | {"full_text": sum(second.values())}

    @property
    def awaiting(self) -> int:
        return sum(self["abstract", stage] for stage in AWAITING)

    @property
    def conflicts(self) -> int:
        return self["abstract", "conflict"] + self["full-text", "conflict"]


def staged(listing: Listing, method: Method) -> Listing:
    """The listing, with the fields that follow from its copies and votes worked out."""
    copies = counted_copies(listing)
    fields: dict[str, Any] = {"route": _route(copies), "previous": False, "phase": "abstract", "label": None}
    if votes := votes_of(listing, "abstract") if listing.votes else []:
        previous = _came_decided(copies, votes)
        stage, verdict = _stage_by(votes, previous)
        fields |= {"previous": previous, "stage": stage, "label": verdict if verdict in DECIDED else None}
        later_votes = votes_of(listing, "full-text")
        # An include of an earlier version of the review has had its full text read already.
        if method.full_text and stage == "included" and (later_votes or not previous):
            fields |= {"phase": "full-text", "stage": _stage_by(later_votes, came_decided=False)[0]}
    elif copies and all(copy.filtered for copy in copies):
        fields["stage"] = "filtered"
    else:
        fields["stage"] = "set_aside" if listing.set_aside else "unscreened"
    return listing if fields.items() <= listing.__dict__.items() else listing.model_copy(update=fields)


def stage_in(listing: Listing, phase: Phase) -> Stage:
    """A full text keeps its votes while the paper is back at its abstract, or the second phase is turned off."""
    if phase == "abstract" or phase == listing.phase:
        return listing.stage if phase == listing.phase else "included"
    return _stage_by(votes_of(listing, phase), came_decided=False)[0]


def counted_copies(listing: Listing) -> list[Copy]:
    """Oldest first, so that it makes no difference which of two papers was merged into the other."""
    copies = [copy for copy in listing.copies if copy.role != "detail"]
    return sorted(copies, key=attrgetter("time")) if len(copies) > 1 else copies


def abstract_stage(phase: Phase, stage: Stage) -> Stage:
    return stage if phase == "abstract" else "included"


def is_among(listing: Listing, names: Collection[str]) -> bool:
    """`names` are those of `StageCounts.overall`, or `awaiting`, or `all` for every paper that was not filtered."""
    name = listing.stage if listing.phase == "abstract" or listing.stage in FINAL else "full_text"
    return name in names or ("awaiting" in names and name in AWAITING) or ("all" in names and name != "filtered")


def came_included(listing: Listing) -> bool:
    """Whether it arrived already included, whatever has been decided since."""
    if not listing.previous:
        return False
    first = counted_copies(listing)[0]
    return _stage_by(_brought(first, votes_of(listing, "abstract")), came_decided=True)[0] == "included"


def stage_in_words(listing: Listing) -> str:
    words = {"second_vote": "awaiting a second vote", "conflict": "in conflict"}.get(
        listing.stage, listing.stage.replace("_", " ")
    )
    if listing.phase == "abstract":
        return words
    return "awaiting its full text" if listing.stage == "unscreened" else f"{words} (full text)"


def is_kept(listing: Listing) -> bool:
    """Whether the paper is included, or was included on its abstract and has not been turned down since."""
    return listing.stage == "included" or (listing.phase == "full-text" and listing.stage != "excluded")


def _stage_by(votes: Sequence[CastVote], came_decided: bool) -> tuple[Stage, Stage]:
    """The stage, and what the votes so far come to even if another is owed."""
    standing, opened_by = poll(votes)
    verdict = outcome(deciding(standing, voters_in(votes)))
    needed = 1 if came_decided or opened_by is None else opened_by.needed
    is_final = verdict in ("unscreened", "not_retrieved") or any(vote.settles for vote in standing)
    # A vote without a name may be either reviewer's own, so it never makes one of two.
    is_owed = not is_final and needed > 1 and sum(bool(vote.reviewer) for vote in standing) < needed
    return "second_vote" if is_owed else verdict, verdict


def _came_decided(copies: Sequence[Copy], votes: Sequence[CastVote]) -> bool:
    """Whether its first copy came with votes that decided it, and it has not been without a vote since."""
    if not copies or copies[0].role != "decided":
        return False
    brought = _brought(copies[0], votes)
    opened_by = poll(votes).opened_by
    if opened_by is None or opened_by.time > max(vote.time for vote in brought):
        return False
    return _stage_by(brought, came_decided=True)[0] in DECIDED


def _brought(first: Copy, votes: Sequence[CastVote]) -> Sequence[CastVote]:
    return [vote for vote in votes if vote.source == first.source] or votes[:1]


def _route(copies: Sequence[Copy]) -> Route:
    first = next((copy for copy in copies if not copy.filtered), copies[0] if copies else None)
    if first is None or first.role == "decided":
        return "history"
    return "stream" if first.source == STREAM else "search"
