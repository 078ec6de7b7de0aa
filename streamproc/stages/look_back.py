"""Look-back: scores the retained papers for reviews that missed them, so the order of arrival loses nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from streamproc.events.entries import ReviewState
from streamproc.events.inbox import Candidate, LookedBack, Rescored
from streamproc.events.outputs import ModelCard
from streamproc.events.paper import Paper
from streamproc.events.topics import Record
from streamproc.stages.records import papers_in
from streamproc.stages.release import Release

_AT_ONCE = 2_000


def is_owed(review: ReviewState, card: ModelCard | None) -> bool:
    return card is not None and card.look_back > review.looked_back and not review.importing and not review.archived


def look_back(
    releases: Sequence[Release], held: Callable[[str], Iterator[Paper]], batches: Iterable[Sequence[Record]]
) -> Iterator[Sequence[Rescored] | Sequence[Candidate] | Sequence[LookedBack]]:
    """One pass for all the reviews that are owed one. The last items say that it is done.

    `held` gives the papers that a review holds and wants scored again. `batches` are the retained records.
    """
    from streamproc.stages.score import Scorer  # numba takes a while to load, and `is_owed` does not need it

    scorer, times = Scorer(releases), []
    for card in (release.card for release in releases):
        papers = held(card.review_id)
        while some := list(islice(papers, _AT_ONCE)):
            scores = zip(some, scorer.scores_for(card.review_id, some), strict=True)
            yield [
                Rescored(review_id=card.review_id, key=one.id, score=score, revision=card.revision)
                for one, score in scores
            ]
    for records in batches:
        times.append(min(record.timestamp for record in records))
        yield scorer.candidates([paper for paper in papers_in(records) if not paper.search_of])
    oldest = min(times, default=None)
    yield [LookedBack(review_id=one.card.review_id, version=one.card.version, since=oldest) for one in releases]
