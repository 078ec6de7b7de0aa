"""The rules by which a vote counts once, and replaces nothing that its reviewer did not see."""

from streamproc.errors import ConflictError, UserError
from streamproc.events.decision import Phase, Vote
from streamproc.events.entries import CastVote, Listing
from streamproc.events.mark import BULK
from streamproc.events.wire import digest
from streamproc.review.marks import standing_marks
from streamproc.review.stages import AWAITING
from streamproc.review.team import history_shown
from streamproc.review.votes import standing, votes_of

_IN_WORDS = {"not-retrieved": "not retrieved"}


def latest_replaceable(listing: Listing, reviewer: str, phase: Phase) -> CastVote | None:
    """The last to arrive of the votes that this reviewer's next one could replace: their own, and last words."""
    shown = set(map(id, history_shown(listing, reviewer)))
    votes = (vote for vote in reversed(votes_of(listing, phase)) if vote.reviewer == reviewer or vote.settles)
    return next((vote for vote in votes if id(vote) in shown), None)


def id_after(after: str, key: str, vote: Vote) -> str:
    """The id of a vote that follows the one whose id is `after`. The same vote, sent again, has the same id."""
    return digest(after, key, vote.reviewer, vote.phase, vote.decision, vote.reason, vote.note, str(vote.settles))


def is_repeat(listing: Listing, vote: Vote, after: str) -> bool:
    """Whether this very vote is the latest already. Refuse it if any other has come since its reviewer looked."""
    latest = latest_replaceable(listing, vote.reviewer, vote.phase)
    if latest is None or latest.id == after:
        return False
    if latest.id == vote.id:
        return True
    verdict = ": ".join(filter(None, (_IN_WORDS.get(latest.decision, latest.decision), latest.reason)))
    if latest.reviewer != vote.reviewer:
        news = f"{latest.reviewer or 'someone'} has had the last word on it ({verdict})"
    elif latest.decision == "undo":
        news = "you have withdrawn your vote on it"
    else:
        news = f"you have voted on it ({verdict})"
    raise ConflictError(f"Since this paper was opened here, {news}. That stands unless you vote again.")


def lacks_reason(decision: str, reason: str, phase: Phase) -> bool:
    return phase == "full-text" and decision == "exclude" and not reason.strip()


def check_reason(vote: Vote) -> None:
    """For the desk. Commands, files and topics may leave a reason out, and the report then says that none was given."""
    if lacks_reason(vote.decision, vote.reason, vote.phase):
        raise UserError("Choose a reason: the report lists each excluded full text with one.")


def own_vote(listing: Listing, reviewer: str, phase: Phase) -> CastVote | None:
    return next((vote for vote in standing(votes_of(listing, phase)) if vote.reviewer == reviewer), None)


def awaits_vote_of(listing: Listing, reviewer: str, phase: Phase) -> bool:
    """Only these take a vote in bulk, which therefore overturns nothing, and can be taken back by an undo."""
    return listing.phase == phase and listing.stage in AWAITING and not own_vote(listing, reviewer, phase)


def bulk_changes(listing: Listing) -> set[tuple[str, str, float]]:
    """The id, reviewer and timestamp of each action in bulk whose vote or mark still stands on this paper."""
    votes = (*standing(votes_of(listing, "abstract")), *standing(votes_of(listing, "full-text")))
    changes = [(vote.id, vote.reviewer, vote.time.timestamp()) for vote in votes]
    changes += [(mark.id, mark.reviewer, mark.time.timestamp()) for mark in standing_marks(listing)]
    return {change for change in changes if change[0].startswith(BULK)}
