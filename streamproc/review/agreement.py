"""How well reviewers agree, over the papers on which two of them voted blind."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple

from streamproc.events.decision import Phase
from streamproc.events.entries import CastVote, Listing
from streamproc.review.team import is_blind
from streamproc.review.votes import standing, votes_of

_SLIP = timedelta(minutes=2)
"""A vote that is changed this soon was a wrong key. A later change may follow a look at the other vote."""


class Agreement(NamedTuple):
    papers: int
    """How many have two independent votes."""
    agreed: int
    kappa: float | None
    """None where it is undefined: there are no votes, or all are the same."""


def blind_pair(listing: Listing, phase: Phase) -> tuple[str, str] | None:
    """The first two verdicts that stood together, in the order of their reviewers' names.

    There is none unless the first was hidden when the second was cast. Nothing says that of votes from a file, or of
    votes on two copies that were merged later.
    """
    votes = sorted((vote for vote in votes_of(listing, phase) if not vote.settles), key=lambda vote: vote.time)
    if len(votes) < 2 or is_blind(listing, phase) or (listing.previous and phase == "abstract"):
        return None
    present: dict[str, CastVote] = {}
    for vote in votes:
        if vote.source or not vote.reviewer or vote.decision == "not-retrieved":
            return None
        if vote.decision == "undo":
            present.pop(vote.reviewer, None)
            continue
        present.setdefault(vote.reviewer, vote)
        if len(present) == 2:
            first, second = present.values()
            soon = standing(one for one in votes if one.reviewer in present and one.time <= second.time + _SLIP)
            if first.needed < 2 or first.merged_from != second.merged_from:
                return None
            if len(soon) == 2:
                one, other = sorted(soon, key=lambda vote: vote.reviewer)
                return one.decision, other.decision
    return None


def agreement(pairs: Mapping[tuple[str, str], int]) -> Agreement:
    """Cohen's (1960) kappa, (observed - chance) / (1 - chance), from how many papers had each pair of verdicts."""
    ones, others = Counter[str](), Counter[str]()
    for (one, other), count in pairs.items():
        ones[one] += count
        others[other] += count
    papers, agreed = ones.total(), sum(count for (one, other), count in pairs.items() if one == other)
    chance = sum(count * others[verdict] for verdict, count in ones.items())
    kappa = (agreed * papers - chance) / (papers**2 - chance) if chance < papers**2 else None
    return Agreement(papers, agreed, kappa)
