"""Changes who owns, screens and views a review, and how they screen.

`users` are those who can sign in. It is None where nobody has to: on the command line, and at a desk without sign-in.
"""

from collections.abc import Sequence, Set

from streamproc.errors import NotAllowedError, UserError
from streamproc.events.entries import ReviewState
from streamproc.events.inbox import TeamChanged
from streamproc.events.team import MAX_PHRASES, Team
from streamproc.events.wire import STORAGE_VERSION, InvalidEventError, validate
from streamproc.operations.waiting import await_arrival
from streamproc.review.roles import has_owner
from streamproc.review.team import changed_team, difference, is_blind
from streamproc.review.votes import votes_of
from streamproc.runners.runner import Runner


def set_team(runner: Runner, review_id: str, team: Team, by: str = "", users: Set[str] | None = None) -> TeamChanged:
    """Owners and viewers stay as they are unless `team` gives them."""
    before = runner.store.ledgers.review(review_id).team
    kept = {name: getattr(before, name) for name in {"owners", "viewers"} - team.model_fields_set}
    return change_team(runner, difference(review_id, before, team.model_copy(update=kept), by), users)


def change_team(runner: Runner, change: TeamChanged, users: Set[str] | None = None) -> TeamChanged:
    """Return the change as it was made, once it shows."""
    ledgers = runner.store.ledgers
    before = ledgers.review(change.review_id)
    others = {old: new for old, new in change.renamed.items() if _objection(runner, before, old, new, users)}
    if others:  # the new name is taken as another person's
        renamed = {old: new for old, new in change.renamed.items() if old not in others}
        fields = {"renamed": renamed, "left": (*change.left, *others), "joined": (*change.joined, *others.values())}
        change = change.model_copy(update=fields)
    after = changed_team(before.team, change)
    check_owners(before.team, after, users)
    if change.renamed or after != before.team:
        runner.publish([change])
        await_arrival(runner, lambda: ledgers.review(change.review_id).methods > before.methods)
    return change


def check_owners(before: Team, after: Team, users: Set[str] | None) -> None:
    if users is not None and has_owner(before, users) and not has_owner(after, users):
        raise UserError("Nothing was changed: a review must keep an owner who can sign in. Name another owner first.")


def rename_reviewer(
    runner: Runner, review_id: str, old: str, new: str, by: str = "", users: Set[str] | None = None
) -> None:
    """Their votes and duties go with them."""
    review = runner.store.ledgers.review(review_id)
    try:
        (new,) = validate(Team, {"reviewers": [new]}).reviewers
    except InvalidEventError:
        raise UserError("A reviewer's name has 1 to 100 characters.") from None
    if old not in review.team.reviewers and not runner.store.queues.has_voted(review.id, old):
        raise UserError(f"{old!r:.100} is not on this review's team, and has not voted in it.")
    if objection := _objection(runner, review, old, new, users):
        raise objection
    change_team(runner, TeamChanged(review_id=review_id, by=by, renamed={old: new}), users)


def leave_all_teams(runner: Runner, name: str, users: Set[str], successors: Sequence[str]) -> list[str]:
    """Return the ids of the reviews that they leave. Their votes stay, and what they owed passes to the others.

    A review that would be left without an owner passes to the `successors`, so that its team can go on.
    """
    changes = []
    for review in runner.store.ledgers.reviews():
        if name in (team := review.team).members:
            owners = [one for one in team.owners if one != name]
            if name in team.owners and not has_owner(team, users):
                owners += successors
            roles = Team(owners=tuple(owners[-MAX_PHRASES:]), viewers=tuple(one for one in team.viewers if one != name))
            changes.append(TeamChanged(review_id=review.id, team=roles, fields=("owners", "viewers"), left=(name,)))
    runner.publish(changes)
    return [change.review_id for change in changes]


def own_older_reviews(runner: Runner, names: Sequence[str]) -> None:
    """Make these the owners of each review that dates from before there were roles, unless it has owners."""
    owners = Team(owners=tuple(names[:MAX_PHRASES]))
    runner.publish(
        TeamChanged(review_id=review.id, team=owners, fields=("owners",))
        for review in runner.store.ledgers.reviews()
        if (review.upgraded or review.storage_version < STORAGE_VERSION) and not review.team.owners
    )


def _objection(runner: Runner, review: ReviewState, old: str, new: str, users: Set[str] | None) -> UserError | None:
    """Why the votes of `old` cannot take the name `new`, if they cannot."""
    if new in review.team.reviewers or runner.store.queues.has_voted(review.id, new):
        return UserError(f"{new} is another of this review's reviewers. Their votes cannot be mixed.")
    if users is None or new not in users:
        return None
    if old in users:
        return NotAllowedError(f"{old} and {new} are different users, so one cannot take the other's votes.")
    if _has_blind_votes(runner, review, old):
        return NotAllowedError(
            f"{new} would see votes of {old} that are still hidden. Rename them once the second votes are in, "
            "or ask whoever runs this site to do it with `streamproc review team --rename`."
        )
    return None


def _has_blind_votes(runner: Runner, review: ReviewState, name: str) -> bool:
    return any(
        is_blind(listing, listing.phase) and any(vote.reviewer == name for vote in votes_of(listing, listing.phase))
        for listing in runner.store.ledgers.listings(review.id, ("second_vote", "unscreened"))
    )
