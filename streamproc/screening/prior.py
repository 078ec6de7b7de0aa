"""What reviews in general include: a weight for each common word and pair, learned from other screened reviews.

It favours reports of original studies over commentary, which one review needs dozens of includes to learn.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from streamproc.events.paper import Paper
from streamproc.learning.tfidf import find
from streamproc.screening.features import Pool, Vocabulary
from streamproc.screening.ridge import standardised
from streamproc.screening.terms import HASH_BITS, Field, count_terms

SHIPPED = files("streamproc.screening") / "prior.npz"

_SHARE_OF_REVIEWS = 0.4
_TITLE_SCALE = 0.5
_ENOUGH_INCLUDES = 15
_PENALTY = 0.06
_USUAL_SPREAD = 0.25


class Prior(NamedTuple):
    terms: NDArray[np.int32]
    """In ascending order."""
    weights: NDArray[np.float32]

    def standing(self, pool: Pool) -> NDArray[np.float64]:
        """Each paper's rank in the pool, standardised. Ranks, so that no wording can carry a paper very far.

        Where the prior can hardly tell the papers apart, as in another language, the ranks shrink toward 0.
        """
        scores = pool.vectors @ (_columns_of(self.terms, pool.vocabulary) @ self.weights)
        _, places, ties = np.unique(scores, return_inverse=True, return_counts=True)
        spread = float(scores.std(dtype=np.float64))
        return standardised((ties.cumsum() - ties / 2)[places]) * min(1, spread / _USUAL_SPREAD)


class ScreenedReview:
    """One review to learn from. It needs both includes and excludes."""

    def __init__(self, papers: Sequence[Paper], labels: Sequence[bool]) -> None:
        counts, _ = count_terms(papers)
        self.vocabulary = Vocabulary([counts])
        self.vectors = self.vocabulary.vectors(counts)
        self.included = np.array(labels, bool)
        self.terms = self.vocabulary.terms[(self.vocabulary.fields <= Field.TITLE) & (self.vocabulary.uses > 1)]
        # Includes and excludes weigh the same in all, and a review with few includes weighs less.
        includes = sum(labels)
        balanced = np.where(self.included, 1 / includes, 1 / (len(labels) - includes))
        self.weights = balanced * includes / (includes + _ENOUGH_INCLUDES)


@cache
def shipped_prior() -> Prior:
    with SHIPPED.open("rb") as file, np.load(file) as arrays:
        return Prior(arrays["terms"], arrays["weights"])


def learn_prior(reviews: Sequence[ScreenedReview]) -> Prior:
    """One ridge regression over all reviews, with an intercept for each, on the terms that many of them use."""
    terms, users = np.unique(np.concatenate([review.terms for review in reviews]), return_counts=True)
    terms = terms[users >= _SHARE_OF_REVIEWS * len(reviews)]
    scale = np.where(terms >> HASH_BITS == Field.TITLE, _TITLE_SCALE, 1)
    vectors = sparse.vstack([review.vectors @ _columns_of(terms, review.vocabulary) for review in reviews], "csr")
    roots = np.sqrt(np.concatenate([review.weights for review in reviews]))
    review_of = np.repeat(np.arange(len(reviews)), [len(review.weights) for review in reviews])

    def less_intercepts(values: NDArray[np.float64]) -> NDArray[np.float32]:
        means = np.bincount(review_of, roots * values) / np.bincount(review_of, roots**2)
        return np.asarray(values - roots * means[review_of], np.float32)

    design = LinearOperator(
        vectors.shape,
        matvec=lambda weights: less_intercepts(roots * (vectors @ (scale * weights).astype(np.float32))),
        rmatvec=lambda errors: scale * (vectors.T @ (roots * less_intercepts(errors)).astype(np.float32)),
        dtype=float,
    )
    targets = roots * np.where(np.concatenate([review.included for review in reviews]), 1, -1)
    weights = lsqr(design, targets, damp=np.sqrt(_PENALTY), atol=1e-3)[0]
    return Prior(terms, (scale * weights).astype(np.float32))


def _columns_of(terms: NDArray[np.int32], vocabulary: Vocabulary) -> sparse.csr_array:
    """The matrix that takes a vector of this vocabulary to one with a column for each of `terms`."""
    places, known = find(terms, vocabulary.terms)
    entries = (np.ones(len(places), np.float32), (np.flatnonzero(known).astype(np.int32), places))
    return sparse.csr_array(entries, (len(known) + len(Field), len(terms)))
