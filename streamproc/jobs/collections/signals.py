"""Each reader's shortlist, and what each method thinks of the items on it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamproc.jobs.collections.factors import ItemFactors
from streamproc.jobs.collections.library import Items, Library
from streamproc.jobs.collections.ridge import LocalRidge
from streamproc.learning.selection import best, strongest
from streamproc.learning.sparse import Floats, Indices, Matrix, scale_columns, scale_rows

SHORTLIST = 100
SIGNALS = ("als", "angle", "ridge", "closeness", "walk", "votes", "content", "peers", "own")

_NEIGHBOURS = 200
_KEPT = 300
_HISTORY = 150
_CELLS_A_BATCH = 1 << 22


class Shortlist(NamedTuple):
    items: Indices
    signals: Floats
    """Items by `SIGNALS`."""
    popularity: Floats
    """The logarithm of each item's readers, against the mean item's."""
    activity: float
    """The same for the reader's items."""
    has_history: bool
    by_content: Indices
    """The items that best match the reader's terms, best first, whether shortlisted or not."""


def scaled(interest: Matrix) -> Matrix:
    """With a mean of one, so that settings mean the same whatever the weights."""
    return interest / np.float32(interest.data.mean() if interest.nnz else 1)


def batches(rows: Indices, items: int) -> list[Indices]:
    size = max(_CELLS_A_BATCH // max(items, 1), 64)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class Signals:
    def __init__(self, library: Library, offered: Items, factors: ItemFactors) -> None:
        self._library, self._had, self._factors = library, offered.had, factors
        self._interest = scaled(offered.interest)
        self._readers_of = self._interest.T.tocsr()
        self._ridge = LocalRidge(self._interest, self._readers_of)
        self._items_by_term = offered.content.T.tocsr()
        self._popularity = np.maximum(np.diff(self._readers_of.indptr), 0.5).astype(np.float32)
        self._activity = np.maximum(np.diff(self._interest.indptr), 1).astype(np.float32)
        self._means = self._popularity.mean(), self._activity.mean()
        self._reader_weights = self._activity**-0.25
        self._tie_break = self._popularity / self._popularity.max() / 1000
        members = library.traits.T.tocsr()
        self._trait_likes = strongest(scale_rows(members @ self._interest, 1 / (members.sum(axis=1) + 3)), _KEPT)

    def shortlists(self, rows: Indices, penalty: float, length: int = SHORTLIST) -> Iterator[Shortlist]:
        for batch in batches(rows, len(self._popularity)):
            interest, had = self._interest[batch], self._had[batch]
            readers, likeness = self._factors.readers(interest), self._likeness(batch)
            near = strongest(likeness, _NEIGHBOURS)
            sparse = [
                scale_columns(scale_columns(near, self._activity**-0.15) @ self._interest, self._popularity**-0.3),
                scale_columns(near.power(2) @ self._interest, self._popularity**-0.2),
                self._library.tastes(batch) @ self._items_by_term,
                self._library.traits[batch] @ self._trait_likes,
                interest,
            ]
            sparse = [strongest(signal - signal * had, _KEPT) for signal in sparse]
            all_als = readers @ self._factors.items.T
            for at, als in enumerate(all_als):
                als[_row(had, at)[0]] = -np.inf
                entries = [_row(signal, at) for signal in sparse]
                items = self._shortlist(als, entries, length)
                own, own_interest = self._history(*_row(interest, at))
                directions = self._factors.directions
                closeness = np.maximum(directions[items] @ directions[own].T, 0) ** 2
                signals = [
                    als[items],
                    directions[items] @ readers[at],
                    self._regress(batch[at], items, own, own_interest, _row(likeness, at), penalty),
                    (closeness * closeness).sum(axis=1),
                    *(_look_up(*entry, items) for entry in entries),
                ]
                matches, match = entries[2]
                yield Shortlist(
                    items,
                    np.column_stack(signals).astype(np.float32),
                    np.log(self._popularity[items] / self._means[0]),
                    float(np.log(self._activity[batch[at]] / self._means[1])),
                    len(own) > 0,
                    matches[np.lexsort((matches, -match))],
                )

    def _likeness(self, batch: Indices) -> Matrix:
        """These readers by all the others. A rare item in common counts for more."""
        shared = scale_columns(self._interest[batch], self._popularity**-0.5) @ self._readers_of
        shared.data[shared.indices == np.repeat(batch, np.diff(shared.indptr))] = 0
        shared.eliminate_zeros()
        return scale_columns(shared, self._activity**-0.5)

    def _shortlist(self, als: Floats, entries: list[tuple[Indices, Floats]], length: int) -> Indices:
        rough = als / max(float(als.max()), 1e-6) + self._tie_break
        for (items, values), share in zip(entries, (0.7, 0.3, 0.6, 0.4, 1), strict=True):
            rough[items] += share * values / values.max(initial=1e-9)
        shortlist: Indices = best(rough, length)
        return shortlist

    def _history(self, items: Indices, interest: Floats) -> tuple[Indices, Floats]:
        strongest_first = np.lexsort((items, -self._popularity[items], -interest))[:_HISTORY]
        return items[strongest_first], interest[strongest_first]

    def _regress(
        self, row: int, items: Indices, own: Indices, interest: Floats, likeness: tuple[Indices, Floats], penalty: float
    ) -> Floats:
        if not (len(own) and len(items)):
            return np.zeros(len(items))
        weights = 0.3 * self._reader_weights
        others, alike = likeness
        weights[others] += np.sqrt(alike / alike.max(initial=1e-9)) * self._reader_weights[others]
        weights[row] = 0
        involved = np.concatenate([items, own[~(own[:, None] == items).any(axis=1)]])
        popularity = self._popularity[involved]
        predicted = self._ridge.predict(involved, _look_up(own, interest, involved), weights, penalty * popularity**0.2)
        predicted *= popularity**-0.2
        return predicted[: len(items)]


def _row(rows: Matrix, row: int) -> tuple[Indices, Floats]:
    own = slice(rows.indptr[row], rows.indptr[row + 1])
    return rows.indices[own], rows.data[own]


def _look_up(columns: Indices, values: Floats, wanted: Indices) -> Floats:
    if not len(columns):
        return np.zeros(len(wanted), np.float32)
    order = np.argsort(columns)
    places = order[np.searchsorted(columns, wanted, sorter=order) % len(order)]
    found: Floats = values[places] * (columns[places] == wanted)
    return found
