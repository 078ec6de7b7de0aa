"""Scores papers with today's models, and stores nothing."""

from collections.abc import Iterable, Iterator
from itertools import islice

from streamproc.desk.reasons import ShownReasons
from streamproc.errors import UserError
from streamproc.events.model import Reasons
from streamproc.events.outputs import ModelCard
from streamproc.events.paper import Paper
from streamproc.events.wire import Event
from streamproc.scoring.index import Match
from streamproc.stages.score import Scorer
from streamproc.store.store import Store

_BATCH = 512


class PaperScore(Event):
    review_id: str
    paper: Paper
    score: float
    chance: float | None = None
    threshold: float | None
    model_version: int
    reasons: Reasons | None = None


def scores(
    store: Store, papers: Iterable[Paper], review_id: str | None = None, min_score: float | None = None
) -> Iterator[PaperScore]:
    """The pairs that pass their review's threshold, with reasons; or, without, all from `min_score` up."""
    shown = ShownReasons(store.ledgers)
    for paper, card, (_, _, score, reasons, chance, _) in _matches(
        store, papers, review_id, min_score, min_score is None
    ):
        yield PaperScore(
            review_id=card.review_id,
            paper=paper,
            score=score,
            chance=chance,
            threshold=card.threshold,
            model_version=card.version,
            reasons=reasons and shown.of(card.review_id, reasons),
        )


def lean_scores(
    store: Store, papers: Iterable[Paper], review_id: str | None = None, min_score: float | None = None
) -> Iterator[tuple[str, str, float]]:
    """The same pairs, each as the review's id, the paper's id and the score."""
    for paper, _, match in _matches(store, papers, review_id, min_score, reasons=False):
        yield match.review_id, paper.id, match.score


def _matches(
    store: Store, papers: Iterable[Paper], review_id: str | None, min_score: float | None, reasons: bool
) -> Iterator[tuple[Paper, ModelCard, Match]]:
    if review_id is None:
        releases = [release for _, release in store.models.since(0)]
    else:
        releases = list(filter(None, [store.models.release(store.ledgers.review(review_id).id)]))
    cards = {card.review_id: card for card, _, model in releases if model}
    if not cards:
        raise UserError(
            "There is no model to score with yet. Give a review some includes with `streamproc review add`."
        )
    index = Scorer(releases).index
    papers = iter(papers)
    while batch := list(islice(papers, _BATCH)):
        for match in index.match(batch, min_score=min_score, reasons=reasons):
            yield batch[match.paper], cards[match.review_id], match
