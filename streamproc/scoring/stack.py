"""Several inverted indexes end to end, so that one compiled call serves pairs from many reviews."""

from collections.abc import Sequence

import numpy as np

from streamproc.scoring import kernels
from streamproc.scoring.kernels import Floats, Rows
from streamproc.scoring.postings import Postings
from streamproc.text.vectors import Vectors


class Stack:
    """In each method, pair i is vector `rows[i]` with matrix `matrices[i]`."""

    def __init__(self, matrices: Sequence[Postings]) -> None:
        sizes = [(len(m.directory), len(m.terms), len(m.values)) for m in matrices]
        self._widths = np.array([matrix.width for matrix in matrices])
        self._arrays = (
            np.cumsum([(0, 0, 0), *sizes], axis=0),
            np.concatenate([matrix.directory for matrix in matrices]),
            np.concatenate([matrix.terms for matrix in matrices]),
            np.concatenate([matrix.starts for matrix in matrices]),
            np.concatenate([matrix.rows for matrix in matrices]),
            np.concatenate([matrix.values for matrix in matrices]),
        )

    def multiply(self, vectors: Vectors) -> Floats:
        """For a stack of one: the product of every vector with every row."""
        products = np.zeros((len(vectors.sizes), self._widths[0]), np.float32)
        kernels.multiply(vectors[:], self._arrays, _scratch(vectors), products)
        return products

    def nearest(
        self, vectors: Vectors, rows: Rows, k: int, matrices: Rows | int = 0, own: Rows | int = -1
    ) -> tuple[Floats, Rows]:
        """Each pair's k largest products and their rows in the matrix (0 and -1 if fewer), but for row `own[i]`."""
        best, places = np.zeros((len(rows), k), np.float32), np.full((len(rows), k), -1)
        pairs = np.column_stack(np.broadcast_arrays(rows, matrices, self._widths[matrices], own))
        products = np.zeros(self._widths.max(), np.float32)
        kernels.nearest(vectors[:], pairs, self._arrays, _scratch(vectors), products, best, places)
        return best, places

    def nearest_mean(self, vectors: Vectors, rows: Rows, k: int, own: Rows | int = -1) -> Floats:
        """For a stack of one."""
        mean: Floats = self.nearest(vectors, rows, k, own=own)[0].mean(axis=1)
        return mean

    def dot(self, vectors: Vectors, rows: Rows, matrices: Rows) -> Floats:
        """For matrices of one row: each pair's product."""
        products = np.zeros(len(rows), np.float32)
        kernels.dot(vectors[:], np.column_stack([rows, matrices]), self._arrays, _scratch(vectors), products)
        return products

    def heaviest(self, vectors: Vectors, rows: Rows, k: int, matrices: Rows) -> Rows:
        """For matrices of one row: the k entries of each vector that add most to the product (-1 if fewer)."""
        best, entries = np.zeros((len(rows), k), np.float32), np.full((len(rows), k), -1)
        kernels.heaviest(vectors[:], np.column_stack([rows, matrices]), self._arrays, _scratch(vectors), best, entries)
        return entries


def _scratch(vectors: Vectors) -> Rows:
    return np.empty((vectors.sizes.max(initial=0), 3), np.int64)
