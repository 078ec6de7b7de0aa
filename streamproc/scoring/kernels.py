"""The compiled loops that score papers. They release the GIL and write into arrays that the caller brings.

They share one file because numba's cache does not notice a change to a function called from another.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Words = NDArray[np.uint32]
Floats = NDArray[np.float32]
Rows = NDArray[np.int64]
VectorArrays = tuple[Rows, Words, Floats]
StackArrays = tuple[Rows, Words, Words, Words, NDArray[np.uint16], Floats]

_ONE, _HALF_WORD = np.uint64(1), np.uint64(32)


@njit(nogil=True, cache=True)
def _find(vectors: VectorArrays, row: int, stack: StackArrays, matrix: int, found: Rows) -> int:
    """List the vector's terms that the matrix has, each as its entry and its postings' start and end. Count them.

    Each step is a loop of its own with hardly a branch, so that the processor waits for many cache misses at once.
    `starts` has one element more than `terms` for each matrix.
    """
    bounds, wanted, _ = vectors
    offsets, directory, terms, starts, _, _ = stack
    first, size = bounds[row], bounds[row + 1] - bounds[row]
    buckets, last = np.uint64(offsets[matrix + 1, 0] - offsets[matrix, 0]), np.uint64(offsets[matrix + 1, 1] - 1)
    for i in range(size):
        bucket = (np.uint64(wanted[first + i]) * buckets) >> _HALF_WORD
        found[i, 1] = offsets[matrix, 1] + directory[np.uint64(offsets[matrix, 0]) + bucket]
    count = 0
    for i in range(size):
        place, term = np.uint64(found[i, 1]), wanted[first + i]
        place += np.uint64((place < last) & (terms[place] < term))
        while (place < last) & (terms[place] < term):
            place += _ONE
        found[count, 0], found[count, 1] = first + i, np.int64(place) + matrix
        count += terms[place] == term
    for i in range(count):
        at = np.uint64(found[i, 1])
        found[i, 1], found[i, 2] = offsets[matrix, 2] + starts[at], offsets[matrix, 2] + starts[at + _ONE]
    return count


@njit(nogil=True, cache=True)
def _accumulate(weights: Floats, found: Rows, stack: StackArrays, products: Floats) -> None:
    """A term with a posting for every row is added without reading row numbers, many rows to an instruction."""
    _, _, _, _, owners, values = stack
    width = np.uint64(len(products))
    for i in range(len(found)):
        weight, start, end = weights[found[i, 0]], np.uint64(found[i, 1]), np.uint64(found[i, 2])
        if end - start == width:
            for owner in range(width):
                products[owner] += weight * values[start + owner]
        else:
            for posting in range(start, end):
                products[owners[posting]] += weight * values[posting]


@njit(inline="always")
def _keep_best(values: Floats, places: Rows, row: int, value: np.float32, place: int) -> None:
    """Insert into the row's descending list, whose last value `value` beats. On a tie the earlier stays ahead."""
    rank = values.shape[1] - 1
    while rank > 0 and value > values[row, rank - 1]:
        values[row, rank], places[row, rank] = values[row, rank - 1], places[row, rank - 1]
        rank -= 1
    values[row, rank], places[row, rank] = value, place


@njit(nogil=True, cache=True)
def multiply(vectors: VectorArrays, stack: StackArrays, found: Rows, products: Floats) -> None:
    """Add to `products[i, j]` the product of vector i and row j of the stack's one matrix."""
    for row in range(len(products)):
        count = _find(vectors, row, stack, np.int64(0), found)  # type: ignore[arg-type]
        _accumulate(vectors[2], found[:count], stack, products[row])


@njit(nogil=True, cache=True)
def nearest(
    vectors: VectorArrays, pairs: Rows, stack: StackArrays, found: Rows, products: Floats, best: Floats, places: Rows
) -> None:
    """For each (vector, matrix, its width, a row to skip): the largest positive products and their rows."""
    for i in range(len(pairs)):
        width, skipped = pairs[i, 2], pairs[i, 3]
        count = _find(vectors, pairs[i, 0], stack, pairs[i, 1], found)
        _accumulate(vectors[2], found[:count], stack, products[:width])
        for owner in range(width):
            if products[owner] > best[i, -1] and owner != skipped:
                _keep_best(best, places, i, products[owner], owner)
            products[owner] = 0


@njit(nogil=True, cache=True)
def dot(vectors: VectorArrays, pairs: Rows, stack: StackArrays, found: Rows, products: Floats) -> None:
    """For each (vector, matrix of one row): add their product to `products`."""
    for i in range(len(pairs)):
        for j in range(_find(vectors, pairs[i, 0], stack, pairs[i, 1], found)):
            products[i] += vectors[2][found[j, 0]] * stack[5][found[j, 1]]


@njit(nogil=True, cache=True)
def heaviest(vectors: VectorArrays, pairs: Rows, stack: StackArrays, found: Rows, best: Floats, entries: Rows) -> None:
    """For each (vector, matrix of one row): the vector's entries that add most to their product."""
    for i in range(len(pairs)):
        for j in range(_find(vectors, pairs[i, 0], stack, pairs[i, 1], found)):
            part = vectors[2][found[j, 0]] * stack[5][found[j, 1]]
            if part > best[i, -1]:
                _keep_best(best, entries, i, part, found[j, 0])
