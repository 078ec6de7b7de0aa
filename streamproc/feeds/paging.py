"""Walks a result page by page, and says so if the pages do not add up to its total."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from streamproc.feeds.client import Client, Host, ServiceError
from streamproc.formats.reading import read_bytes
from streamproc.formats.records import Item, Reading, Unreadable

_PATIENCE = 3
"""How often a page that ends a result too soon is asked for, and how many empty pages in a row end it."""
_PAUSE_SECONDS = 2
_TOO_MANY_UNREADABLE = 5


class ShortfallError(ServiceError):
    """A service answered, but held back some of the records that it says it has."""

    def __init__(self, service: str, received: int, total: int) -> None:
        super().__init__(f"{service} gave {received:,} of its {total:,} records")


class ResultPage(NamedTuple):
    items: list[Item]
    total: int | None
    """What the service says that the whole result holds, if it says."""
    next: str | None
    remarks: tuple[str, ...] = ()
    """What the service says of the query's terms."""
    faults: tuple[str, ...] = ()
    """Terms of the query that it could not use."""


class Pager(NamedTuple):
    """How to fetch the pages of one result."""

    host: Host
    fetch: Callable[[str], ResultPage]
    start: str
    overstates_by: int = 0
    """How many records the service is known to count without having them."""
    shifts: bool = False
    """Whether records join and leave the result during a walk, to be met in a later one."""


def items_in(body: bytes) -> list[Item]:
    items = list(read_bytes(body, "reply"))
    if len(items) >= _TOO_MANY_UNREADABLE and all(isinstance(item, Unreadable) for item in items):
        raise ValueError("the service has changed its format, and moving on would lose every record")
    return items


def offset_page(items: list[Item], total: int, offset: str, size: int) -> ResultPage:
    """Advances by the records received, since services change their page sizes, and steps over an empty page."""
    following = int(offset) + (len(items) or size)
    return ResultPage(items, total, str(following) if following < total else None)


def walk(client: Client, pager: Pager) -> Iterator[Item]:
    """Every record that can be had. Raises ShortfallError after them if they are fewer than the service's total."""
    tally = _Tally(pager.shifts)
    cursor: str | None = pager.start
    met: set[tuple[str, int]] = set()
    empty_in_a_row, has_gap = 0, False
    while cursor and empty_in_a_row < _PATIENCE:
        # A cursor that stays the same may still advance, so only one that brings nothing new shows a circle.
        if (cursor, tally.received) in met:
            break
        met.add((cursor, tally.received))
        for attempt in range(_PATIENCE):
            if attempt:
                client.pause(pager.host, _PAUSE_SECONDS)
            page = pager.fetch(cursor)
            yield from tally.take(page, cursor)
            if (page.items and page.next) or not tally.missing:
                break
        has_gap |= bool(page.items and empty_in_a_row)
        empty_in_a_row = 0 if page.items or tally.total is None else empty_in_a_row + 1
        cursor = page.next if page.items or tally.missing or tally.total is None else None
    if tally.missing > (pager.overstates_by if tally.received and not has_gap else 0):
        raise ShortfallError(pager.host.name, tally.received, tally.received + tally.missing)


class _Tally:
    """Counts each record once, so that one which comes twice cannot stand in for one that never came."""

    def __init__(self, shifts: bool) -> None:
        self._shifts = shifts
        self._seen: set[int] = set()
        self._first_total: int | None = None
        self.total: int | None = None

    @property
    def received(self) -> int:
        return len(self._seen)

    @property
    def missing(self) -> int:
        return max((self.total or 0) - self.received, 0)

    def take(self, page: ResultPage, cursor: str) -> list[Item]:
        """Returns the records that have not come before."""
        if page.total is not None and self._first_total is None:
            self.total = self._first_total = page.total
        elif page.total and page.items and self._first_total is not None and self._shifts:
            self.total = min(self._first_total, page.total)
        elif page.total and not self._shifts:
            self.total = max(self.total or 0, page.total)
        new = []
        for place, item in enumerate(page.items):
            if (name := hash(_identity(item) or (cursor, place))) not in self._seen:
                self._seen.add(name)
                new.append(item)
        return new


def _identity(item: Item) -> tuple[object, ...] | None:
    """Two versions of a preprint are two records with one DOI."""
    if isinstance(item, Reading):
        paper = item.paper
        return paper.id, paper.date, str(item.fields.get("version")), *paper.identifiers.values()
    return None if isinstance(item, Unreadable) else (item.kind, item.doi, item.pmid)
