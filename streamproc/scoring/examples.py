"""A review's evidence and the background, as the matrices that every kind of model learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from streamproc.events.paper import Paper
from streamproc.learning.tfidf import idf
from streamproc.scoring.background import BackgroundPool
from streamproc.scoring.batch import PaperBatch
from streamproc.scoring.formula import Reals
from streamproc.scoring.kernels import Rows
from streamproc.scoring.postings import MAX_ROWS, Postings
from streamproc.scoring.scale import Scale, Signal
from streamproc.text.vectors import Vectors, vectorise

MAX_HELD_OUT = 1000
FEW_INCLUDES, MAX_LIKELY = 5, 15
LEVELS = (0.15, 0.3, 0.45, 0.6)
BROAD_SHARES = (0.15, 0.03, 0.01, 0.01)
"""The most that a broad stream holds from each of `LEVELS` to the next, for each paper that is below them all."""
_ASSUMED_PAPERS = 500
"""So many more are taken to be below them all, since in a language that the stand-ins lack there may be none."""
FADING_LEVELS = (0.6, 0.9)
"""Between these a paper of the stream ceases to count, since it is ever more likely to be one that the review wants."""
ON_TOPIC_LEVEL = 0.5
ORDINARY_LEVEL = 0.15
"""Only papers below this level set the review's scale, so that its own search results hardly move that."""
CLOSE_LEVEL = 0.4


@dataclass(frozen=True)
class ReviewEvidence:
    """All that a review has said about what it wants."""

    title: str
    criteria: str
    includes: Sequence[Paper]
    excludes: Sequence[Paper]
    miss_factor: float = 1.0
    """How many times the odds of a miss have exceeded what earlier models expected. See `measured_recall.py`."""


def spread_out(count: int, most: int) -> Rows:
    """At most `most` evenly spaced rows of `count`."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)


def table_values(vectors: Vectors, idfs: Reals) -> Reals:
    """Each unit Tf-Idf vector times Idf again, given each entry's Idf.

    The product with a paper's vector is then their Tf-Idf cosine, but for the paper's length. One factor for the whole
    table makes the product of an include with its own row 1 on average.
    """
    rows, weighted = vectors.rows, vectors.weights * idfs
    lengths = np.sqrt(np.bincount(rows, weighted**2))
    values: Reals = weighted * idfs / lengths[rows] / lengths[lengths > 0].mean()
    return values


class Examples:
    """The matrices' columns are the pool's terms, then those that only the review uses."""

    def __init__(self, evidence: ReviewEvidence, pool: BackgroundPool) -> None:
        self.pool, self.miss_factor = pool, evidence.miss_factor
        options = pool.batch.options
        includes = _with_words(evidence.includes, pool)
        question = Paper(id="question", title=evidence.title, abstract=evidence.criteria)
        self.includes = includes.papers
        self.rows = includes if includes.papers else PaperBatch([question], options)
        """What the neighbour table holds."""
        self.width = len(self.rows.papers)
        self.held_out = spread_out(self.width if self.width > 1 else 0, MAX_HELD_OUT)
        self.excluded = sorted(evidence.excludes, key=_by_id)
        self.matrix, self.titles, self.question, self.excludes = self._matrices(
            self.rows.vectors,
            vectorise([(paper.title, "") for paper in self.rows.papers], options),
            vectorise([(question.title, question.abstract)], options),
            vectorise([(paper.title, paper.abstract) for paper in self.excluded], options),
        )
        self.stream = csr_array(
            (pool.matrix.data, pool.matrix.indices, pool.matrix.indptr), (pool.matrix.shape[0], len(self.terms))
        )
        self._unseen = np.ones(self.stream.shape[0], np.bool_)
        """Which of the pool's papers are not among the includes."""
        self._unseen[pool.rows_of(self.includes)] = False
        self.counts: Reals = self._unseen.astype(np.float64)
        """How much each of the pool's papers counts as an example of what the review does not want, from 0 to 1."""
        self.ordinary: Reals = self.counts.copy()
        """The same, but 0 for those that are near the review's topic."""
        self.likely = np.zeros(0, np.int64)
        """The stream's papers that are closest to the topic, which eke out a review with few includes."""
        self.close_excludes = 0
        """How many of the excludes are near the review's topic."""
        if self.matrix.nnz:
            self._weigh()
            self._discount_topic(set(pool.rows_of(evidence.excludes)))

    def scale(self, signal: Signal) -> Scale:
        return Scale.fit(*signal, self.ordinary)

    @cached_property
    def table(self) -> Postings:
        return Postings.build(self.width, self.rows.vectors.terms, self.rows.vectors.rows, self.values)

    def centroid(self) -> tuple[Reals, Signal]:
        """The mean row of the neighbour table."""
        total = np.bincount(self.matrix.indices, self.values, len(self.terms)).astype(np.float32)
        own = np.bincount(self.rows.vectors.rows, self.values * self.matrix.data)
        others = (self.matrix @ total - own)[self.held_out] / max(self.width - 1, 1)
        mean = total / np.float32(self.width)
        return mean, Signal(others, self.stream @ mean, float(np.mean(self.matrix @ mean)))

    def _matrices(self, *parts: Vectors) -> list[csr_array]:
        terms, known = np.concatenate([part.terms for part in parts]), self.pool.vocabulary
        distinct, places = np.unique(terms, return_inverse=True)
        columns = known.find(distinct)
        self.terms = np.concatenate([known.terms, distinct[columns < 0]])
        columns[columns < 0] = np.arange(len(known.terms), len(self.terms))
        by_part = np.split(columns[places].astype(np.int32), np.cumsum([len(part.terms) for part in parts[:-1]]))
        return [
            csr_array((part.weights, indices, part.bounds.astype(np.int32)), (len(part.bounds) - 1, len(self.terms)))
            for part, indices in zip(parts, by_part, strict=True)
        ]

    def _weigh(self) -> None:
        discounted = np.flatnonzero(self.counts < 1)
        rows = self.stream[discounted]
        discounts = np.repeat(1 - self.counts[discounted], np.diff(rows.indptr))
        uses = np.zeros(len(self.terms))
        uses[: len(self.pool.vocabulary.uses)] = self.pool.vocabulary.uses
        self.idf = idf(uses - np.bincount(rows.indices, discounts, len(self.terms)), round(self.counts.sum()))
        self.values = table_values(self.rows.vectors, self.idf[self.matrix.indices])

    def _discount_topic(self, excluded: set[int]) -> None:
        """Where the stream has more papers near the review's topic than a broad one, they share that one's weight.

        So a stream of the review's own search results teaches much the same as a broad stream, and there is no point
        at which one more paper changes what is learnt.
        """
        sampled, (centroid, closeness) = self.pool.sampled, self.centroid()
        scale = Scale.fit(closeness.includes, closeness.pool[sampled:], closeness.perfect)
        levels = scale.level(closeness.pool)
        self.close_excludes = int(np.sum(scale.level(self.excludes @ centroid) >= CLOSE_LEVEL))
        bands = np.searchsorted(LEVELS, levels[:sampled])
        papers = np.bincount(bands, self.counts[:sampled], len(LEVELS) + 1)
        self.counts[:sampled] *= np.minimum(
            1, (papers[0] + _ASSUMED_PAPERS) * np.array([1, *BROAD_SHARES]) / papers.clip(1)
        )[bands]
        self.counts[:sampled] *= np.interp(levels[:sampled], FADING_LEVELS, (1, 0))
        self.counts[sampled:] = levels[sampled:] <= ON_TOPIC_LEVEL
        if self.width < FEW_INCLUDES:
            on_topic = np.flatnonzero(self._unseen[:sampled] & (levels[:sampled] > ON_TOPIC_LEVEL))
            closest = [row for row in on_topic[np.argsort(-levels[on_topic], kind="stable")] if row not in excluded]
            self.likely = np.array(closest[:MAX_LIKELY], np.int64)
            self.counts[on_topic] = 0
        self.ordinary = self.counts * (levels < ORDINARY_LEVEL)
        self._weigh()


def _by_id(paper: Paper) -> str:
    return paper.id


def _with_words(papers: Sequence[Paper], pool: BackgroundPool) -> PaperBatch:
    papers = sorted(papers, key=_by_id)
    batch = PaperBatch([papers[row] for row in spread_out(len(papers), MAX_ROWS)], pool.batch.options)
    if (sizes := batch.vectors.sizes).all():
        return batch
    return PaperBatch([paper for paper, size in zip(batch.papers, sizes, strict=True) if size], batch.options)
