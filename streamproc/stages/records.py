"""Reads the events in an outside record. One that is bad becomes a dead letter, and its neighbours go on."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from streamproc.events.outputs import MAX_KEPT_CHARACTERS, DeadLetter
from streamproc.events.paper import NEEDS_CONTENT, Paper
from streamproc.events.topics import NOT_UNPACKED, Record
from streamproc.events.wire import MAX_EVENT_BYTES, MAX_UNPACKED_BYTES, InvalidEventError, decode

PaperOutcome = Literal["scored", "no_text", "notice", "dead_letter"]
Line = tuple[int, bytes]
"""With its number, from 1."""

MOST_LETTERS = 10
"""A record with more bad lines gets one letter for them all."""

_OWN_BYTES = 1_000  # what a command adds to a paper that it has accepted
_OPENS_AN_OBJECT = re.compile(rb'^(?:[^\S\n]*\{"|\{ )', re.MULTILINE)
_LONE_BRACE = re.compile(rb"\s*\{[^\S\n]*\n")
_NOT_BLANK = re.compile(rb"\S")


def events_in[T](
    record: Record, parse: Callable[[bytes], T], limit: int = MAX_EVENT_BYTES + _OWN_BYTES
) -> Iterator[tuple[str, T] | DeadLetter]:
    """Each event with its origin, and then the dead letters."""
    where = record.origin
    if record.value == NOT_UNPACKED:
        cause = f"too large: the batch that ends here unpacks to more than {MAX_UNPACKED_BYTES:,} bytes"
        yield DeadLetter.of(record.topic, where, cause, b"", record.time, whole=False)
        return
    bad = BadLines(record)
    for number, line in lines_in(record.value):
        origin = f"{where} line {number}"
        try:
            check_size(line, limit)
            yield origin, parse(line)
        except InvalidEventError as error:
            bad.add(origin, str(error), line)
    yield from bad.letters()


class BadLines:
    """What could not be used of one record. It takes bounded memory, however much there is."""

    def __init__(self, record: Record, topic: str | None = None) -> None:
        self._record = record
        self._topic = topic or record.topic
        self._first: list[DeadLetter] = []
        self._count = 0
        self._kept = bytearray()

    def add(self, origin: str, cause: str, line: bytes) -> None:
        self._count += 1
        if self._count <= MOST_LETTERS:
            self._first.append(DeadLetter.of(self._topic, origin, cause, line, self._record.time))
        if len(self._kept) <= MAX_KEPT_CHARACTERS:
            self._kept += line[: MAX_KEPT_CHARACTERS + 1] + b"\n"

    def letters(self) -> Iterable[DeadLetter]:
        if self._count <= MOST_LETTERS:
            return self._first
        first = self._first[0]
        cause = f"{self._count:,} bad lines, from this one on: {first.cause}"
        return [DeadLetter.of(self._topic, first.origin, cause, bytes(self._kept), first.time)]


def check_size(value: bytes, limit: int) -> None:
    if len(value) > limit:
        raise InvalidEventError(f"too large: {len(value):,} bytes, and the limit is {limit:,}")


def parse_paper(line: bytes) -> Paper:
    paper = decode(Paper, line)
    if paper.is_bare:
        raise InvalidEventError(NEEDS_CONTENT)
    return paper


def papers_in(records: Iterable[Record]) -> Iterator[Paper]:
    """The readable ones. The score stage reports the others."""
    for record in records:
        for found in events_in(record, parse_paper):
            if not isinstance(found, DeadLetter):
                yield found[1]


def outcome_of(paper: Paper) -> PaperOutcome:
    if paper.notices and (is_bare_notice(paper) or _only_retracts_others(paper)):
        return "notice"
    return "scored" if paper.has_text else "no_text"


def is_on_shared_stream(paper: Paper) -> bool:
    """Whether it is a paper for every review and job, rather than one review's own, or a notice."""
    return not paper.search_of and outcome_of(paper) != "notice"


def is_scorable(paper: Paper) -> bool:
    """Whether it is set against every review."""
    return not paper.search_of and outcome_of(paper) == "scored"


def is_bare_notice(paper: Paper) -> bool:
    return bool(paper.notices) and not paper.has_text


def _only_retracts_others(paper: Paper) -> bool:
    # A correction is scored all the same: a corrected and republished study carries one.
    return all(notice.kind != "correction" and not notice.is_about(paper) for notice in paper.notices)


def lines_in(value: bytes) -> Iterator[Line]:
    """Those that are not blank. One indented object, or something that is not JSON at all, counts as one line."""
    if not value or (_NOT_BLANK.search(value) and not _is_json_lines(value)):
        yield 1, value
        return
    number, end = 1, 0
    while found := _NOT_BLANK.search(value, end):
        start = value.rfind(b"\n", end, found.start()) + 1
        number += value.count(b"\n", end, start)
        end = value.find(b"\n", start) % (len(value) + 1)
        yield number, value[start:end]


def _is_json_lines(value: bytes) -> bool:
    is_tagged = value.lstrip().startswith(b'["')  # as on the internal topics
    return is_tagged or (_OPENS_AN_OBJECT.search(value) is not None and not _LONE_BRACE.match(value))
