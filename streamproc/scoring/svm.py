"""The topic weights: a linear support vector machine that tells the includes from a broad stream.

It minimises the squared hinge loss by dual coordinate descent (Hsieh et al. 2008, algorithm 1). The model is
the mean of four machines. Each leaves out a quarter of the includes and sees only a quarter of the other papers, so
every paper also gets a score from a machine that never saw it.
"""

import numpy as np
from numba import njit
from scipy.sparse import csr_array, vstack

from streamproc.scoring.examples import Examples, spread_out
from streamproc.scoring.formula import Reals
from streamproc.scoring.kernels import Floats, Rows, Words
from streamproc.scoring.scale import Signal

FOLDS = 4
EPOCHS = 4
WEIGHTS_PER_INCLUDE, WEIGHTS_KEPT = 5, (1000, 5000)
"""Few weights make scoring quick. A large review needs more, or it would score lower than its held-out includes."""
MAX_EXCLUDES = 300
IDF_POWER = 1.25
SHARED_POWER = -0.25
"""Words that many includes share are scaled down a little, or a few of them would carry the whole model."""

# What a mistake costs: on a whole group together, and on one paper. Excludes count for little, since they are on the
# review's topic: telling them from the includes is the work of `eligibility.py`.
INCLUDES_COST, TITLES_COST, EXCLUDES_COST = 60.0, 18.0, 1.5
QUESTION_COST, LIKELY_COST, STREAM_COST = 1.0, 1.0, 1.0
MOST_EXCLUDE_COST = 0.3


def learn_weights(examples: Examples) -> tuple[Reals, Signal]:
    """A weight for each term, most of them 0."""
    width, stream = examples.width, examples.stream
    excludes = examples.excludes[spread_out(examples.excludes.shape[0], MAX_EXCLUDES)]
    groups: list[tuple[csr_array, int, float | Reals]] = [
        (examples.matrix, 1, INCLUDES_COST / width),
        (examples.titles, 1, TITLES_COST / width),
        (examples.question, 1, QUESTION_COST),
        (stream[examples.likely], 1, LIKELY_COST),
        (excludes, -1, min(MOST_EXCLUDE_COST, EXCLUDES_COST / (excludes.shape[0] or 1))),
        (stream, -1, STREAM_COST * examples.counts),
    ]
    matrix = vstack([rows for rows, _, _ in groups], format="csr")
    labels = np.concatenate([np.full(rows.shape[0], label) for rows, label, _ in groups])
    costs = np.concatenate([np.broadcast_to(cost, rows.shape[0]) for rows, _, cost in groups])
    costs[np.diff(matrix.indptr) == 0] = 0
    folds = np.concatenate([np.arange(rows.shape[0]) % FOLDS for rows, _, _ in groups])
    folds[2 * width if width > 1 else 0 : 2 * width + 1] = -1  # the question, and a lone include, are never held out

    shared = np.bincount(examples.matrix.indices, minlength=len(examples.terms))
    scales = examples.idf**IDF_POWER * (1.0 + shared) ** SHARED_POWER
    scales *= width / (examples.matrix.data**2 @ scales[examples.matrix.indices])
    machines = fit(
        matrix,
        labels,
        [costs * np.where(labels > 0, folds != n, folds == (n + 1) % FOLDS) for n in range(FOLDS)],
        scales,
        EPOCHS,
    )

    weights = machines.mean(axis=0)
    importance = np.abs(weights) * np.exp(-examples.idf / 4)
    kept = np.clip(WEIGHTS_PER_INCLUDE * width, *WEIGHTS_KEPT)
    weights[np.argpartition(-importance, kept)[kept:]] = 0
    by_term = np.ascontiguousarray(machines.T)

    def held_out(rows: csr_array) -> Reals:
        numbers = np.arange(rows.shape[0])
        scores: Reals = (rows @ by_term)[numbers, numbers % FOLDS]
        return scores

    perfect = float(np.mean(examples.matrix @ weights))
    return weights, Signal(held_out(examples.matrix)[examples.held_out], held_out(stream), perfect)


def fit(matrix: csr_array, labels: Rows, cost_sets: list[Reals], scales: Reals, epochs: int) -> Floats:
    """One row of weights for each set of costs, as if each column had been multiplied by the root of its scale."""
    scales = scales.astype(np.float32)
    columns = matrix.indices.astype(np.uint32)
    rows = (matrix.indptr.astype(np.uint32), columns, matrix.data, matrix.data * scales.take(matrix.indices))
    lengths = 1.0 + csr_array((rows[3] * matrix.data, matrix.indices, matrix.indptr), matrix.shape).sum(axis=1)
    random = np.random.default_rng(0)
    orders = np.concatenate([random.permutation(len(labels)) for _ in range(epochs)])
    weights = np.zeros((len(cost_sets), len(scales)), np.float32)
    for costs, row in zip(cost_sets, weights, strict=True):
        order = orders[costs[orders] > 0]
        _descend(rows, labels, costs, lengths.astype(np.float64), order, np.zeros(len(labels)), row)
    return weights


@njit(nogil=True, cache=True, fastmath=True)
def _descend(
    rows: tuple[Words, Words, Floats, Floats],
    labels: Rows,
    costs: Reals,
    lengths: Reals,
    order: Rows,
    duals: Reals,
    weights: Floats,
) -> None:
    bounds, columns, values, scaled = rows
    bias = np.float32(0)
    for row in order:
        product = np.float32(0)
        for entry in range(bounds[row], bounds[row + 1]):
            product += values[entry] * weights[columns[entry]]
        ridge = 0.5 / costs[row]
        step = (1 - labels[row] * (product + bias) - ridge * duals[row]) / (lengths[row] + ridge)
        if step < -duals[row]:
            step = -duals[row]
        if step != 0:
            duals[row] += step
            change = np.float32(step * labels[row])
            bias += change
            for entry in range(bounds[row], bounds[row + 1]):
                weights[columns[entry]] += change * scaled[entry]
