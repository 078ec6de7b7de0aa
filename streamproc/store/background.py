"""The background sample, folded from its topic."""

from collections.abc import Iterable

from streamproc.events.paper import Paper
from streamproc.events.wire import decode
from streamproc.stages.background import SIZE, Extent, Sampled
from streamproc.store.database import Database


class StoredSample:
    def __init__(self, database: Database) -> None:
        self._db = database

    def fold(self, ranked: Iterable[tuple[int, bytes]]) -> None:
        # Format 1 sampled the reviews' own searches too.
        shared = (row for row in ranked if b'"search_of":' not in row[1] or not decode(Paper, row[1]).search_of)
        self._db.executemany("INSERT OR IGNORE INTO background VALUES (?, ?)", shared)
        cut = "SELECT rank FROM background ORDER BY rank LIMIT 1 OFFSET ?"
        self._db.execute(f"DELETE FROM background WHERE rank >= ({cut})", (SIZE,))

    def extent(self) -> Extent:
        return Extent(*self._db.execute("SELECT count(*), coalesce(max(rank), 0) FROM background").fetchone())

    def __contains__(self, rank: int) -> bool:
        return self._db.value("SELECT 1 FROM background WHERE rank = ?", rank) is not None

    def sampled(self) -> list[Sampled]:
        rows = self._db.execute("SELECT rank, body FROM background ORDER BY rank")
        return [Sampled(rank, decode(Paper, body)) for rank, body in rows]

    def papers(self) -> list[Paper]:
        return [paper for _, paper in self.sampled()]
