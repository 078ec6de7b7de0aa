"""Chooses settings by finding hidden interactions, then fits on all of them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import count
from typing import get_args

import numpy as np

from streamproc.errors import UserError
from streamproc.jobs.collections import blend
from streamproc.jobs.collections.events import Target
from streamproc.jobs.collections.factors import FactorSettings, ItemFactors, factorise
from streamproc.jobs.collections.library import Library
from streamproc.jobs.collections.model import CollectionsModel, TargetModel
from streamproc.jobs.collections.signals import SIGNALS, Signals, batches, scaled
from streamproc.learning.selection import best
from streamproc.learning.sparse import Floats, Indices, Matrix

_HIDDEN_SHARE = 0.1
_LEAST_READERS = 30
_MOST_READERS = 4_000
_SEARCH_READERS = 1_000
_STEPS_A_TARGET = 4
_DEPTH = 50
_FACTORS = (8, 24, 64, 192)
_STRENGTHS = (1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
_PENALTIES = (1.0, 4.0, 16.0, 64.0, 256.0, 1024.0)
_FOR_LITTLE_DATA = FactorSettings(8, 10, 3), 4.0


def train(library: Library, on_progress: Callable[[int, int], None] | None = None, seed: int = 0) -> CollectionsModel:
    """`on_progress` is told the steps done and the steps in all."""
    if not (library.papers or library.collections):
        raise UserError(
            "there is nothing to recommend: run `streamproc collections import FILE` or `collections interactions FILE`"
        )
    targets: tuple[Target, ...] = get_args(Target)
    done = count(1)

    def on_step() -> None:
        if on_progress:
            on_progress(next(done), _STEPS_A_TARGET * len(targets))

    return CollectionsModel({target: train_target(library, target, seed, on_step) for target in targets})


def train_target(
    library: Library, target: Target, seed: int, on_step: Callable[[], None] = lambda: None
) -> TargetModel:
    rest, wanted = library.hide(target, _HIDDEN_SHARE, seed)
    seen = rest.items(target)
    rows = np.flatnonzero(np.diff(wanted.indptr) * np.diff(seen.interest.indptr))
    rows = np.random.default_rng(seed).permutation(rows)[: _MOST_READERS if len(rows) >= _LEAST_READERS else 0]
    (settings, penalty), weights = _FOR_LITTLE_DATA, blend.PRIOR
    if len(rows):
        factors = _search_factors(scaled(seen.interest), seen.had, wanted, rows[: 2 * _SEARCH_READERS], seed)
        settings, signals = factors.settings, Signals(rest, seen, factors)
    on_step()
    if len(rows):
        penalty = _search_penalty(signals, wanted, rows[:_SEARCH_READERS])
    on_step()
    if len(rows):
        shortlists = list(signals.shortlists(rows, penalty))
        weights = blend.fit(shortlists, _shares((one.items for one in shortlists), wanted[rows]))
    on_step()

    offered = library.items(target)
    known = np.unique(offered.interest.indices)
    items = np.zeros((0, settings.factors), np.float32)
    if len(known):
        items = factorise(scaled(offered.interest)[:, known], settings, seed)[1]
    steps = np.abs(items).max(axis=1, keepdims=True, initial=1e-12) / 127
    on_step()
    levels = (items / steps).round().astype(np.int8)
    return TargetModel([offered.ids[item] for item in known], settings, penalty, len(rows), levels, steps, weights)


def _search_factors(interest: Matrix, had: Matrix, wanted: Matrix, rows: Indices, seed: int) -> ItemFactors:
    """One setting at a time, ending with the number of factors, which is slowest to try."""
    leader: tuple[float, ItemFactors] | None = None

    @cache
    def measure(settings: FactorSettings) -> float:
        nonlocal leader
        readers, items = factorise(interest, settings, seed)
        rankings = []
        for batch in batches(rows, len(items)):
            scores = readers[batch] @ items.T
            scores[had[batch].nonzero()] = -np.inf
            rankings += [best(own, _DEPTH) for own in scores]
        gain = _gain(rankings, wanted[rows])
        if leader is None or gain > leader[0]:
            leader = gain, ItemFactors(items, settings)
        return gain

    start = 64 if min(interest.shape) > 500 else 8
    regularisation = _climb(_STRENGTHS, 30, lambda value: measure(FactorSettings(start, 30, value)))
    alpha = _climb(_STRENGTHS, 30, lambda value: measure(FactorSettings(start, value, regularisation)))
    _climb(_FACTORS, start, lambda value: measure(FactorSettings(int(value), alpha, regularisation)))
    assert leader
    return leader[1]


def _search_penalty(signals: Signals, wanted: Matrix, rows: Indices) -> float:
    @cache
    def measure(penalty: float) -> float:
        ridge = SIGNALS.index("ridge")
        rankings = (one.items[np.argsort(-one.signals[:, ridge])] for one in signals.shortlists(rows, penalty))
        return _gain(rankings, wanted[rows])

    return _climb(_PENALTIES, 16, measure)


def _climb(ladder: Sequence[float], start: float, measure: Callable[[float], float]) -> float:
    """Go up the ladder while that measures better, or else down."""
    first = at = ladder.index(start)
    for step in (1, -1):
        while 0 <= at + step < len(ladder) and measure(ladder[at]) < measure(ladder[at + step]):
            at += step
        if at != first:
            break
    return ladder[at]


def _shares(rankings: Iterable[Indices], wanted: Matrix) -> list[Floats]:
    """Each ranked item's share of its reader's hidden items."""
    hidden = np.split(wanted.indices, wanted.indptr[1:-1])
    return [
        (items[:, None] == own).sum(axis=1, dtype=np.float32) / len(own)
        for items, own in zip(rankings, hidden, strict=True)
    ]


def _gain(rankings: Iterable[Indices], wanted: Matrix) -> float:
    """Recall discounted by rank, which is steadier than recall at one depth."""
    return float(sum(shares @ (1 / np.log2(np.arange(len(shares)) + 2)) for shares in _shares(rankings, wanted)))
