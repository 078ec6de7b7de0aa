"""Documents as Tf-Idf rows over the words of a training set."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import vstack

from streamproc.learning.sparse import Floats, Matrix, matrix, unit_rows
from streamproc.learning.tfidf import find, idf
from streamproc.text.vectors import TextOptions, Vectors, vectorise

_TEXTS_AT_ONCE = 2_000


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
