"""A softmax over a paper's shortlist and "none of these": linear, or with one small hidden layer beside that."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamproc.jobs.grants.evidence import FEATURES
from streamproc.learning.fitting import minimise
from streamproc.learning.sparse import Floats, Indices

_LEAST_SPREAD = 0.03
_HARDEST, _SAMPLED = 16, 24
_MOST_STEPS = 40
_LARGEST_SCORE = 30


class RankerSettings(NamedTuple):
    hidden_units: int
    penalty: float


class Shortlists(NamedTuple):
    """Papers by shortlisted grants. A pair that is neither right nor wrong is not known."""

    features: Floats
    right: NDArray[np.bool_]
    wrong: NDArray[np.bool_]
    stands_for: Floats
    """How many grants each pair stands for: none if the grant is withdrawn, several if it is a sample."""
    weights: Floats
    """One for each paper."""
    folds: Indices

    def rows(self, rows: NDArray[np.bool_]) -> Shortlists:
        return Shortlists._make(part[rows] for part in self)


class LinkRanker(NamedTuple):
    """score = x . direct + tanh(x . inner) . outer, where x is the features and a one. "None" scores zero."""

    direct: Floats
    inner: Floats
    outer: Floats

    def scores(self, features: Floats) -> Floats:
        return self.forward(_with_one(features))[0].reshape(features.shape[:2])

    def forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        hidden = np.tanh(inputs @ self.inner)
        return np.clip(inputs @ self.direct + hidden @ self.outer, -_LARGEST_SCORE, _LARGEST_SCORE), hidden

    @classmethod
    def average(cls, rankers: list[Self]) -> Self:
        direct, inner, outer = zip(*rankers, strict=True)
        return cls(np.mean(direct, axis=0), np.hstack(inner), np.concatenate(outer) / len(rankers))


def loss(scores: Floats, examples: Shortlists) -> tuple[float, Floats]:
    """The negative log-likelihood of what is known, and its slope in each score."""
    odds = np.exp(scores) * examples.stands_for
    possible = odds * ~examples.wrong
    total = 1 + odds.sum(axis=1, keepdims=True)
    possible_total = ~examples.right.any(axis=1, keepdims=True) + possible.sum(axis=1, keepdims=True)
    slopes = (odds / total - possible / possible_total) * examples.weights[:, None]
    return float(examples.weights @ np.log(total / possible_total)[:, 0]), slopes


def fit(examples: Shortlists, settings: RankerSettings, seed: int) -> LinkRanker:
    """The penalty pulls toward the weights in `FEATURES`, so a handful of papers gives a sensible ranker."""
    rng = np.random.default_rng(seed)
    examples = _thin(examples, rng)
    raw = _with_one(examples.features)
    spread = np.maximum(raw.std(axis=0), _LEAST_SPREAD)
    spread[-1] = 1
    standardise = np.diag(1 / spread)
    standardise[-1, :-1] = -raw.mean(axis=0)[:-1] / spread[:-1]
    inputs, width, units = raw @ standardise, len(spread), settings.hidden_units

    def unpack(weights: Floats) -> LinkRanker:
        direct, outer, inner = np.split(weights.astype(np.float32), [width, width + units])
        return LinkRanker(direct, inner.reshape(width, units), outer)

    prior = np.concatenate([np.array([*FEATURES.values(), -5]) * spread, np.zeros(units + width * units)])
    penalties = np.full(len(prior), settings.penalty)
    penalties[width - 1] = 0.1

    def objective(weights: Floats) -> tuple[float, Floats]:
        ranker = unpack(weights)
        scores, hidden = ranker.forward(inputs)
        value, slopes = loss(scores.reshape(examples.right.shape), examples)
        slopes = slopes.ravel()
        inner = (inputs.T @ ((1 - hidden * hidden) * slopes[:, None])) * ranker.outer
        return value, np.concatenate([slopes @ inputs, slopes @ hidden, inner.ravel()])

    start = prior.copy()
    start[width:] = rng.normal(0, 0.1, len(prior) - width)
    best = unpack(minimise(objective, prior, penalties, start=start, steps=_MOST_STEPS))
    return LinkRanker(standardise @ best.direct, standardise @ best.inner, best.outer)


def _thin(examples: Shortlists, rng: np.random.Generator) -> Shortlists:
    """Each paper's right grants, its hardest negatives and a sample of the rest."""
    width = examples.right.shape[1]
    if width <= _HARDEST + _SAMPLED:
        return examples
    hardness = examples.features @ np.array([*FEATURES.values()]) + 1_000 * examples.right
    order = np.argsort(-hardness, axis=1, kind="stable")
    kept = np.hstack([order[:, :_HARDEST], rng.permuted(order[:, _HARDEST:], axis=1)[:, :_SAMPLED]])
    at = np.arange(len(kept))[:, None], kept
    stands_for = examples.stands_for[at]
    stands_for[:, _HARDEST:] *= (width - _HARDEST) / _SAMPLED
    return examples._replace(
        features=examples.features[at], right=examples.right[at], wrong=examples.wrong[at], stands_for=stands_for
    )


def _with_one(features: Floats) -> Floats:
    rows = features.reshape(-1, features.shape[-1])
    return np.hstack([rows, np.ones((len(rows), 1), np.float32)])
