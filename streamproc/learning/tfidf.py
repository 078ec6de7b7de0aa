"""Inverse document frequency, and hashed terms as the columns of Tf-Idf rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import vstack

from streamproc.learning.sparse import Floats, Indices, Matrix, matrix, unit_rows
from streamproc.text.vectors import TextOptions, Vectors, vectorise

_TEXTS_AT_ONCE = 2_000


def idf(uses: NDArray[Any], documents: int, least: float = 1) -> NDArray[np.float32]:
    """The weight of terms that `uses` of the documents have. A term that all of them have weighs `least`.

    With the default, this is scikit-learn's smoothed Idf.
    """
    weights: NDArray[np.float32] = (least + np.log((1 + documents) / (1 + uses))).astype(np.float32)
    return weights


def find(terms: Indices, wanted: Indices) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """The places in the sorted `terms` of those `wanted` that are there, and which those are."""
    places = np.searchsorted(terms, wanted).astype(np.int32)
    known = places < len(terms)
    known[known] = terms[places[known]] == wanted[known]
    return places[known], known


def count_words(documents: Sequence[tuple[str, str]]) -> list[Vectors]:
    """Each (title, abstract) as a vector without Idf, in batches so that memory stays bounded."""
    starts = range(0, len(documents) or 1, _TEXTS_AT_ONCE)
    return [vectorise(documents[start : start + _TEXTS_AT_ONCE], TextOptions()) for start in starts]


class TermWeights(NamedTuple):
    """The hashed terms of some documents, ascending, and their Idf."""

    terms: NDArray[np.uint32]
    idf: Floats

    @classmethod
    def learn(cls, batches: Sequence[Vectors], least: float = 1) -> Self:
        terms, uses = np.unique(np.concatenate([batch.terms for batch in batches]), return_counts=True)
        return cls(terms, idf(uses, sum(len(batch.sizes) for batch in batches), least))

    def rows(self, batches: Sequence[Vectors]) -> Matrix:
        """Tf-Idf rows of unit length, with a column for each of `terms`. Any other term is left out."""
        return vstack([self._rows(batch) for batch in batches], format="csr")

    def _rows(self, batch: Vectors) -> Matrix:
        columns, known = find(self.terms, batch.terms)
        bounds = np.concatenate([[0], np.cumsum(known)])[batch.bounds]
        return unit_rows(matrix(batch.weights[known] * self.idf[columns], columns, bounds, len(self.terms)))
