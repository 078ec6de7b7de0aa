"""When screening may stop: the hypergeometric test of Callaghan and Müller-Hansen (2020), Syst Rev 9:273."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from streamproc.errors import UserError

RATE_WINDOW = 1_000


@dataclass(frozen=True)
class Stopping:
    """Where the screening of one pool stands."""

    pool: int
    screened: int
    found_at: tuple[int, ...]
    """How many papers had been screened when each include was found."""
    recall: float
    confidence: float

    @property
    def includes(self) -> int:
        return len(self.found_at)

    @property
    def remaining(self) -> int:
        return self.pool - self.screened

    @cached_property
    def p(self) -> float:
        """The p-value of the hypothesis that the recall target has been missed."""
        return self._p_after(self.screened)

    @property
    def may_stop(self) -> bool:
        return self._may_stop_after(self.screened)

    @cached_property
    def excludes_needed(self) -> int:
        """How many more papers must be screened before stopping, if none of them is an include."""
        return bisect_left(range(self.screened, self.pool), True, key=self._may_stop_after)

    @property
    def too_small(self) -> bool:
        """Whether so few includes are likely that one missed paper would break the target.

        The test then asks for nearly the whole pool, however good the ranking is.
        """
        recent = self.screened // 2
        rate = (self.includes_in_last(recent) + 1) / (recent + 10)  # one in ten, until screening shows otherwise
        likely = self.includes + round(rate * self.remaining)
        return _misses_that_break(likely, self.recall) == 1 and not self.may_stop

    @property
    def curve(self) -> list[tuple[int, int]]:
        """The steps of the curve of includes found, as (screened, includes), from the start until now."""
        steps = [(screened, found) for found, screened in enumerate(self.found_at, 1)]
        return list(dict.fromkeys([(0, 0), *steps, (self.screened, self.includes)]))

    @property
    def rate_per_thousand(self) -> float:
        """Includes per thousand, over the last thousand papers screened."""
        window = min(self.screened, RATE_WINDOW)
        return 1_000 * self.includes_in_last(window) / window if window else 0.0

    @property
    def rates(self) -> list[float]:
        """Includes per thousand in each successive thousand papers screened, of which the last may be partial."""
        edges = np.append(np.arange(0, self.screened, RATE_WINDOW), self.screened)
        found = np.diff(np.searchsorted(self.found_at, edges, side="right"))
        return [float(rate) for rate in 1_000 * found / np.diff(edges)]

    @property
    def advice(self) -> str:
        """What to do next, for the reviewer."""
        if not self.remaining:
            return "Every paper has been screened."
        if self.may_stop:
            return f"You may stop: recall is at least {self.target}."
        if self.too_small:
            return (
                "This batch is too small to stop early: with so few includes, "
                "the test asks for nearly every paper. Screen them all."
            )
        return (
            f"Keep screening. If no more includes turn up, you may stop after another {self.excludes_needed:,} "
            f"of the {self.remaining:,} left."
        )

    @property
    def methods(self) -> str:
        """A sentence for the methods section."""
        if not self.remaining:
            return f"We screened all {self.pool:,} records and included {self.includes:,}."
        p = self.p
        return (
            f"We screened {self.screened:,} of {self.pool:,} records in an order set by machine learning and included "
            f"{self.includes:,}; the stopping criterion of Callaghan and Müller-Hansen (2020), for a recall of "
            f"{self.target}, {'was met' if self.may_stop else 'has not been met'} "
            f"({'p < 0.0001' if p < 0.0001 else f'p = {math.floor(p * 10_000) / 10_000:g}'})."
        )

    @property
    def target(self) -> str:
        return f"{100 * self.recall:g}% with {100 * self.confidence:g}% confidence"

    def includes_in_last(self, papers: int) -> int:
        return self.includes - bisect_left(self.found_at, self.screened - papers + 1)

    def _may_stop_after(self, screened: int) -> bool:
        return self._p_after(screened) < 1 - self.confidence

    def _p_after(self, screened: int) -> float:
        """The smallest p over all tails of the decisions, were excludes to follow until `screened`."""
        missed = _misses_that_break(self.includes, self.recall)
        if missed > self.pool - screened:
            return 0.0
        # Of the tails that hold the same includes the longest has the smallest p, so only those are tried.
        before = np.array([0, *self.found_at])
        inside = np.arange(self.includes, -1, -1)
        lengths = screened - before
        best = _least_likely_tail(inside, lengths, missed, self.pool - screened)
        return float(hypergeom.cdf(inside[best], self.pool - before[best], inside[best] + missed, lengths[best]))


def stopping_test(
    labels: Sequence[bool] | NDArray[np.bool_], pool: int, recall: float = 0.95, confidence: float = 0.95
) -> Stopping:
    """Test whether screening may stop.

    `labels` are the decisions on this pool alone, in screening order, and `pool` counts its papers, screened or not.
    Includes that were known before the pool was searched must be left out of both.
    """
    for name, value in (("recall target", recall), ("confidence", confidence)):
        if not 0 < value < 1:
            raise UserError(f"stopping test: the {name} is {value:g}; give a share between 0 and 1, such as 0.95")
    if pool < len(labels):
        raise UserError(f"stopping test: {len(labels):,} decisions on a pool of {pool:,}; count screened papers in it")
    return Stopping(pool, len(labels), tuple((np.flatnonzero(labels) + 1).tolist()), recall, confidence)


def _least_likely_tail(inside: NDArray[np.intp], lengths: NDArray[np.intp], missed: int, left: int) -> int:
    """Which tail has the smallest p. SciPy's `cdf` would take seconds over thousands of them.

    A tail's p is the chance that `missed` or more of its `inside + missed` includes lie among the `left` unscreened
    papers. That is summed upward from `missed`, each term from the last, until the terms are too small to matter.
    """
    includes, urn = inside + missed, lengths + left
    reach = 30 + math.ceil(10 * math.sqrt(missed))
    log_term, p = hypergeom.logpmf(missed, urn, includes, left), np.zeros(len(inside))
    with np.errstate(divide="ignore"):
        for count in range(missed, min(missed + 2 * reach, left) + 1):
            p += np.exp(log_term)
            more = np.maximum(includes - count, 0) * (left - count)
            log_term += np.log(more / ((count + 1) * (lengths - includes + count + 1)))
    p[includes * left / urn > missed + reach] = 1  # the sum ended before its largest terms
    return int(p.argmin())


def _misses_that_break(includes: int, recall: float) -> int:
    """The fewest includes left unscreened that would put recall below its target."""
    return math.floor(includes / recall) + 1 - includes
