"""What tells a review's includes from the papers on its topic that it excluded.

It is a ridge regression of 1 for includes and 0 for excludes, solved in the dual, where leaving out one example has a
closed form (Rasmussen and Williams 2006, section 5.4.2). So each include gets the product that it would have had as a
new paper, and a new paper can be judged by how far it falls below those. The stream plays no part.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, get_lapack_funcs
from scipy.sparse import csr_array, vstack

from streamproc.learning.encoders import Encoder
from streamproc.learning.tfidf import idf
from streamproc.scoring.embeddings import embed
from streamproc.scoring.examples import Examples
from streamproc.scoring.formula import UNBOUNDED, Reals

FEWEST_INCLUDES = 5
MOST_EXCLUDES = 1000
MOST_WEIGHTS = 4000
IDF_POWER = 0.7
GROUP_COST = 60.0
"""What mistakes cost on all includes together, and on all excludes together once there are `FULL_GROUP` of them."""
FULL_GROUP = 100
EMBEDDINGS_SHARE = 0.4
"""The part of two papers' similarity that comes from their embeddings, in a model that has them."""
BORROWED_INCLUDES, WIDER_THAN_EXCLUDES = 20, 1.5
"""A few includes say little about their variance. This many more are assumed, with this multiple of the excludes'."""
_LEAST_DEVIATION = 0.02
_ENCODED_LEVEL = 0.3  # the rest of the pool is not worth encoding to tell the reading load, and gets no ceiling
_COMMON_SHARE = 1 / 25


@dataclass(frozen=True)
class Eligibility:
    weights: Reals
    """For each of the examples' terms, most of them 0."""
    embedding_weights: Reals | None
    held_out: Reals
    """The product of each held-out include, by a regression that did not see it."""
    held_out_titles: Reals
    """The same for their titles alone."""
    pool: Reals
    """The product of each paper of the pool. One that is among the excludes has its held-out product."""
    deviation: float
    """The standard deviation to expect of later includes' products."""
    excludes: int


def learn_eligibility(
    examples: Examples, topic_weights: Reals, pool_levels: Reals, encoder: Encoder | None
) -> Eligibility | None:
    """From the excludes that are closest to the topic. None if there are no excludes, or too few includes."""
    includes, excludes = len(examples.held_out), examples.excludes.shape[0]
    if includes < FEWEST_INCLUDES or not excludes:
        return None
    closest = np.argsort(-(examples.excludes @ topic_weights), kind="stable")[:MOST_EXCLUDES]
    rows = vstack([examples.matrix[examples.held_out], examples.excludes[closest]], format="csr")
    scales = idf(np.bincount(rows.indices, minlength=rows.shape[1]), rows.shape[0]) ** (2 * IDF_POWER)
    scales *= (1 - EMBEDDINGS_SHARE if encoder else 1) * rows.shape[0] / (rows.data**2 @ scales[rows.indices])
    kernel, title_kernel = (_products(part, rows, scales) for part in (rows, examples.titles[examples.held_out]))
    if encoder:
        papers = [examples.includes[row] for row in examples.held_out]
        embedded = embed(encoder, [*papers, *(examples.excluded[row] for row in closest)])
        kernel += EMBEDDINGS_SHARE * embedded @ embedded.T
        title_kernel += EMBEDDINGS_SHARE * embed(encoder, papers, abstracts=False) @ embedded.T

    labels = np.arange(rows.shape[0]) < includes
    costs = np.where(labels, GROUP_COST / includes, GROUP_COST / max(len(closest), FULL_GROUP))
    duals, held_out_duals = fit_ridge(kernel, labels.astype(np.float32), costs)
    held_out = np.sum(kernel * held_out_duals, axis=1)
    weights = (rows.T @ duals) * scales
    importance = np.abs(weights) * np.sqrt(np.bincount(rows.indices, minlength=len(weights)))
    weights[np.argsort(-importance, kind="stable")[MOST_WEIGHTS:]] = 0

    pool, embedding_weights = examples.stream @ weights, None
    if encoder:
        embedding_weights = (EMBEDDINGS_SHARE * duals @ embedded).astype(np.float32)
        near = np.flatnonzero(pool_levels[: examples.pool.sampled] >= _ENCODED_LEVEL)
        added = np.full(len(pool), UNBOUNDED)
        added[near] = embed(encoder, [examples.pool.batch.papers[row] for row in near.tolist()]) @ embedding_weights
        pool += added
    for row, product in zip(closest.tolist(), held_out[~labels], strict=True):
        pool[examples.pool.rows_of([examples.excluded[row]])] = product
    return Eligibility(
        weights=weights,
        embedding_weights=embedding_weights,
        pool=pool,
        held_out=held_out[labels],
        held_out_titles=np.sum(title_kernel * held_out_duals[labels], axis=1),
        deviation=_deviation(held_out[labels], held_out[~labels]),
        excludes=excludes,
    )


def fit_ridge(kernel: Reals, targets: Reals, costs: Reals) -> tuple[Reals, Reals]:
    """The weight of each example; and in row i, those weights when example i is left out. It has an intercept."""
    system = kernel + 1
    system[np.diag_indices_from(system)] += 1 / costs
    lower = get_lapack_funcs("potri", [system])(cholesky(system.T, lower=True, check_finite=False), lower=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    duals = inverse @ targets.astype(inverse.dtype)
    return duals, duals - inverse * (duals / inverse.diagonal())[:, None]


def _products(left: csr_array, right: csr_array, scales: Reals) -> Reals:
    """`left @ diag(scales) @ right.T`. The few common terms make most of the work, and are quicker as dense arrays."""
    uses = np.bincount(right.indices, minlength=right.shape[1])
    common = uses > _COMMON_SHARE * right.shape[0]
    scaled = csr_array((left.data * scales.astype(np.float32)[left.indices], left.indices, left.indptr), left.shape)
    dense, sparse = np.flatnonzero(common), np.flatnonzero(~common & (uses > 0))
    products = scaled[:, dense].toarray() @ right[:, dense].toarray().T
    return np.asarray(products + (scaled[:, sparse] @ right[:, sparse].T).toarray(), np.float32)


def _deviation(includes: Reals, excludes: Reals) -> float:
    of_excludes = np.average([excludes.var(), includes.var()], weights=[len(excludes), BORROWED_INCLUDES])
    variances = [includes.var(), WIDER_THAN_EXCLUDES * of_excludes]
    return max(float(np.average(variances, weights=[len(includes), BORROWED_INCLUDES]) ** 0.5), _LEAST_DEVIATION)
