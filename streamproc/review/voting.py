"""Who decided a review's papers, and how: what a methods section may truthfully say."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from streamproc.events.decision import Phase
from streamproc.events.entries import Listing
from streamproc.events.mark import BULK
from streamproc.review.agreement import Agreement, agreement, blind_pair
from streamproc.review.counts import Counts
from streamproc.review.stages import DECIDED, abstract_stage
from streamproc.review.votes import deciding, standing, voters_in, votes_of, was_disputed


@dataclass
class VotingRecord:
    """Of the papers that were decided in one phase. The first six counts add up to their number."""

    independently: int = 0
    """By two reviewers, the second blind to the first."""
    openly: int = 0
    """By two or more, where nothing shows that they were blind to each other."""
    alone: int = 0
    unnamed: int = 0
    """By a vote that bears no name."""
    in_bulk: int = 0
    """By votes that were each given to many papers at once."""
    imported: int = 0
    """By the votes of a file or a program's list alone."""
    reviewers: Counter[str] = field(default_factory=Counter)
    """How many of the papers each voted on here."""
    settled_by_third: int = 0
    settled_between_them: int = 0
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def decided(self) -> int:
        return self.independently + self.openly + self.alone + self.unnamed + self.in_bulk + self.imported

    @property
    def agreement(self) -> Agreement:
        """Papers that are still in conflict count too, or leaving them open would raise it."""
        return agreement(self.pairs)


def voting_record(counts: Counts, phase: Phase) -> VotingRecord:
    record = VotingRecord()
    for listing, _, outcome, carried_into in counts.counted:
        if not listing.votes or (phase == "abstract" and carried_into == "full-text"):
            continue
        if phase == "full-text" and listing.phase != phase:
            continue
        if pair := blind_pair(listing, phase):
            record.pairs[pair] += 1
        if (abstract_stage(listing.phase, listing.stage) if phase == "abstract" else outcome) in DECIDED:
            _add(record, listing, phase, is_independent=pair is not None)
    return record


def agreement_on(listings: Iterable[Listing], phase: Phase) -> Agreement:
    return agreement(Counter(filter(None, (blind_pair(listing, phase) for listing in listings))))


def _add(record: VotingRecord, listing: Listing, phase: Phase, *, is_independent: bool) -> None:
    votes = votes_of(listing, phase)
    standing_votes, voters = standing(votes), set(voters_in(votes))
    cast_here = [vote for vote in standing_votes if not vote.source]
    named = {vote.reviewer for vote in standing_votes} - {""}
    record.reviewers.update({vote.reviewer for vote in cast_here} - {""})
    if not cast_here:
        record.imported += 1
    elif all(vote.id.startswith(BULK) for vote in cast_here):
        record.in_bulk += 1
    elif len(named) > 1:
        record.independently += is_independent
        record.openly += not is_independent
    else:
        record.alone += bool(named)
        record.unnamed += not named
    last = deciding(standing_votes, voters)[-1]
    if last.settles and was_disputed(votes):
        record.settled_by_third += last.reviewer not in voters
        record.settled_between_them += last.reviewer in voters
