"""Opens a SQLite file, and runs transactions on it."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout

from streamproc.errors import UserError

_WAIT_FOR_OTHER_WRITERS_SECONDS = 3600
_CHECKPOINT_BYTES = 128_000_000
_PAGE_BYTES = 16_384  # papers fill such pages well, and take a quarter of the system calls to write
_SHORTEST_SECONDS = 0.05  # short work, such as a vote, ends in one turn
_LONGEST_SECONDS = 1  # a long transaction writes each page of an index once, but takes longer to commit
_POLL_SECONDS = 0.005
_OLDEST_SQLITE = (3, 35)  # for RETURNING, and upserts that name no index


def as_json(values: Sequence[int] | Sequence[str] | Mapping[str, object]) -> str:
    """For `json_each`, by which a query takes a list."""
    return orjson.dumps(values).decode()


class Database:
    def __init__(self, path: Path, *, durable: bool) -> None:
        """A store that is not `durable` may lose its last transactions to a power cut, which a cache can afford."""
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise UserError(f"This Python has SQLite {sqlite3.sqlite_version}. Use one with SQLite 3.35 or later.")
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._path = path
        self._connection = sqlite3.connect(
            path, timeout=_WAIT_FOR_OTHER_WRITERS_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.execute = self._connection.execute
        self.executemany = self._connection.executemany
        self.close = self._connection.close
        self._next_turn = FileLock(f"{path}-turn") if durable else None
        """Held while waiting for the write lock. SQLite has no queue, so a busy writer could keep others out.
        No person waits to write to a cache, so that has none."""
        self._depth = 0
        self._begun = 0.0
        self.execute(f"PRAGMA page_size = {_PAGE_BYTES}")  # of a new file
        self.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        # A worker has a connection to its cache for each thread, and any one's commit empties the others' pages.
        self.execute(f"PRAGMA cache_size = {-48_000 if durable else -16_000}")
        self.execute("PRAGMA fullfsync = ON")  # macOS's plain fsync leaves data in the drive's cache
        # Always, since a row that was once moved or changed would leave a copy that outlasts its review's deletion.
        self.execute("PRAGMA secure_delete = ON")
        self.execute("PRAGMA wal_autocheckpoint = 0")  # see `_checkpoint_if_due`
        self.execute(f"PRAGMA journal_size_limit = {_CHECKPOINT_BYTES}")

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once, so what is read inside still holds at the commit. Inner ones join the outer."""
        self._depth += 1
        try:
            if self._connection.in_transaction:
                yield
                return
            self._begin()
            with self._connection:
                yield
            self._checkpoint_if_due()
        finally:
            self._depth -= 1

    def give_way(self) -> None:
        """For long work, at a point where it may be committed: if another writer waits, or much is unsaved, commit.

        The transaction goes on after the other's turn. Inside an inner transaction, nothing happens.
        """
        lasted = time.monotonic() - self._begun
        if self._depth == 1 and lasted > _SHORTEST_SECONDS and (lasted > _LONGEST_SECONDS or self._is_awaited()):
            self._connection.commit()
            self._checkpoint_if_due()
            self._begin()

    @contextmanager
    def transaction_after(self, script: str) -> Iterator[None]:
        """A transaction that begins with these statements. Python would commit any other before it ran a script."""
        with self._connection:
            self._connection.executescript(f"BEGIN IMMEDIATE; {script}")
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """All that is read inside is of one moment. Writers are not held up."""
        self.execute("BEGIN")
        with self._connection:
            yield

    def position(self, name: str) -> int:
        """The last offset that was dealt with, or -1."""
        position = self.value("SELECT position FROM positions WHERE name = ?", name)
        return -1 if position is None else int(position)

    def advance(self, name: str, position: int) -> None:
        self.execute(
            "INSERT INTO positions VALUES (?, ?) ON CONFLICT DO UPDATE SET position = max(position, excluded.position)",
            (name, position),
        )

    def assemble(self, whole: str, number: int, count: int, data: bytes) -> bytes | None:
        """Keep one chunk of something larger than a record. Return the whole if this was the last one missing."""
        if count == 1:
            return data
        self.execute("INSERT OR IGNORE INTO chunks VALUES (?, ?, ?)", (whole, number, data))
        if self.value("SELECT count(*) FROM chunks WHERE whole = ?", whole) < count:
            return None
        chunks = self.execute("DELETE FROM chunks WHERE whole = ? RETURNING number, data", (whole,))
        return b"".join(data for _, data in sorted(chunks))

    def _begin(self) -> None:
        with self._next_turn.acquire(poll_interval=_POLL_SECONDS) if self._next_turn else nullcontext():
            self.execute("BEGIN IMMEDIATE")
        self._begun = time.monotonic()

    def _is_awaited(self) -> bool:
        try:
            with self._next_turn.acquire(blocking=False) if self._next_turn else nullcontext():
                return False
        except Timeout:
            return True

    def _checkpoint_if_due(self) -> None:
        """Copy the write-ahead log into the file, while holding the write lock.

        Up to 3.51.2, SQLite can lose a commit if one connection starts a checkpoint just as another resets the log
        (https://sqlite.org/wal.html#walresetbug). Only a writer resets it, so none may run beside a checkpoint.
        It is put off for a writer that waits, unless the log has grown very long.
        """
        log = Path(f"{self._path}-wal")
        size = log.stat().st_size if log.exists() else 0
        if size > _CHECKPOINT_BYTES and (size > 4 * _CHECKPOINT_BYTES or not self._is_awaited()):
            self._begin()
            with self._connection, closing(sqlite3.connect(self._path)) as other:
                other.execute("PRAGMA fullfsync = ON")
                other.execute("PRAGMA wal_checkpoint(PASSIVE)")
