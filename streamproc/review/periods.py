"""What was in force when, from a review's dated methods."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from streamproc.events.entries import DatedMethod


class MethodPeriod(NamedTuple):
    start: datetime
    end: datetime | None
    """None for the one that is in force now."""
    method: DatedMethod
    """The last that was in force in it."""


def periods(methods: Sequence[DatedMethod], aspect: Callable[[DatedMethod], Hashable]) -> list[MethodPeriod]:
    """The stretches of time in which one aspect of the method, such as the criteria, stayed the same."""
    groups = [list(group) for _, group in groupby(methods, aspect)]
    ends: Iterator[datetime | None] = iter([*(group[0].time for group in groups[1:]), None])
    return [MethodPeriod(group[0].time, next(ends), group[-1]) for group in groups]
