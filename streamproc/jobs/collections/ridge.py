"""EASE (Steck 2019) on one reader's items and shortlist alone, so that no items-by-items matrix is ever held."""

import numpy as np
from numba import njit
from scipy.linalg.lapack import dpotrf, dtrtri

from streamproc.learning.sparse import Floats, Indices, Matrix


class LocalRidge:
    def __init__(self, interest: Matrix, readers_of: Matrix) -> None:
        """`readers_of` is `interest` transposed."""
        self._bounds, self._readers_of = interest.indptr, readers_of
        self._filled = np.zeros(interest.shape[0], np.int32)
        self._places, self._values = np.empty(interest.nnz, np.int32), np.empty(interest.nnz, np.float32)

    def predict(self, items: Indices, known: Floats, reader_weights: Floats, penalties: Floats) -> Floats:
        """Each item's interest, by weighted ridge regression on the `known` interest in the others."""
        of = self._readers_of
        gram = _gram(
            items,
            of.indptr,
            of.indices,
            of.data,
            reader_weights,
            self._bounds,
            self._filled,
            self._places,
            self._values,
        )
        gram[np.diag_indices_from(gram)] += penalties
        root = dtrtri(dpotrf(gram.T, overwrite_a=True)[0], overwrite_c=True)[0]
        predicted: Floats = known - root @ (known @ root) / np.einsum("ij,ij->i", root, root)
        return predicted


@njit(nogil=True, cache=True)
def _gram(items, bounds, readers, interest, weights, starts, filled, places, values):  # type: ignore[no-untyped-def]
    """The lower triangle. `places` and `values` gather, from each reader's start, their items met so far."""
    gram = np.zeros((len(items), len(items)))
    for place, item in enumerate(items):
        for at in range(bounds[item], bounds[item + 1]):
            reader = readers[at]
            end = starts[reader] + filled[reader]
            places[end], values[end] = place, interest[at]
            filled[reader] += 1
            weight = weights[reader] * interest[at]
            for other in range(np.uint64(starts[reader]), np.uint64(end + 1)):
                gram[place, np.uint32(places[other])] += weight * values[other]
    for item in items:
        for at in range(bounds[item], bounds[item + 1]):
            filled[readers[at]] = 0
    return gram
