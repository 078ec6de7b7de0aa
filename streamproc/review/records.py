"""How the records of a review's own sources are named, and how a file is known when it is added again."""

from collections.abc import Collection, Iterable
from hashlib import blake2b
from heapq import nsmallest
from typing import NamedTuple, Self

import orjson

from streamproc.events.paper import Paper
from streamproc.events.source import PROGRAM, Source
from streamproc.events.wire import plain

SAMPLE_SIZE = 200
"""Up to this many records, two files are compared exactly. Beyond it, the share that they have in common is estimated
to within about two points."""

_MAY_DIFFER = 0.1
_ENOUGH_FOR_ONE_TO_DIFFER = 5


class RecordName(NamedTuple):
    """Which record of which upload of which source a paper is. It travels as `Paper.search_record`."""

    source: str
    upload: str
    record: str

    @classmethod
    def parse(cls, name: str) -> Self:
        source, upload, record, *_ = *name.split("/", 2), "", ""
        return cls(source or PROGRAM, upload, record)

    def __str__(self) -> str:
        return "/".join(self)


def record_hash(paper: Paper) -> int:
    """Of what a record says. Its id is left out, since many exports number their rows afresh each time."""
    fields = plain(paper.unaddressed())
    if not paper.is_bare:
        del fields["id"]
    return int.from_bytes(blake2b(orjson.dumps(fields, option=orjson.OPT_SORT_KEYS), digest_size=5).digest())


def sample_of(hashes: Iterable[int]) -> tuple[int, ...]:
    return tuple(nsmallest(SAMPLE_SIZE, set(hashes)))


def holds_the_same(earlier: Source, hashes: Collection[int]) -> bool:
    """Whether a file with these records is nearly the earlier one: mended, sorted otherwise, or exported again.

    The samples are the files' lowest hashes, so below a common bound they are a random sample of both (Broder 1997).
    """
    sample = sample_of(hashes)
    if not (sample and earlier.sample):
        return False
    bound = min((one[-1] for one in (sample, earlier.sample) if len(one) == SAMPLE_SIZE), default=None)
    new, old = ({value for value in one if bound is None or value <= bound} for one in (sample, earlier.sample))
    mended = earlier.receipt.unreadable * len(new) / len(set(hashes))
    size = max(len(new), len(old))
    differing = max(len(old - new), len(new - old) - mended)
    return bool(new & old) and _is_few(differing, size)


def was_logged_as(earlier: Source, name: str, records: int, listed: int, from_it: int) -> bool:
    """Whether a file is this source of format 1 again. That format kept no hashes of a file's records.

    Of the file's `records`, the review has `listed`, and `from_it` have a copy from that source.
    """
    logged = earlier.receipt
    differing = max(abs(logged.readable - listed), records - listed - logged.unreadable)
    is_traced = 2 * from_it > logged.new if logged.new else name == earlier.name
    return not earlier.uploads and is_traced and _is_few(differing, records)


def _is_few(differing: float, size: int) -> bool:
    return differing <= max(_MAY_DIFFER * size, size >= _ENOUGH_FOR_ONE_TO_DIFFER)
