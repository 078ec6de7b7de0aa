"""The rules of screening as a team: how many votes a paper needs, who may cast them, and who may see them."""

from rapidfuzz.distance import OSA

from streamproc.errors import NotAllowedError, UserError
from streamproc.events.decision import Phase, Vote
from streamproc.events.entries import CastVote, Listing, ReviewState
from streamproc.events.inbox import TeamChanged
from streamproc.events.team import MAX_PHRASES, Team
from streamproc.events.wire import digest
from streamproc.identity.spelling import words
from streamproc.review.stages import abstract_stage, stage_in
from streamproc.review.votes import standing, voters_in, votes_of, was_disputed

_LETTERS_FOR_A_SLIP = 4


def votes_needed(team: Team, review_id: str, key: str) -> int:
    """The sample to check is drawn by a hash, so no vote can move a paper into it or out of it."""
    if team.screening == "double":
        return 2
    is_checked = len(team.reviewers) > 1 and int(digest(review_id, key)[:8], 16) / 16**8 < team.check_share
    return 2 if is_checked else 1


def name_now(review: ReviewState, name: str) -> str:
    """A member is known in any letter case, or one person could pass for two by a slip of the hand."""
    name, members = review.former_names.get(name, name), review.team.members
    return name if name in members else next((one for one in members if one.casefold() == name.casefold()), name)


def may_vote(team: Team, reviewer: str) -> bool:
    if team.reviewers:
        return reviewer in team.reviewers
    return bool(reviewer) and (reviewer in team.owners or reviewer not in team.viewers)


def is_settled(listing: Listing) -> bool:
    return any(vote.settles for vote in standing(votes_of(listing, listing.phase)))


def may_settle(team: Team, listing: Listing, reviewer: str) -> bool:
    """A conflict goes to a third reviewer. In a team without one, either side records what they agreed."""
    if not may_vote(team, reviewer) or not (listing.stage in ("conflict", "maybe") or is_settled(listing)):
        return False
    votes = votes_of(listing, listing.phase)
    voters = set(voters_in(votes))
    is_a_dispute = listing.stage != "maybe" and was_disputed(votes)
    has_third = any(name not in voters for name in team.reviewers)
    settled_by_third = any(vote.settles and vote.reviewer not in voters for vote in standing(votes))
    return not (is_a_dispute and reviewer in voters and (has_third or settled_by_third))


def is_open_to_votes(listing: Listing) -> bool:
    """A paper that is in conflict, or that a last word has settled, takes only a last word."""
    return listing.stage != "conflict" and not is_settled(listing)


def check_vote(review: ReviewState, listing: Listing, vote: Vote) -> None:
    """Refuse a vote that would not count as its reviewer expects."""
    if vote.phase == "full-text" and not review.full_text:
        raise UserError("This review has no full-text phase. Turn it on in the review's settings.")
    if vote.phase == "full-text" and abstract_stage(listing.phase, listing.stage) != "included":
        raise UserError("A full text is assessed only after the paper has been included on its abstract.")
    is_named = vote.reviewer in review.team.reviewers or (vote.reviewer and not review.team.reviewers)
    if (
        vote.settles
        and is_named
        and not (vote.phase == listing.phase and may_settle(review.team, listing, vote.reviewer))
    ):
        raise NotAllowedError("This paper is not yours to settle: it needs a third reviewer, or is not in dispute.")


def is_blind(listing: Listing, phase: Phase) -> bool:
    """Whether each vote of this phase is hidden from all but its own reviewer. A withdrawn one would tell as much."""
    stage = stage_in(listing, phase)
    was_withdrawn = stage == "unscreened" and any(vote.needed > 1 for vote in votes_of(listing, phase))
    return stage == "second_vote" or was_withdrawn


def history_shown(listing: Listing, viewer: str) -> list[CastVote]:
    """Every vote that was ever cast and that the viewer may see, oldest first."""
    hidden = [phase for phase in {vote.phase for vote in listing.votes} if is_blind(listing, phase)]
    shown = (vote for vote in listing.votes if vote.phase not in hidden or (viewer and vote.reviewer == viewer))
    return sorted(shown, key=lambda vote: vote.time)


def votes_shown(listing: Listing, viewer: str, phase: Phase) -> list[CastVote]:
    """The standing votes that the viewer may see."""
    votes = standing(votes_of(listing, phase))
    return [vote for vote in votes if viewer and vote.reviewer == viewer] if is_blind(listing, phase) else votes


def changed_team(team: Team, change: TeamChanged) -> Team:
    fields = {name: getattr(change.team, name) for name in change.fields}
    names = (change.renamed.get(name, name) for name in (*fields.get("reviewers", team.reviewers), *change.joined))
    reviewers = tuple(dict.fromkeys(name for name in names if name not in change.left))[:MAX_PHRASES]
    for role in ("owners", "viewers"):
        holders = fields.get(role, getattr(team, role))
        fields[role] = tuple(dict.fromkeys(change.renamed.get(name, name) for name in holders))
    return team.model_copy(update=fields | {"reviewers": reviewers})


def difference(review_id: str, before: Team, after: Team, by: str) -> TeamChanged:
    """What someone changed. A name that gives way to one that is spelt almost alike is taken as corrected."""
    left = [name for name in before.reviewers if name not in after.reviewers]
    joined = [name for name in after.reviewers if name not in before.reviewers]
    renamed: dict[str, str] = {}
    for old in left:
        alike = [new for new in joined if _is_respelling(old, new) and new not in renamed.values()]
        renamed |= {old: alike[0]} if len(alike) == 1 else {}
    settings = Team.model_fields.keys() - {"reviewers", "format_version"}
    return TeamChanged(
        review_id=review_id,
        by=by,
        team=after,
        fields=tuple(sorted(name for name in settings if getattr(before, name) != getattr(after, name))),
        joined=tuple(name for name in joined if name not in renamed.values()),
        left=tuple(name for name in left if name not in renamed),
        renamed=renamed,
    )


def _is_respelling(old: str, new: str) -> bool:
    """Word for word, but for case, accents and one slip. Initials and numbers must agree: "Ben A" is not "Ben B"."""
    old_words, new_words = words(old), words(new)
    if not old_words or len(old_words) != len(new_words):
        return False
    return all(
        one == other or ((one + other).isalpha() and OSA.distance(one, other) <= _slips_allowed(one, other))
        for one, other in zip(old_words, new_words, strict=True)
    )


def _slips_allowed(one: str, other: str) -> int:
    return int(max(len(one), len(other)) >= _LETTERS_FOR_A_SLIP)
