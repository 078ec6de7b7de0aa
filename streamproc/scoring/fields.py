"""The multi-feature similarity: one for each field of a record, on the review's own scale, the best two averaged."""

import numpy as np

from streamproc.learning.tfidf import idf
from streamproc.scoring.batch import FIELDS, PaperBatch
from streamproc.scoring.examples import Examples, table_values
from streamproc.scoring.formula import Reals
from streamproc.scoring.kernels import Rows
from streamproc.scoring.postings import Arrays, Postings
from streamproc.scoring.stack import Stack

BEST = 2
_QUANTILES = np.array([0.25, 0.5, 0.75, 1])


def learn(examples: Examples, k: int) -> Arrays:
    """For each field that the includes have: a neighbour table, and the quartiles of their own similarities."""
    arrays: Arrays = {}
    for name in FIELDS:
        vectors = examples.rows.field(name)
        if not len(vectors.terms):
            continue
        pool, vocabulary = examples.pool.batch.field(name), examples.pool.field_vocabulary(name)
        uses = np.bincount(vocabulary.columns, np.repeat(examples.counts, pool.sizes), len(vocabulary.uses) + 1)
        idfs = idf(uses[vocabulary.find(vectors.terms)], round(examples.counts[pool.sizes > 0].sum()))
        table = Postings.build(examples.width, vectors.terms, vectors.rows, table_values(vectors, idfs))
        own = Stack([table]).nearest_mean(vectors, examples.held_out, k, examples.held_out)
        quartiles = np.quantile(own[own > 0], _QUANTILES) if own.any() else _QUANTILES / k
        arrays |= table.to_arrays(name) | {name: quartiles}
    return arrays


def similarity(arrays: Arrays, batch: PaperBatch, rows: Rows, k: int, own: Rows | int = -1) -> Reals:
    """A field that the paper or the review lacks is no evidence either way.

    Title and abstract stand in for each other, so there are always two ranks to average, and another field counts
    only where it beats one of them.
    """
    ranks = np.full((len(FIELDS), len(rows)), -1.0)
    for rank, name in zip(ranks, FIELDS, strict=True):
        if name in arrays:
            vectors = batch.field(name)
            closeness = Stack([Postings.from_arrays(name, arrays)]).nearest_mean(vectors, rows, k, own)
            present = vectors.sizes[rows] > 0
            rank[present] = np.interp(closeness[present], [0, *arrays[name]], [0, *_QUANTILES])
    text = ranks[:2]
    ranks[:2] = np.where(text < 0, text.max(axis=0, initial=0), text)
    best: Reals = np.sort(ranks, axis=0)[-BEST:].mean(axis=0)
    return best
