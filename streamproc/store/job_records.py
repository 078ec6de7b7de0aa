"""The jobs' records, folded from `job-records`, and their latest outputs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from streamproc.events.jobs import JobRecord, RecordKind
from streamproc.events.topics import Record, Topic
from streamproc.events.wire import Event, InvalidEventError, decode
from streamproc.store.database import Database

RECENT = 2_000
"""How many outputs of each topic are at hand for the pages. The topic itself retains them all."""


class JobRecords:
    def __init__(self, database: Database) -> None:
        self._db = database

    def fold(self, records: Sequence[Record]) -> None:
        for record in records:
            for kept in (decode(JobRecord, line) for line in record.value.splitlines()):
                if kept.body is None:
                    self._db.execute("DELETE FROM job_records WHERE kind = ? AND key = ?", (kept.kind, kept.key))
                else:
                    self._put(kept.kind, kept.key, kept.body)

    def fold_outputs(self, records: Sequence[Record]) -> None:
        topic = records[0].topic
        for record in records[-RECENT:]:
            self._put(topic, record.key.decode(errors="replace"), record.value)
        cut = "SELECT id FROM job_records WHERE kind = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2"
        self._db.execute(f"DELETE FROM job_records WHERE kind = ?1 AND id <= ({cut})", (topic, RECENT))

    def items[E: Event](self, kind: RecordKind[E]) -> Iterator[tuple[str, E]]:
        """Each with its key, oldest first."""
        rows = self._db.execute("SELECT key, body FROM job_records WHERE kind = ? ORDER BY id", (kind.name,))
        return ((key, decode(kind.event, body)) for key, body in rows)

    def all[E: Event](self, kind: RecordKind[E]) -> list[E]:
        return [event for _, event in self.items(kind)]

    def get[E: Event](self, kind: RecordKind[E], key: str) -> E | None:
        body = self.body(kind.name, key)
        return decode(kind.event, body) if body else None

    def keys[E: Event](self, kind: RecordKind[E]) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM job_records WHERE kind = ?", (kind.name,))}

    def count[E: Event](self, kind: RecordKind[E]) -> int:
        return int(self._db.value("SELECT count(*) FROM job_records WHERE kind = ?", kind.name))

    def dated_after[E: Event](self, kind: RecordKind[E], time: datetime) -> tuple[int, datetime | None]:
        """How many records have a `time` later than this, and the earliest of those times."""
        query = """SELECT count(*), min(julianday(time)), time
            FROM (SELECT json_extract(body, '$.time') AS time FROM job_records WHERE kind = ?)
            WHERE julianday(time) > julianday(?)"""
        count, _, earliest = self._db.execute(query, (kind.name, time.isoformat())).fetchone()
        return count, datetime.fromisoformat(earliest) if count else None

    def revision(self) -> int:
        """Rises whenever records are kept or dropped."""
        return self._db.position(f"{Topic.JOB_RECORDS}/0")

    def output[E: Event](self, topic: Topic, kind: type[E], output_id: str) -> E | None:
        body = self.body(topic, output_id)
        return decode(kind, body) if body else None

    def recent[E: Event](self, topic: Topic, kind: type[E]) -> Iterator[E]:
        """Newest first."""
        for (body,) in self._db.execute(
            "SELECT body FROM job_records WHERE kind = ? ORDER BY id DESC", (topic,)
        ).fetchall():
            with suppress(InvalidEventError):  # a stranger's record on a public topic
                yield decode(kind, body)

    def body(self, kind: str, key: str) -> str | None:
        body: str | None = self._db.value("SELECT body FROM job_records WHERE kind = ? AND key = ?", kind, key)
        return body

    def _put(self, kind: str, key: str, body: str | bytes) -> None:
        self._db.execute("REPLACE INTO job_records (kind, key, body) VALUES (?, ?, ?)", (kind, key, body))
