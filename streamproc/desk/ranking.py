"""What a live queue learns from its votes: what to read next, what a paper resembles, and whether to stop."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from streamproc.events.entries import ReviewState
from streamproc.events.model import Neighbour
from streamproc.events.paper import Paper
from streamproc.learning.terms import TermWeights
from streamproc.review.batches import batches
from streamproc.review.stages import abstract_stage
from streamproc.review.summary import PaperSummary
from streamproc.screening.ranking import Ranker, mixed_order, teaches_topic, with_sample_dealt
from streamproc.store.ledgers import Ledgers
from streamproc.text.vectors import ReadTexts, TextOptions, read

FRONT = 1_000
"""How many papers a ranking puts in order: more than a team reads before the next."""

_READ_AT_ONCE = 2_000
_SURPLUS = 1.1
_FAINT = 0.05  # a cosine that a word or two in common would give
_NEAREST, _TERMS, _CONTRASTED = 3, 12, 300


class NearestIncludes:
    """A review's includes, to set beside a paper. Its scoring model will not do, having learnt from blind votes."""

    def __init__(self, includes: Sequence[Paper], others: Sequence[Paper]) -> None:
        self._includes = includes
        words, other_words = _read(includes), _read(others).vectors
        self._weights = TermWeights.learn([words.vectors, other_words])
        self._vectors, rest = self._weights.rows([words.vectors]), self._weights.rows([other_words])
        lead = self._vectors.sum(axis=0) / max(len(includes), 1) - rest.sum(axis=0) / max(len(others), 1)
        lead[np.bincount(self._vectors.indices, minlength=len(lead)) < 2] = 0
        best = np.argsort(-lead, kind="stable")[:_TERMS]
        telling = self._weights.terms[best[lead[best] > 0]]
        first_uses = np.array([np.argmax(words.vectors.terms == term) for term in telling], int)
        self.terms = words.words(first_uses)
        """The words that best tell the includes from other papers."""

    def nearest(self, paper: Paper) -> list[Neighbour]:
        cosines = self._vectors @ self._weights.rows([_read([paper]).vectors]).toarray()[0]
        ranked = ((self._includes[row], cosines[row]) for row in np.argsort(-cosines, kind="stable"))
        found = (
            Neighbour(id=one.id, title=one.title, similarity=float(cosine)) for one, cosine in ranked if cosine > _FAINT
        )
        return list(islice((near for near in found if near["id"] != paper.id), _NEAREST))


class Ranking(NamedTuple):
    front: list[str]
    """The keys to read next, in order."""
    likeness: NearestIncludes | None
    may_stop: str
    """The name of a batch whose stopping test is met, if there is one."""


class QueueRanker:
    """Keeps one review's vectors from one ranking to the next, so that each paper is read once."""

    def __init__(self) -> None:
        self._ranker = Ranker()
        self._rows: dict[str, int] = {}  # by the digest of a paper's text
        self._includes: set[str] = set()
        self._likeness: NearestIncludes | None = None

    def rank(self, ledgers: Ledgers, review: ReviewState) -> Ranking:
        texts = ledgers.text_digests(review.id)
        papers = [paper for paper in ledgers.summaries(review.id) if paper.key in texts and paper.stage != "filtered"]
        # Papers that a removed source brought would otherwise go on shaping which words count as rare.
        if self._ranker.kind != review.team.ranker or len(self._rows) > _SURPLUS * len(papers):
            self._ranker, self._rows = Ranker(review.team.ranker), {}
        unread = iter(dict.fromkeys(texts[paper.key] for paper in papers if texts[paper.key] not in self._rows))
        while some := list(islice(unread, _READ_AT_ONCE)):
            self._ranker.add([ledgers.paper(text) for text in some])
            self._rows |= {text: row for row, text in enumerate(some, len(self._rows))}
        tested = batches(papers, review.team, ledgers.stops(review.id))
        may_stop = next((batch.name for batch in tested if batch.may_stop and not batch.stop), "")
        return Ranking(self._front(papers, texts, review), self._compare(ledgers, papers, texts), may_stop)

    def _front(self, papers: list[PaperSummary], texts: dict[str, str], review: ReviewState) -> list[str]:
        taught = (
            paper for paper in papers if paper.label == "included" or (paper.label and teaches_topic(paper.reason))
        )
        labels = {self._rows[texts[paper.key]]: paper.label == "included" for paper in taught}
        waiting = (paper.key for paper in papers if (paper.phase, paper.stage) == ("abstract", "unscreened"))
        unscreened = {self._rows[texts[key]]: key for key in waiting}
        if not unscreened:
            return []
        order = self._ranker.order(labels, f"{review.title} {review.criteria}")
        order = order[np.isin(order, list(unscreened))]
        if review.team.order == "mixed":
            order = mixed_order(order, seed=len(labels))
        audit = [self._rows[texts[paper.key]] for paper in papers if paper.is_audit]
        order = with_sample_dealt(order, audit, seed=len(labels))
        return [unscreened[row] for row in order[:FRONT].tolist()]

    def _compare(self, ledgers: Ledgers, papers: list[PaperSummary], texts: dict[str, str]) -> NearestIncludes | None:
        includes = {texts[paper.key] for paper in papers if abstract_stage(paper.phase, paper.stage) == "included"}
        if includes != self._includes:
            others = islice((text for text in texts.values() if text not in includes), _CONTRASTED)
            included = [ledgers.paper(text) for text in sorted(includes)]
            self._likeness = NearestIncludes(included, [ledgers.paper(text) for text in others]) if includes else None
            self._includes = includes
        return self._likeness


def _read(papers: Sequence[Paper]) -> ReadTexts:
    """As whole words, since the words that tell the includes apart are marked on the page."""
    return read([(paper.title, paper.abstract) for paper in papers], TextOptions(word_forms="words"))
