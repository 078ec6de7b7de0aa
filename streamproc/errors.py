"""The errors that users are meant to see."""


class UserError(Exception):
    """Something that the user can put right. The message is one line: where, the cause and the remedy."""


class NotFoundError(UserError):
    pass


class NotAllowedError(UserError):
    pass


class ConflictError(UserError):
    """Someone else changed the same thing meanwhile."""
