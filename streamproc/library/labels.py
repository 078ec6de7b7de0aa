"""Labels as people give them to the library: 1 or 0, a word such as "include", or a gap."""

from streamproc.errors import UserError
from streamproc.events.wire import InvalidEventError
from streamproc.formats.frames import is_missing
from streamproc.formats.votes import outcome_of, votes_in

LABELS = {"included": 1, "excluded": 0}


def label_of(given: object, position: int) -> int | None:
    """None for a gap, or for "maybe"."""
    try:
        return None if is_missing(given) else LABELS.get(outcome_of(votes_in({"label": str(given)})))
    except InvalidEventError as error:
        raise UserError(f"Paper {position}: {error}") from None
