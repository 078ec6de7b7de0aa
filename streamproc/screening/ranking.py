"""The order in which to screen a review's queue."""

import re
from collections.abc import Mapping, Sequence
from threading import Lock
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from streamproc.events.paper import Paper
from streamproc.learning.fitting import logistic_loss, minimise
from streamproc.screening.features import Pool, heft_of
from streamproc.screening.prior import Prior, shipped_prior
from streamproc.screening.ridge import ridge_scores, standardised
from streamproc.screening.terms import count_terms

RankerKind = Literal["default", "nice"]
DEFAULT_KIND: RankerKind = "default"

PRIOR_WEIGHT = 0.75
PRIOR_HALF_LIFE = 10
"""With this many includes found, the prior counts half as much as with none."""
PRIOR_ON_TOPIC = 0.4
"""How much more the prior counts for each deviation that a paper is nearer to the topic, up to two."""

SAMPLE_SPACING = 8
"""While an audit sample is unread, one of its papers is dealt for about this many others."""

_PAPERS_AT_ONCE = 2_000
_GROWTH_TO_REWEIGH = 1.05

_NOT_ABOUT_TOPIC = re.compile(
    r"""(?:^|[;,])\ *language\ *(?:$|[;,:(]) | \b(?:
        (?:wrong|foreign|other|ineligible|publication)\ language | language\ (?:of\ publication|restriction|not\ )
        | (?:non|not|not\ in|not\ \w+\ in)\ english | translation\ (?:not|unavailable) | no\ translation
        | (?:publication|article|document|record)\ type | type\ of\ (?:publication|article|document)
        | conference\ (?:abstract|paper|proceeding) | abstract\ only | poster\b | editorial | letter\b | commentary
        | erratum | preprint | thesis | dissertation | book\ chapter | gr[ae]y\ literature | not\ peer\ reviewed
        | (?:study|trial)\ protocol | protocol\ only | ongoing\ (?:study|trial)
        | duplicat | dupe?s?\b | already\ (?:included|screened) | superseded | retract(?:ed|ion)
        | no\ (?:full\ ?text|abstract|pdf) | (?:full\ ?text|pdf)\ (?:not\ |un)(?:available|found|obtainable)
        | not\ retriev | publication\ (?:date|year) | date\ (?:range|limit)
    )""",
    re.VERBOSE,
)


class _Prepared(NamedTuple):
    pool: Pool
    standing: NDArray[np.float64]
    tie_break: NDArray[np.intp]


class Ranker:
    """Scores a growing pool of papers from the decisions so far. Rows are numbered in order of adding.

    Any thread may call it. `prior` replaces the shipped one, so that a review can be scored by one that never saw it.
    """

    def __init__(self, kind: RankerKind = DEFAULT_KIND, prior: Prior | None = None) -> None:
        self.kind = kind
        self._prior = prior or shipped_prior()
        self._lock = Lock()
        self._keys: list[str] = []
        self._words: set[str] = set()
        self._counts: list[sparse.csr_array] = []
        self._parts_prepared = 0
        self._prepared: _Prepared | None = None

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, papers: Sequence[Paper]) -> None:
        with self._lock:
            for start in range(0, len(papers), _PAPERS_AT_ONCE):
                part = papers[start : start + _PAPERS_AT_ONCE]
                counts, words = count_terms(part)
                self._counts.append(counts)
                self._words.update(words)
                self._keys += [paper.content_id() + paper.id for paper in part]

    def scores(self, labels: Mapping[int, bool], topic: str = "") -> NDArray[np.float64]:
        """One score a row, higher first. `topic`, the review's title and criteria, counts as one more include."""
        return self._scores(self._prepare(), labels, topic) if self._keys else np.zeros(0)

    def order(self, labels: Mapping[int, bool], topic: str = "") -> NDArray[np.intp]:
        """The rows without a label, best first. Ties break on the papers' content."""
        if not self._keys:
            return np.zeros(0, np.intp)
        prepared = self._prepare()
        ranked = np.lexsort((prepared.tie_break, -self._scores(prepared, labels, topic)))
        return ranked[~np.isin(ranked, list(labels))]

    def _prepare(self) -> _Prepared:
        """Bring the pool up to date. A few papers that join many are weighed by the vocabulary of those."""
        with self._lock:
            old = self._prepared
            if old and len(old.pool) == len(self):
                return old
            if old and _PAPERS_AT_ONCE < len(self) < _GROWTH_TO_REWEIGH * old.pool.vocabulary.papers:
                pool = old.pool.extended(sparse.vstack(self._counts[self._parts_prepared :], "csr"))
            else:
                pool = Pool.of(self._counts, self._words)
            self._parts_prepared = len(self._counts)
            self._prepared = _Prepared(pool, self._prior.standing(pool), np.argsort(self._keys).argsort())
            return self._prepared

    def _scores(self, prepared: _Prepared, labels: Mapping[int, bool], topic: str) -> NDArray[np.float64]:
        pool = prepared.pool
        rows = np.fromiter(labels, np.intp)
        canonical = prepared.tie_break[rows].argsort()
        rows, included = rows[canonical], np.fromiter(labels.values(), bool)[canonical]
        if self.kind == "nice" and 0 < included.sum() < len(rows) and pool.vocabulary.word_count:
            return _logistic_scores(pool, rows, included)
        vectors, heft = pool.vectors[rows], pool.heft[rows]
        if topic.strip():
            counts, _ = count_terms([Paper(title=topic)])
            vectors = sparse.vstack([vectors, pool.vocabulary.vectors(counts)], "csr")
            heft, included = np.append(heft, heft_of(counts)), np.append(included, True)
        if not len(included):
            return prepared.standing.copy()
        fit = standardised(ridge_scores(pool, vectors, heft, included))
        # To be included a paper must be on topic and a study of the right kind, so the two multiply.
        trust = PRIOR_WEIGHT * PRIOR_HALF_LIFE / (PRIOR_HALF_LIFE + int(included.sum()))
        return fit + trust * prepared.standing * np.maximum(1 + PRIOR_ON_TOPIC * np.minimum(fit, 2), 0)


def _logistic_scores(pool: Pool, rows: NDArray[np.intp], included: NDArray[np.bool_]) -> NDArray[np.float64]:
    """NICE's recipe: logistic regression on the Tf-Idf of the words in titles and abstracts."""
    words = pool.vectors[:, : pool.vocabulary.word_count]
    signals = sparse.hstack([words[rows], np.ones((len(rows), 1))], "csr")
    balanced = len(rows) / 2 / np.where(included, included.sum(), (~included).sum())
    penalties = np.append(np.ones(words.shape[1]), 0)  # scikit-learn's default, which leaves the intercept free
    weights = minimise(logistic_loss(signals, included.astype(float), balanced), np.zeros(len(penalties)), penalties)
    return np.asarray(words @ weights[:-1] + weights[-1], np.float64)


def mixed_order(best_first: NDArray[np.intp], seed: int, share: float = 0.2) -> NDArray[np.intp]:
    """`best_first`, with about `share` of the places in its upper half given to random rows from its lower half."""
    random = np.random.default_rng(seed)
    half = len(best_first) // 2
    places = np.flatnonzero(random.random(half) < share)
    drawn = half + random.choice(len(best_first) - half, len(places), replace=False)
    return np.insert(np.delete(best_first, drawn), places - np.arange(len(places)), best_first[drawn])


def with_sample_dealt(order: NDArray[np.intp], sample: Sequence[int], seed: int) -> NDArray[np.intp]:
    """`order`, with the rows of `sample` moved to random places near its front, whatever their rank."""
    drawn = np.isin(order, sample)
    random, rest = np.random.default_rng(seed), order[~drawn]
    places = random.integers(min(len(rest), SAMPLE_SPACING * int(drawn.sum())) + 1, size=drawn.sum())
    return np.insert(rest, places, order[drawn])


def teaches_topic(reason: str) -> bool:
    """Whether an exclusion for this reason should teach the ranker. Leave out of its labels those that should not."""
    return not _NOT_ABOUT_TOPIC.search(re.sub(r"[\s_-]+", " ", reason.casefold()))
