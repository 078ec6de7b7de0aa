"""Who is told, and of which reviews."""

from typing import NamedTuple

from streamproc.events.entries import ReviewState
from streamproc.review.roles import Role, User, role_of


class Recipient(NamedTuple):
    name: str
    user: User | None
    """None at a site that has no users."""

    @property
    def is_admin(self) -> bool:
        return self.user is None or self.user.is_admin

    def role_in(self, review: ReviewState) -> Role | None:
        """A site without users has no roles. There, people hear of the reviews that name them, or name nobody."""
        if self.user:
            return role_of(self.user, review)
        return "owner" if self.name in review.team.members or not review.team.members else None
