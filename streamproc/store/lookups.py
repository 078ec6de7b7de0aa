"""The questions behind a list of papers: which fit a filter, which tags there are, and what was done in bulk."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import orjson

from streamproc.events.decision import Phase
from streamproc.events.entries import Stage
from streamproc.store.database import Database


class StandingAction(NamedTuple):
    id: str
    papers: int
    key: str
    """One of them."""


class Lookups:
    def __init__(self, database: Database) -> None:
        self._db = database

    def keys(
        self, review_id: str, places: Sequence[tuple[Phase, Stage]], tag: str, fields: Mapping[str, str]
    ) -> list[str]:
        """In order of arrival. Some copy or vote must have each of `fields`, which is seen without decoding any."""
        tagged = "AND key IN (SELECT key FROM tags WHERE review = ?1 AND folded = ?)" if tag else ""
        query = f"""SELECT id, key FROM listings WHERE review = ?1 AND phase = ? AND stage = ?
            {tagged} {"AND instr(body, ?) " * len(fields)}"""
        values = [*filter(None, [tag.casefold()]), *(orjson.dumps({name: fields[name]})[1:-1] for name in fields)]
        rows = (row for place in places for row in self._db.execute(query, (review_id, *place, *values)))
        return [key for _, key in sorted(rows)]

    def tags(self, review_id: str) -> dict[str, int]:
        """How many papers have each."""
        query = "SELECT min(tag), count(*) FROM tags WHERE review = ? GROUP BY folded ORDER BY folded"
        return dict(self._db.execute(query, (review_id,)))

    def bulk_actions(self, review_id: str, reviewer: str) -> list[StandingAction]:
        """Those of which something still stands, latest first."""
        query = """SELECT action, count(*), min(key) FROM bulk_changes WHERE review = ? AND reviewer = ?
            GROUP BY action ORDER BY max(time) DESC"""
        return list(map(StandingAction._make, self._db.execute(query, (review_id, reviewer))))

    def changed_by(self, review_id: str, reviewer: str, action: str) -> list[str]:
        """The keys of the papers on which that action still stands."""
        query = "SELECT key FROM bulk_changes WHERE review = ? AND reviewer = ? AND action = ?"
        return [key for (key,) in self._db.execute(query, (review_id, reviewer, action))]

    def holders(self, review_id: str, text: str) -> list[str]:
        """The keys of the papers that have a copy with this digest."""
        query = "SELECT key FROM copies JOIN texts ON texts.id = text WHERE digest = ? AND review = ?"
        return [key for (key,) in self._db.execute(query, (text, review_id))]

    def text_changes(self, review_id: str) -> int:
        """Rises whenever the review gains or loses a paper, or one's text changes."""
        return int(self._db.value("SELECT total(text_changes) FROM stage_counts WHERE review = ?", review_id))

    def has_notices(self) -> bool:
        """Whether any retraction or the like has come, about any paper."""
        return bool(self._db.value("SELECT 1 FROM notices"))
