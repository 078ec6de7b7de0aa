"""The queue of papers that may be duplicates. A person says that they are the same or not, and can take that back."""

from collections.abc import Sequence
from typing import Literal

from streamproc.errors import NotFoundError, UserError
from streamproc.events.entries import Listing
from streamproc.events.inbox import Distinct, Merge, Unmerge
from streamproc.events.paper import Paper
from streamproc.events.wire import Event
from streamproc.operations.waiting import await_arrival
from streamproc.runners.runner import Runner
from streamproc.store.doubts import DoubtfulPair, Ruling, doubtful_pairs
from streamproc.store.ledgers import Ledgers

Answer = Literal["same", "different", "undo"]

_RULINGS: dict[Answer, Ruling] = {"same": "merged", "different": "distinct", "undo": "open"}


class ShownPair(Event):
    key: str
    other: str
    ruling: Ruling
    papers: tuple[Paper, Paper]


def pairs_of(runner: Runner, review_id: str) -> list[DoubtfulPair]:
    return doubtful_pairs(runner.store.db, runner.store.ledgers.review(review_id).id)


def shown_pairs(ledgers: Ledgers, review_id: str, pairs: Sequence[DoubtfulPair]) -> list[ShownPair]:
    """No votes are shown: whether two records are one paper does not depend on them, and some are blind."""
    return [ShownPair(**pair._asdict(), papers=_papers(ledgers, review_id, pair)) for pair in pairs]


def rule_on(runner: Runner, review_id: str, key: str, other: str, answer: Answer) -> None:
    """Return once it shows. Saying it twice changes nothing."""

    def current() -> DoubtfulPair:
        for pair in pairs_of(runner, review_id):
            if {pair.key, pair.other} == {key, other}:
                return pair
        raise NotFoundError("These two are no longer a pair: one has been merged with a third paper, or removed.")

    runner.catch_up()
    if (pair := current()).ruling == _RULINGS[answer]:
        return
    if answer != "undo" and pair.ruling != "open":
        said = "are the same" if pair.ruling == "merged" else "are not the same"
        raise UserError(f"Somebody has just said that these two {said}. Undo that first.")
    runner.publish([_event(runner.store.ledgers, review_id, pair, answer)])
    await_arrival(runner, lambda: current().ruling != pair.ruling)


def _event(ledgers: Ledgers, review_id: str, pair: DoubtfulPair, answer: Answer) -> Merge | Unmerge | Distinct:
    if answer == "same":
        return Merge(review_id=review_id, key=pair.key, duplicate=pair.other)
    if pair.ruling == "merged":
        text = _merged_text(_listing(ledgers, review_id, pair.key), pair)
        return Unmerge(review_id=review_id, key=pair.key, text=text)
    return Distinct(review_id=review_id, key=pair.key, other=pair.other, withdrawn=answer == "undo")


def _papers(ledgers: Ledgers, review_id: str, pair: DoubtfulPair) -> tuple[Paper, Paper]:
    listing = _listing(ledgers, review_id, pair.key)
    if pair.ruling == "merged":
        return ledgers.paper(listing.texts[0]), ledgers.paper(_merged_text(listing, pair))
    return ledgers.paper(listing.text), ledgers.paper(_listing(ledgers, review_id, pair.other).text)


def _merged_text(listing: Listing, pair: DoubtfulPair) -> str:
    return next(copy.text for copy in listing.copies if copy.merged_from == pair.other)


def _listing(ledgers: Ledgers, review_id: str, key: str) -> Listing:
    if listing := ledgers.listing(review_id, key):
        return listing
    raise NotFoundError("A paper of this pair has just been merged or removed. Look again.")
