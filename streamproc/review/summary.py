"""The few facts about a paper by which queues are searched and put in order. The store keeps each in a column."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from streamproc.events.decision import Phase
from streamproc.events.entries import CastVote, Label, Listing, Route, Stage
from streamproc.events.mark import BULK
from streamproc.review.agreement import Agreement, agreement, blind_pair
from streamproc.review.votes import reason_for, standing, votes_of


class PaperSummary(NamedTuple):
    key: str
    phase: Phase
    stage: Stage
    added: float
    is_pooled: bool
    """Whether the stopping test counts it: it reached the queue, is no audit paper, and was voted on singly, here."""
    is_audit: bool = False
    route: Route = "search"
    label: Label | None = None
    reason: str = ""
    """Why its abstract was excluded."""
    first_read: float | None = None
    """When its abstract got its first vote."""
    voter: str | None = None
    """Who cast the vote that awaits a second, or "" if only one without a name stands."""
    pair: str | None = None
    """The two verdicts on its abstract that were given blind, with a space between."""


def summary_of(listing: Listing) -> PaperSummary:
    key, phase, stage, added = listing.key, listing.phase, listing.stage, listing.added.timestamp()
    is_audit = listing.below == "audit"
    if not listing.votes:
        return PaperSummary(key, phase, stage, added, stage != "filtered" and not is_audit, is_audit, listing.route)
    votes = votes_of(listing, "abstract")
    cast_here = [vote.time.timestamp() for vote in votes if not _was_given_unread(vote)]
    pair = blind_pair(listing, "abstract")
    return PaperSummary(
        key,
        phase,
        stage,
        added,
        is_pooled=not (listing.previous or is_audit or any(map(_was_given_unread, standing(votes)))),
        is_audit=is_audit,
        route=listing.route,
        label=listing.label,
        reason=reason_for(listing) if listing.label == "excluded" else "",
        first_read=min(cast_here, default=None),
        voter=max(vote.reviewer for vote in standing(votes_of(listing, phase))) if stage == "second_vote" else None,
        pair=" ".join(pair) if pair else None,
    )


def _was_given_unread(vote: CastVote) -> bool:
    """Whether it came in a file or in bulk, and so says nothing of the order of reading."""
    return bool(vote.source) or vote.id.startswith(BULK)


def agreement_of(papers: Iterable[PaperSummary]) -> Agreement:
    """On their abstracts."""
    pairs = (paper.pair.partition(" ") for paper in papers if paper.pair)
    return agreement(Counter((one, other) for one, _, other in pairs))
