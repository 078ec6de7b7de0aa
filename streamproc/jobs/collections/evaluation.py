"""Hides a fifth of what readers liked, trains on the rest, and counts how much is found again."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from streamproc.errors import UserError
from streamproc.jobs.collections.events import Target
from streamproc.jobs.collections.library import Items, Library
from streamproc.jobs.collections.model import TargetModel
from streamproc.jobs.collections.recommending import ItemRecommender
from streamproc.jobs.collections.signals import batches, scaled
from streamproc.jobs.collections.training import train_target
from streamproc.learning.selection import best
from streamproc.learning.sparse import Floats, Indices, Matrix

HIDDEN_SHARE = 0.2


class Result(NamedTuple):
    """Means over the readers who had something hidden."""

    target: Target
    method: str
    k: int
    readers: int
    precision: float
    recall: float


def evaluate(library: Library, target: Target, top: int = 10, seed: int = 0) -> list[Result]:
    """The blend, beside its ALS alone and the most popular items. Settings are chosen without the hidden fifth."""
    rest, wanted = library.hide(target, HIDDEN_SHARE, seed)
    rows = np.flatnonzero(np.diff(wanted.indptr))
    if not len(rows):
        raise UserError(
            f"too few interactions with {target} to hide any: run `streamproc collections interactions FILE`"
        )
    model, offered = train_target(rest, target, seed + 1), rest.items(target)
    blended = [[item for item, _, _ in own] for own in ItemRecommender(model, rest, target).rankings(rows, top)]
    popularity = np.bincount(offered.interest.indices, minlength=len(offered.ids)).astype(np.float32)
    methods = {
        "blend": blended,
        "als": list(_by_als(model, offered, rows, top)),
        "popularity": [_best_new(popularity.copy(), offered, row, top) for row in rows.tolist()],
    }
    return [
        Result(target, method, top, len(rows), *precision_and_recall(rankings, wanted[rows], top))
        for method, rankings in methods.items()
    ]


def precision_and_recall(rankings: Iterable[Sequence[int]], wanted: Matrix, top: int) -> tuple[float, float]:
    hidden = np.split(wanted.indices, wanted.indptr[1:-1])
    found = np.array([len(set(items) & set(own.tolist())) for items, own in zip(rankings, hidden, strict=True)])
    return float(found.mean() / top), float((found / np.diff(wanted.indptr)).mean())


def _by_als(model: TargetModel, offered: Items, rows: Indices, top: int) -> Iterator[list[int]]:
    factors, interest = model.factors(offered.ids), scaled(offered.interest)
    for batch in batches(rows, len(offered.ids)):
        for row, scores in zip(batch, factors.readers(interest[batch]) @ factors.items.T, strict=True):
            yield _best_new(scores, offered, row, top)


def _best_new(scores: Floats, offered: Items, row: int, top: int) -> list[int]:
    scores[offered.had.indices[offered.had.indptr[row] : offered.had.indptr[row + 1]]] = -np.inf
    items: list[int] = best(scores, top).tolist()
    return items
