"""A score's reasons, as they may be shown. Its model has learnt from blind votes, and so may name a blind include."""

from dataclasses import replace
from functools import cache

from streamproc.events.inbox import Score
from streamproc.events.model import Reasons
from streamproc.events.paper import Paper
from streamproc.review.team import is_blind
from streamproc.store.ledgers import Ledgers


class ShownReasons:
    """It remembers which papers' votes were blind, so make one for each request."""

    def __init__(self, ledgers: Ledgers) -> None:
        self._ledgers = ledgers
        self._is_blind = cache(self._look_up)

    def of(self, review_id: str, reasons: Reasons) -> Reasons:
        nearest = [near for near in reasons["nearest"] if not self._is_blind(review_id, near["id"])]
        return Reasons(nearest=nearest, terms=reasons["terms"])

    def in_score(self, review_id: str, score: Score | None) -> Score | None:
        return score and replace(score, reasons=self.of(review_id, score.reasons))

    def _look_up(self, review_id: str, paper_id: str) -> bool:
        if listing := self._ledgers.listing(review_id, paper_id):
            return is_blind(listing, "abstract")
        merged_into = self._ledgers.find(review_id, Paper(id=paper_id))
        return merged_into is not None and is_blind(merged_into.listing, "abstract")
