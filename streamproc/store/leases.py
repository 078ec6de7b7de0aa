"""Which reviewer has which paper open. Leases have a file of their own, so taking one never waits for an import."""

from datetime import datetime
from pathlib import Path
from threading import Lock

from streamproc.store.database import Database

_SCHEMA = """CREATE TABLE IF NOT EXISTS leases (
    review TEXT, task TEXT, reviewer TEXT, key TEXT NOT NULL, ends REAL NOT NULL, PRIMARY KEY (review, task, reviewer)
) WITHOUT ROWID"""


class Leases:
    """Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self._db = Database(path, durable=False)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute(_SCHEMA)
        self._lock = Lock()
        self.close = self._db.close

    def holders(self, review_id: str, task: str) -> dict[str, tuple[str, float]]:
        """By reviewer, the key of the paper that they were last handed, and the timestamp at which that lease ends."""
        with self._lock:
            rows = self._db.execute(
                "SELECT reviewer, key, ends FROM leases WHERE review = ? AND task = ?", (review_id, task)
            )
            return {reviewer: (key, ends) for reviewer, key, ends in rows}

    def grant(self, review_id: str, task: str, reviewer: str, key: str, ends: datetime) -> None:
        with self._lock, self._db.transaction():
            self._db.execute(
                "REPLACE INTO leases VALUES (?, ?, ?, ?, ?)", (review_id, task, reviewer, key, ends.timestamp())
            )

    def release(self, review_id: str, task: str, reviewer: str) -> None:
        with self._lock, self._db.transaction():
            self._db.execute(
                "DELETE FROM leases WHERE review = ? AND task = ? AND reviewer = ?", (review_id, task, reviewer)
            )
