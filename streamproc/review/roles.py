"""Who may see a review and who may change it, on a desk with sign-in."""

from collections.abc import Set
from typing import Literal, NamedTuple, get_args

from streamproc.events.entries import ReviewState
from streamproc.events.team import Team

Role = Literal["viewer", "reviewer", "owner"]
"""Each may do all that those before it may. Voting also takes a place among the team's reviewers."""

_RANKS: tuple[Role, ...] = get_args(Role)


class User(NamedTuple):
    """Someone who has signed in."""

    name: str
    is_admin: bool
    users: Set[str]
    """Everyone who can sign in at this site."""


def has_owner(team: Team, users: Set[str]) -> bool:
    """An owner who cannot sign in is none, or a misspelt name would put a review out of everyone's reach."""
    return any(name in users for name in team.owners)


def role_of(user: User, review: ReviewState) -> Role | None:
    """None for someone who must not learn that the review exists."""
    team = review.team
    if not has_owner(team, user.users):
        return "owner" if user.is_admin else None
    if user.name in team.owners:
        return "owner"
    if user.name in team.reviewers:
        return "reviewer"
    return "viewer" if user.name in team.viewers else None


def covers(role: Role | None, needed: Role) -> bool:
    return role is not None and _RANKS.index(role) >= _RANKS.index(needed)
