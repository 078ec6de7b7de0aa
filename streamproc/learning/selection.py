"""Compiled loops that pick the largest entries of rows, and multiply only the pairs of rows that were picked."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from streamproc.learning.sparse import Floats, Indices, Matrix, matrix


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
def best(scores, count):  # type: ignore[no-untyped-def]
    """The places of the `count` highest finite scores, best first. Ties go to the earlier place."""
    places, used = np.empty(count, np.int64), 0
    floor = -np.inf
    for place in range(len(scores)):
        if scores[place] > floor:
            at = min(used, count - 1)
            while at and scores[places[at - 1]] < scores[place]:
                places[at] = places[at - 1]
                at -= 1
            places[at], used = place, min(used + 1, count)
            floor = scores[places[-1]] if used == count else floor
    return places[:used]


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
