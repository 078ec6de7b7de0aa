"""Sets aside a record that keeps crashing a stage, so that it stops nothing else.

A stage that raises is run again on each record alone, and then on parts of the record that fails, until the lines at
fault are known. A stage that takes the whole process with it leaves a count in a file, which the next process reads.
"""

import logging
import sqlite3
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Thread

import orjson

from streamproc.errors import UserError
from streamproc.events.outputs import Alert, DeadLetter
from streamproc.events.topics import Record, Topic
from streamproc.events.wire import MAX_EVENT_BYTES, MAX_RECORD_BYTES, digest, encode
from streamproc.runners.runner import Runner
from streamproc.stages.records import Line, lines_in

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # a command prints no traceback: its user gets the alert


MOST_DEATHS = 3
_MOST_SEARCHES = 10  # for lines at fault in one record. After that, all its remaining lines are set aside
_ORDINARY_PAPER = b'{"id": "ordinary", "title": "An ordinary title", "abstract": "Any working stage can take this."}'
_CAUSED_BY_A_STATEMENT = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_RANGE)
_under_way: dict[Path, dict[str, int]] = {}


def is_outage(error: Exception) -> bool:
    """Whether the broker, the disk or the installation failed. No record is blamed for that."""
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF not in _CAUSED_BY_A_STATEMENT
    return isinstance(error, OSError | ImportError | UserError)


class Deaths:
    """How often a process has died in the middle of each piece of work. One thread at a time uses each name."""

    def __init__(self, runner: Runner, name: str) -> None:
        self._path = Path(f"{runner.store_path}.{name}.deaths")

    def counts(self) -> dict[str, int]:
        try:
            return dict(orjson.loads(self._path.read_bytes()))
        except FileNotFoundError, orjson.JSONDecodeError:  # it may have died while writing
            return {}

    def attempt[T](self, name: str, work: Callable[[], T]) -> T | str:
        """Its result, or else in words how it crashes. It is not begun again once it has killed enough processes."""
        deaths = self.counts().get(name, 0)
        with self.counting([name]):
            if deaths >= MOST_DEATHS:
                return f"the process died {deaths} times"
            try:
                return work()
            except Exception as error:
                if is_outage(error):
                    raise
                log.error("The work on %r crashed", name, exc_info=error)
                return f"{error!r:.300}"

    @contextmanager
    def counting(self, work: Iterable[str]) -> Iterator[None]:
        """Counts a death beforehand, and clears the count if the process lives to see the work end, well or badly."""
        before, names = self.counts(), set(work)
        _under_way[self._path] = before
        _save(self._path, before | {name: before.get(name, 0) + 1 for name in names})
        try:
            yield
        finally:
            _save(self._path, {name: count for name, count in before.items() if name not in names})
            _under_way.pop(self._path, None)


def blame_no_work() -> None:
    """For a process that is about to exit through no fault of the work that its threads are in the middle of."""

    def take_back() -> None:
        for path, before in _under_way.copy().items():
            with suppress(OSError):
                _save(path, before)

    thread = Thread(target=take_back, daemon=True)  # a disk that hangs must not hold up the exit
    thread.start()
    thread.join(1)


def _save(path: Path, counts: dict[str, int]) -> None:
    if counts:
        path.write_bytes(orjson.dumps(counts))
    else:
        path.unlink(missing_ok=True)


@dataclass
class Guarded[T]:
    results: list[T] = field(default_factory=list)
    """One for the whole batch or, after a crash, one for each record."""
    set_aside: list[DeadLetter | Alert] = field(default_factory=list)
    """To be published with the results."""


class CrashGuard[T]:
    """`stage` may write to the runner's store, since that can be undone, but must send nothing."""

    def __init__(self, runner: Runner, name: str, stage: Callable[[Sequence[Record]], T]) -> None:
        self._db = runner.store.db
        self._name = name
        self._stage = stage
        self._deaths = Deaths(runner, name)

    def run(self, records: Sequence[Record]) -> Guarded[T]:
        guarded, deaths = Guarded[T](), self._deaths.counts()
        if deaths.keys().isdisjoint(map(_name_of, records)):
            with self._deaths.counting(map(_name_of, records)):
                if self._attempt(records, guarded.results) is None:
                    return guarded
        for record in records:
            with self._deaths.counting([_name_of(record)]):
                self._run_alone(record, deaths.get(_name_of(record), 0), guarded)
        return guarded

    def _run_alone(self, record: Record, deaths: int, guarded: Guarded[T]) -> None:
        lines = list(lines_in(record.value))
        if deaths >= MOST_DEATHS:
            self._check_stage(record)
            cause, good = f"the process died {deaths} times", []
        elif error := self._attempt([record], guarded.results):
            log.error("The %s stage crashed on %s", self._name, record.origin, exc_info=error)
            cause, good = f"{error!r:.300}", self._good_lines(record, lines)
        else:
            return
        if error := self._attempt([_holding(record, good)], guarded.results):
            raise error
        if bad := sorted(set(lines) - set(good)):
            guarded.set_aside += _report(record, bad, f"It crashed the {self._name} stage: {cause}")

    def _good_lines(self, record: Record, lines: list[Line]) -> list[Line]:
        def crashes(part: list[Line]) -> bool:
            return self._attempt([_holding(record, part)]) is not None

        self._check_stage(record)
        good: list[Line] = []
        for _ in range(_MOST_SEARCHES):
            if not crashes(good + lines):
                return good + lines
            first_bad = bisect_left(range(1, len(lines)), True, key=lambda count: crashes(good + lines[:count]))
            good, lines = good + lines[:first_bad], lines[first_bad + 1 :]
        return good

    def _check_stage(self, like: Record) -> None:
        """Raise, or die, if the stage is broken for every record."""
        if error := self._attempt([_holding(like, [(1, _ORDINARY_PAPER)] if like.topic is Topic.PAPERS else [])]):
            raise error

    def _attempt(self, records: Sequence[Record], results: list[T] | None = None) -> Exception | None:
        """Run the stage, and return how it crashed. Its writes stand only if it has `results` to add to."""
        stands = False
        self._db.execute("SAVEPOINT attempt")
        try:
            result = self._stage(records)
            if stands := results is not None:
                results.append(result)
        except Exception as error:
            if is_outage(error):
                raise
            return error
        finally:
            with suppress(sqlite3.OperationalError):  # a full disk has rolled everything back already
                if not stands:
                    self._db.execute("ROLLBACK TO attempt")
                self._db.execute("RELEASE attempt")
        return None


def _name_of(record: Record) -> str:
    return f"{record.origin} of {len(record.value)} bytes"


def _holding(record: Record, lines: Iterable[Line]) -> Record:
    """The others are left blank, since a line's number is part of its identity."""
    parts, last = [], 1
    for number, line in lines:
        parts += [b"\n" * (number - last), line]
        last = number
    return record._replace(value=b"".join(parts) + b"\n")


def _report(record: Record, lines: list[Line], cause: str) -> Iterator[DeadLetter | Alert]:
    packs: list[list[Line]] = [[]]
    size = 0
    for line in lines:
        if packs[-1] and size + len(line[1]) > MAX_EVENT_BYTES:
            packs.append([])
            size = 0
        packs[-1].append(line)
        size += len(line[1]) + 1
    for pack in packs:
        raw = b"\n".join(line for _, line in pack)
        letter = DeadLetter.of(record.topic, f"{record.origin} line {pack[0][0]}", cause, raw, record.time)
        letter = letter.model_copy(update={"crashed": True})
        in_full = letter.model_copy(update={"value": raw.decode(errors="replace"), "whole": True})
        yield in_full if in_full.value.encode() == raw and len(encode(in_full)) <= MAX_RECORD_BYTES else letter
    set_aside = f"{len(lines):,} line(s) of {record.origin} were set aside"
    log.error("%s. %s. `streamproc dead-letters` can retry them.", set_aside, cause)
    message = f"{set_aside}, since streamproc crashed on them. Whoever runs the site can see why, and try them again."
    yield Alert(id=digest("set aside", _name_of(record)), kind="set_aside", message=message, time=record.time)
