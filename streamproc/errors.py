"""The errors that users are meant to see."""


class UserError(Exception):
    """Something that the user can put right. The message is one line: where, the cause and the remedy."""


class NotFoundError(UserError):
    pass


class NoSuchReviewError(NotFoundError):
    """Also for a review that the person may not see, who must not be able to tell the difference."""

    def __init__(self, review_id: str) -> None:
        super().__init__(f"There is no review {review_id!r:.100}.")


class NotAllowedError(UserError):
    pass


class UnconfirmedError(UserError):
    """A change was sent, and nobody knows whether it arrived."""


class ConflictError(UserError):
    """Someone else changed the same thing meanwhile."""
