"""The few operations on sparse rows that keep a row's cost apart from the number of columns."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

Matrix: TypeAlias = Any
"""A `scipy.sparse.csr_array` of float32."""
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]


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


def strongest(rows: Matrix, most: int) -> Matrix:
    """Each row with only its `most` largest entries. Ties go to the lower column."""
    rows = rows.tocsr()
    keep = _mark_strongest(rows.data, rows.indices, rows.indptr, most)
    bounds = np.concatenate([[0], np.cumsum(np.minimum(np.diff(rows.indptr), most))])
    return matrix(rows.data[keep], rows.indices[keep], bounds, rows.shape[1])


def best_columns(rows: Matrix, count: int) -> Indices:
    """The columns of each row's `count` largest entries, ascending. Short rows are filled up with the first columns."""
    rows = strongest(rows, count)
    best: Indices = _fill_up(rows.indices, rows.indptr, count)
    return np.sort(best, axis=1)


def pair_products(left: Matrix, right: Matrix, partners: Indices) -> Sequence[Floats]:
    """The sum and the largest term of `left[i] * right[partners[i, j]]`, each shaped as `partners`."""
    products: Sequence[Floats] = _pair_products(
        left.data, left.indices, left.indptr, right.data, right.indices, right.indptr, partners, left.shape[1]
    )
    return products


@njit(nogil=True, cache=True)
def _mark_strongest(weights, columns, bounds, most):  # type: ignore[no-untyped-def]
    keep = np.ones(len(weights), np.bool_)
    for row in range(len(bounds) - 1):
        start, end = bounds[row], bounds[row + 1]
        if end - start > most:
            least = np.partition(weights[start:end], end - start - most)[end - start - most]
            places = most - np.sum(weights[start:end] > least)
            last_tied = np.partition(columns[start:end][weights[start:end] == least], places - 1)[places - 1]
            for at in range(start, end):
                keep[at] = weights[at] > least or (weights[at] == least and columns[at] <= last_tied)
    return keep


@njit(nogil=True, cache=True)
def _fill_up(columns, bounds, count):  # type: ignore[no-untyped-def]
    filled = np.empty((len(bounds) - 1, count), np.int32)
    for row in range(len(filled)):
        taken, used = np.zeros(count, np.bool_), 0
        for column in columns[bounds[row] : bounds[row + 1]]:
            filled[row, used] = column
            used += 1
            if column < count:
                taken[column] = True
        for column in range(count):
            if used < count and not taken[column]:
                filled[row, used] = column
                used += 1
    return filled


@njit(nogil=True, cache=True)
def _pair_products(weights, columns, bounds, their_weights, their_columns, their_bounds, partners, width):  # type: ignore[no-untyped-def]
    sums, peaks = np.zeros(partners.shape, np.float32), np.zeros(partners.shape, np.float32)
    dense = np.zeros(width, np.float32)
    for row in range(len(partners)):
        for at in range(bounds[row], bounds[row + 1]):
            dense[columns[at]] = weights[at]
        for place, partner in enumerate(partners[row]):
            total = peak = np.float32(0)
            for at in range(their_bounds[partner], their_bounds[partner + 1]):
                product = dense[np.uint32(their_columns[np.uint32(at)])] * their_weights[np.uint32(at)]
                total, peak = total + product, max(peak, product)
            sums[row, place], peaks[row, place] = total, peak
        for at in range(bounds[row], bounds[row + 1]):
            dense[columns[at]] = 0
    return sums, peaks
