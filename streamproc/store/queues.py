"""The questions that the desk asks for every vote. Each is answered from an index, however long the queue is."""

from collections import Counter
from collections.abc import Iterator, Sequence

from streamproc.events.decision import Phase
from streamproc.events.entries import Stage
from streamproc.store.database import Database, as_json

_AT_ONCE = 50
_EITHER_PHASE = "phase IN ('abstract', 'full-text')"  # spelt out, so that the index by phase and stage is used


class Queues:
    """Each answer is of papers' keys, unless it says otherwise."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def best_first(self, review_id: str, phase: Phase, stage: Stage) -> Iterator[str]:
        """By score, and then in order of arrival."""
        query = "SELECT key FROM listings WHERE review = ? AND phase = ? AND stage = ? ORDER BY score DESC, id"
        return self._keys(query, review_id, phase, stage)

    def in_order_of_arrival(
        self, review_id: str, phases: Sequence[Phase], stage: Stage, offset: int, limit: int
    ) -> list[str]:
        query = """SELECT key FROM listings WHERE id IN (
            SELECT id FROM listings WHERE review = ? AND phase IN (SELECT value FROM json_each(?)) AND stage = ?
            ORDER BY id LIMIT ? OFFSET ?) ORDER BY id"""
        return [key for (key,) in self._db.execute(query, (review_id, as_json(phases), stage, limit, offset))]

    def owed_a_second_vote(self, review_id: str, phase: Phase, reviewer: str) -> Iterator[str]:
        """Those whose first vote is someone else's, in the order of their first votes."""
        query = """SELECT key FROM listings INDEXED BY listings_by_first_vote
            WHERE review = ? AND phase = ? AND voter IS NOT NULL AND voter != ? ORDER BY first_read"""
        return self._keys(query, review_id, phase, reviewer)

    def first_voters(self, review_id: str, phase: Phase) -> Counter[str]:
        """How many papers await a second vote, by who cast the first."""
        query = """SELECT voter, count(*) FROM listings INDEXED BY listings_by_first_vote
            WHERE review = ? AND phase = ? AND voter IS NOT NULL GROUP BY voter"""
        return Counter(dict(self._db.execute(query, (review_id, phase))))

    def voted_on(self, review_id: str, phase: Phase, reviewer: str) -> Iterator[str]:
        """Those on which the reviewer's own vote stands, latest first."""
        query = "SELECT key FROM own_votes WHERE review = ? AND reviewer = ? AND phase = ? ORDER BY time DESC"
        return self._keys(query, review_id, reviewer, phase)

    def at_stage(self, review_id: str, stage: Stage) -> set[str]:
        """In either phase."""
        query = f"SELECT key FROM listings WHERE review = ? AND {_EITHER_PHASE} AND stage = ?"
        return {key for (key,) in self._db.execute(query, (review_id, stage))}

    def earliest_arrival(self, review_id: str, stages: Sequence[Stage]) -> float | None:
        """The timestamp at which the first of the papers at these stages reached the queue."""
        query = f"""SELECT min(added) FROM listings
            WHERE review = ? AND {_EITHER_PHASE} AND stage IN (SELECT value FROM json_each(?))"""
        earliest: float | None = self._db.value(query, review_id, as_json(stages))
        return earliest

    def has_voted(self, review_id: str, reviewer: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM own_votes WHERE review = ? AND reviewer = ?", review_id, reviewer))

    def _keys(self, query: str, *parameters: str) -> Iterator[str]:
        """A few at a time, since most callers want only the first, and an open cursor would hold up a checkpoint."""
        offset, limit = 0, _AT_ONCE
        while rows := self._db.execute(f"{query} LIMIT ? OFFSET ?", (*parameters, limit, offset)).fetchall():
            yield from (key for (key,) in rows)
            offset, limit = offset + limit, 2 * limit
