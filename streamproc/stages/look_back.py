"""Look-back: scores the retained papers for reviews that missed them, so the order of arrival loses nothing."""

from collections.abc import Sequence

from streamproc.events.entries import ReviewState
from streamproc.events.inbox import EncodedCandidate, LookedBack, Rescored
from streamproc.events.outputs import ModelCard
from streamproc.events.paper import Paper
from streamproc.events.topics import Record
from streamproc.review.streamed import encoded
from streamproc.stages.records import papers_in
from streamproc.stages.release import Release


def is_owed(review: ReviewState, card: ModelCard | None) -> bool:
    return card is not None and card.look_back > review.looked_back and not review.importing and not review.archived


class LookBackPass:
    """One pass for all the reviews that are owed one."""

    def __init__(self, releases: Sequence[Release]) -> None:
        from streamproc.stages.score import Scorer  # numba takes a while to load, and `is_owed` does not need it

        self._scorer = Scorer(releases)
        self._cards = {release.card.review_id: release.card for release in releases}
        self._oldest: float | None = None

    def rescore(self, review_id: str, held: Sequence[Paper]) -> list[Rescored]:
        """For papers that the review holds already."""
        scores = zip(held, self._scorer.scores_for(review_id, held), strict=True)
        revision = self._cards[review_id].revision
        return [Rescored(review_id=review_id, key=paper.id, score=score, revision=revision) for paper, score in scores]

    def candidates(self, retained: Sequence[Record]) -> list[EncodedCandidate]:
        first = min(record.timestamp for record in retained)
        self._oldest = first if self._oldest is None else min(first, self._oldest)
        shared = [paper for paper in papers_in(retained) if not paper.search_of]
        return list(map(encoded, self._scorer.candidates(shared)))

    def finished(self) -> list[LookedBack]:
        """To follow all its other items."""
        return [
            LookedBack(review_id=name, version=card.version, since=self._oldest) for name, card in self._cards.items()
        ]
