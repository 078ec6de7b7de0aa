"""Where a paper came from: its copies, their sources and why it was sent. And a person's merge or split of them."""

from datetime import datetime

from streamproc.desk.access import Access
from streamproc.desk.desk import Desk
from streamproc.desk.papers import explain_listed
from streamproc.desk.reasons import ShownReasons
from streamproc.errors import ConflictError, UserError
from streamproc.events.entries import Listing
from streamproc.events.inbox import Merge, Score, Unmerge
from streamproc.events.paper import Paper
from streamproc.events.wire import Event
from streamproc.operations.waiting import await_arrival
from streamproc.review.stages import DECIDED
from streamproc.store.ledgers import Ledgers, Listed

_TOLD = (*DECIDED, "filtered")
_UNTOLD = "It came on the shared stream. Its score is shown once it is decided, so that the score sways no vote."
"""A low score would also give away the sample by which recall is measured."""


class CopyArrival(Event):
    source_id: str
    source: str
    """Its name."""
    time: datetime


class ShownCopy(Event):
    """The records of a paper that say the same."""

    id: str
    paper: Paper
    arrivals: list[CopyArrival]
    """Empty if it only added detail to the others."""
    merged_by_hand: bool


class Provenance(Event):
    why: str
    score: Score | None
    """Left out while the model has learnt from a vote that is hidden from the asker, and while a paper from
    the shared stream is undecided."""
    copies: list[ShownCopy]


def provenance(ledgers: Ledgers, access: Access, key: str) -> Provenance:
    listing = access.listing(key)
    is_untold = listing.route == "stream" and listing.phase == "abstract" and listing.stage not in _TOLD
    if access.has_hidden_votes or is_untold:
        listing = listing.model_copy(update={"score": None})
    names = {source.id: source.name for source in ledgers.sources(access.review)}
    return Provenance(
        why=_UNTOLD if is_untold else explain_listed(Listed(listing, ledgers.paper(listing.text))).summary,
        score=ShownReasons(ledgers).in_score(listing.review_id, listing.score),
        copies=[_shown(listing, text, ledgers.paper(text), names) for text in listing.texts],
    )


def merge(desk: Desk, review_id: str, reviewer: str, key: str, duplicate: str) -> None:
    """Return once it shows."""
    with desk.access(review_id, reviewer) as access:
        access.check_member()
        if access.listing(key) == access.listing(duplicate):
            raise UserError("A paper cannot be merged with itself.")
    with desk.runner() as runner:
        runner.publish([Merge(review_id=review_id, key=key, duplicate=duplicate)])
        await_arrival(runner, lambda: not all(runner.store.ledgers.listing(review_id, one) for one in (key, duplicate)))


def split(desk: Desk, review_id: str, reviewer: str, key: str, copy_id: str) -> str:
    """Make a paper of its own of one copy. Return its key, once it shows."""
    with desk.access(review_id, reviewer) as access:
        access.check_member()
        texts = access.listing(key).texts
    if copy_id not in texts or len(texts) == 1:
        raise ConflictError("That copy is this paper's only one, or has been split from it already.")
    with desk.runner() as runner:
        ledgers = runner.store.ledgers

        def new_keys() -> list[str]:
            return [one for one in runner.store.lookups.holders(review_id, copy_id) if one != key]

        runner.publish([Unmerge(review_id=review_id, key=key, text=copy_id)])
        await_arrival(runner, lambda: new_keys() or not ledgers.listing(review_id, key))
        return next(iter(new_keys()), key)


def _shown(listing: Listing, text: str, paper: Paper, names: dict[str, str]) -> ShownCopy:
    copies = [copy for copy in listing.copies if copy.text == text]
    first_times = {copy.source: copy.time for copy in reversed(copies) if copy.role != "detail"}
    arrivals = [CopyArrival(source_id=one, source=names.get(one, ""), time=time) for one, time in first_times.items()]
    return ShownCopy(
        id=text, paper=paper, arrivals=arrivals[::-1], merged_by_hand=any(copy.merged_from for copy in copies)
    )
