"""Builds and scales sparse rows, at a cost that does not depend on the number of columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

type Matrix = Any
"""A `scipy.sparse.csr_array` of float32."""
type Floats = NDArray[np.floating[Any]]
type Indices = NDArray[np.integer[Any]]


def matrix(weights: Floats, columns: Indices, bounds: Indices, width: int) -> Matrix:
    parts = weights.astype(np.float32), columns.astype(np.int32), bounds.astype(np.int32)
    return csr_array(parts, shape=(len(bounds) - 1, width))


def marks(rows: Iterable[Iterable[int]], width: int) -> Matrix:
    """Ones at the given columns of each row."""
    distinct = [sorted(set(row)) for row in rows]
    columns = np.array([column for row in distinct for column in row], np.int32)
    return matrix(np.ones(len(columns)), columns, np.cumsum([0, *map(len, distinct)]), width)


def scale_rows(rows: Matrix, factors: Floats) -> Matrix:
    return (diags_array(factors.astype(np.float32)) @ rows).tocsr()


def scale_columns(rows: Matrix, factors: Floats) -> Matrix:
    return matrix(rows.data * factors[rows.indices], rows.indices, rows.indptr, rows.shape[1])


def lengths(rows: Matrix) -> Floats:
    squares: Floats = matrix(rows.data**2, rows.indices, rows.indptr, rows.shape[1]).sum(axis=1)
    return np.sqrt(squares)


def unit_rows(rows: Matrix) -> Matrix:
    return scale_rows(rows, 1 / np.maximum(lengths(rows), 1e-9))
