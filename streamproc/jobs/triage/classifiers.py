"""Fits many linear classifiers in the same passes over the papers.

The method is dual coordinate descent (Hsieh et al. 2008), as in LIBLINEAR. Reading a paper is what takes the time, so
each of a vector register's lanes carries a classifier of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

from streamproc.jobs.triage.events import Algorithm, Recipe
from streamproc.learning.sparse import Floats, Matrix, matrix

LANES = 32

_SVM, _LOGISTIC, _RIDGE = range(3)
_MOST_PASSES = 50
_TOLERANCE = 0.1
_PRIOR_PAPERS = 10
_AGAINST = 0.7
"""A term that speaks against a group counts for less: papers belong to several."""


class Classifiers(NamedTuple):
    weights: Floats
    """Terms by classifiers."""
    intercepts: Floats

    def margins(self, vectors: Matrix) -> Floats:
        margins: Floats = vectors @ self.weights + self.intercepts
        return margins


def fit(vectors: Matrix, labels: NDArray[np.int8], recipes: Sequence[Recipe], seed: int) -> Classifiers:
    """One classifier for each of at most `LANES` recipes. Its column of `labels` has 1, -1, or 0 to skip a paper."""
    rows, spare = np.flatnonzero(labels.any(axis=1)), ((0, 0), (0, LANES - len(recipes)))
    vectors, labels = vectors[rows], labels[rows]
    odds = ((labels > 0).sum(axis=0) + 1) / ((labels < 0).sum(axis=0) + 1)
    costs = np.where(labels > 0, odds ** [-r.balance for r in recipes], 1) * [r.cost for r in recipes]
    table = np.zeros((vectors.shape[1], 2, LANES), np.float32)
    table[:, 1, : len(recipes)] = _squared_scales(vectors, labels, odds, [r.scaling for r in recipes])
    intercepts = _descend(
        vectors.indptr,
        vectors.indices.astype(np.uint32),
        vectors.data,
        np.pad(labels, spare),
        np.pad(costs, spare).astype(np.float32),
        np.array([get_args(Algorithm).index(r.algorithm) for r in recipes]),
        table,
        np.random.default_rng(seed),
    )
    return Classifiers(table[:, 0, : len(recipes)].copy(), intercepts[: len(recipes)])


def _squared_scales(vectors: Matrix, labels: NDArray[np.int8], odds: Floats, powers: list[float]) -> Floats:
    """Naive Bayes log-ratios (Wang and Manning 2012), brought to a size that leaves the mean paper at unit length."""
    present = matrix(np.ones_like(vectors.data), vectors.indices, vectors.indptr, vectors.shape[1])
    inside = (csr_array((labels > 0).T, dtype=np.float32) @ present).toarray()
    share = (odds / (1 + odds)).astype(np.float32)[:, None]
    outside = present.sum(axis=0) - inside
    ratios = np.log((inside / share + _PRIOR_PAPERS) / (outside / (1 - share) + _PRIOR_PAPERS))
    squares = (np.maximum(ratios, -_AGAINST * ratios) + 0.05) ** (2 * np.array(powers, np.float32)[:, None])
    mass = np.bincount(vectors.indices, vectors.data**2, vectors.shape[1]).astype(np.float32) + 1e-12
    scales: Floats = squares.T / (squares @ mass / mass.sum())
    return scales


@njit(nogil=True, cache=True, fastmath=True, inline="always")
def _best_pull(algorithm, margin, curvature, cost):  # type: ignore[no-untyped-def]
    """A paper's dual variable at its optimum, given the margin that the paper would have without it."""
    if algorithm == _LOGISTIC:
        settled = pull = 0.0
        for _ in range(8):  # Newton's method, which cannot overshoot from the point of inflection
            pull = cost / (1 + np.exp(min(settled, 30.0)))
            settled -= (settled - margin - curvature * pull) / (1 + curvature * pull * (1 - pull / cost))
        return pull
    pull = (1 - margin) / (curvature + 0.5 / cost)
    return max(pull, 0.0) if algorithm == _SVM else pull


@njit(nogil=True, cache=True, fastmath=True)
def _dot(columns, values, table, part, total):  # type: ignore[no-untyped-def]
    for at in range(len(columns)):
        value, row = values[at], table[columns[at], part]
        for lane in range(len(total)):
            total[lane] += value * row[lane]


@njit(nogil=True, cache=True, fastmath=True)
def _add(columns, values, steps, table):  # type: ignore[no-untyped-def]
    for at in range(len(columns)):
        value, row = values[at], table[columns[at]]
        for lane in range(len(steps)):
            row[0, lane] += value * steps[lane] * row[1, lane]


@njit(nogil=True, cache=True, fastmath=True)
def _descend(bounds, all_columns, all_values, labels, costs, algorithms, table, random):  # type: ignore[no-untyped-def]
    """Fill `table[:, 0]` with weights, given squared scales beside them in `table[:, 1]`, and return the intercepts."""
    intercepts = np.zeros(LANES, np.float32)
    pulls, curvatures = np.zeros(labels.shape, np.float32), np.ones(labels.shape, np.float32)
    running = np.arange(LANES) < len(algorithms)
    for sweep in range(_MOST_PASSES):
        moved = np.zeros(LANES, np.float32)
        for row in np.argsort(random.random(len(labels))):
            columns, values = all_columns[bounds[row] : bounds[row + 1]], all_values[bounds[row] : bounds[row + 1]]
            if sweep == 0:
                _dot(columns, values * values, table, 1, curvatures[row])
            margins, steps = intercepts.copy(), np.zeros(LANES, np.float32)
            _dot(columns, values, table, 0, margins)
            for lane in range(LANES):
                sign, pull, curvature = labels[row, lane], pulls[row, lane], curvatures[row, lane]
                if sign and running[lane]:
                    without = sign * margins[lane] - curvature * pull
                    pulls[row, lane] = _best_pull(algorithms[lane], without, curvature, costs[row, lane])
                    steps[lane] = sign * (pulls[row, lane] - pull)
                    intercepts[lane] += steps[lane]
                    moved[lane] += abs(steps[lane])
            _add(columns, values, steps, table)
        running &= moved > _TOLERANCE * np.abs(pulls).sum(axis=0)
        if not running.any():
            break
    return intercepts
