"""A review's sources as searches: what each is called, how it was made, and when it was last run."""

from collections import Counter
from collections.abc import Iterable
from datetime import date

from streamproc.events.source import OTHER, PROGRAM, STREAM, Source
from streamproc.review.counts import SourceCount

METHOD_NAMES = {
    "database": "Databases",
    "register": "Registers",
    "websites": "Websites",
    "organisations": "Organisations",
    "citations": "Citation searching",
    "other": "Other methods",
}
"""As PRISMA's flow diagram has them."""
OF_DATABASES = ("database", "register")

_STANDING_NAMES = {STREAM: "Shared stream of new papers", PROGRAM: "Sent by programs", OTHER: "Added one by one"}


def search_name(source: Source) -> str:
    return source.search.database or _STANDING_NAMES.get(source.id) or source.name


def searched_on(source: Source) -> date:
    """As people gave it, or else the day on which its records were added."""
    return source.search.searched or source.last_used.date()


def is_search(source: Source) -> bool:
    """Whether it is a file of search results or a feed, and has not been removed."""
    return source.kind in ("file", "feed") and source.holds == "search" and not source.removed


def records_by_name(counts: Iterable[SourceCount], method: str) -> list[tuple[str, int]]:
    """The searches of one database add up, however its name was capitalised. Most records first."""
    names: dict[str, str] = {}
    records = Counter[str]()
    for one in counts:
        if one.source.search.method == method:
            name = search_name(one.source)
            records[names.setdefault(name.casefold(), name)] += one.records
    return records.most_common()
