"""A sparse matrix kept by term: an inverted index."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamproc.scoring.kernels import Floats, Rows, Words

Arrays = dict[str, NDArray[Any]]

MAX_ROWS = 1 << 16
_COMMON_SHARE = 1 / 8


class Postings(NamedTuple):
    """The postings of `terms[i]` are `starts[i]:starts[i + 1]` of `rows` and `values`, in order of row."""

    width: int
    """The number of rows."""
    directory: Words
    """Hashes are cut into as many equal ranges as there are terms. This is where each begins in the sorted `terms`."""
    terms: Words
    starts: Words
    rows: NDArray[np.uint16]
    values: Floats

    @classmethod
    def build(cls, width: int, terms: Words, rows: Rows, values: NDArray[np.floating], *, fill: bool = False) -> Self:
        """From one or more entries, in order of row.

        With `fill`, a common term gets zeros for the rows that lack it, which takes more room and less time.
        """
        keys = np.sort(terms.astype(np.uint64) << 32 | np.arange(len(terms), dtype=np.uint64))
        order = keys.astype(np.uint32)
        distinct, firsts, counts = _runs((keys >> 32).astype(np.uint32))
        filled = fill & (counts > width * _COMMON_SHARE)
        starts = np.concatenate(([0], np.where(filled, width, counts).cumsum()))
        rows, ranks = rows[order], np.arange(len(order)) - np.repeat(firsts, counts)
        places = np.repeat(starts[:-1], counts) + np.where(np.repeat(filled, counts), rows, ranks)
        all_rows, all_values = np.zeros(starts[-1], np.uint16), np.zeros(starts[-1], np.float32)
        all_rows[places], all_values[places] = rows, values[order]
        buckets = distinct.astype(np.int64) * len(distinct) >> 32
        directory = np.minimum(buckets.searchsorted(np.arange(len(distinct))), len(distinct) - 1)
        return cls(width, directory.astype(np.uint32), distinct, starts.astype(np.uint32), all_rows, all_values)

    @classmethod
    def of_weights(cls, terms: Words, weights: NDArray[np.floating]) -> Self:
        """One row, which holds the weights that are not 0."""
        used = np.flatnonzero(weights) if weights.any() else np.arange(1)
        return cls.build(1, terms[used], np.zeros_like(used), weights[used])

    def to_arrays(self, name: str) -> Arrays:
        return {f"{name}.{part}": np.asarray(value) for part, value in self._asdict().items()}

    @classmethod
    def from_arrays(cls, name: str, arrays: Arrays) -> Self:
        width, *parts = (arrays[f"{name}.{part}"] for part in cls._fields)
        return cls(int(width), *parts)


def _runs(terms: Words) -> tuple[Words, Rows, Rows]:
    """Of sorted terms: each distinct one, where it starts, and its count."""
    firsts = np.flatnonzero(np.diff(terms, prepend=-1))
    return terms[firsts], firsts, np.diff(firsts, append=len(terms))
