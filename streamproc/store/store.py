"""One store: its parts, and how records are folded into them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from streamproc.events.entries import Change, ReviewState
from streamproc.events.inbox import Document
from streamproc.events.jobs import JOB_MARK, JobUpdate
from streamproc.events.outputs import Alert, DeadLetter, ModelUpdate
from streamproc.events.tagged import tag, untag
from streamproc.events.topics import JOB_OUTPUTS, Message, Record, Topic
from streamproc.events.wire import MAX_RECORD_BYTES, Documented, InvalidEventError, decode
from streamproc.store.background import StoredSample
from streamproc.store.database import Database
from streamproc.store.job_records import JobRecords
from streamproc.store.ledger_state import StoredLedgers
from streamproc.store.ledgers import Ledgers
from streamproc.store.lookups import Lookups
from streamproc.store.migration import migrate
from streamproc.store.models import Models
from streamproc.store.queues import Queues

FOLDED = (Topic.MODELS, Topic.BACKGROUND, Topic.ENTRIES, Topic.ALERTS, Topic.DEAD_LETTERS)
FOLDED_ON_REQUEST = (Topic.JOB_RECORDS, *JOB_OUTPUTS)
"""Folded only when asked for by name, since they can be large and most commands need none of them."""


class Store:
    """For one thread at a time. Any number of stores, in any processes, may share a file."""

    def __init__(self, path: Path, *, durable: bool) -> None:
        self.db = Database(path, durable=durable)
        migrate(self.db, path)
        self.ledgers = Ledgers(self.db)
        self.queues = Queues(self.db)
        self.lookups = Lookups(self.db)
        self.models = Models(self.db)
        self.background = StoredSample(self.db)
        self.jobs = JobRecords(self.db)

    def partition(self, number: int) -> StoredLedgers:
        """The reviews of one inbox partition, for the ledger stage to change."""
        return StoredLedgers(self.db, number)

    def documents[D: Documented](self, kind: type[D], prefix: str = "") -> dict[str, D]:
        """Those whose keys start with `prefix`, oldest first."""
        query = "SELECT key, body FROM documents WHERE kind = ? AND key >= ? AND key < ? ORDER BY rowid"
        rows = self.db.execute(query, (kind.KIND, prefix, f"{prefix}\U0010ffff"))
        return {key: decode(kind, body) for key, body in rows}

    def all_documents(self) -> Iterator[Document]:
        for kind, key, body in self.db.execute("SELECT kind, key, body FROM documents ORDER BY rowid"):
            yield Document(kind=kind, key=key, body=body)

    def alerts(self) -> list[Alert]:
        """Oldest first. The topic keeps those of a deleted review, which are left out."""
        reviews = {review.id: review for review in self.ledgers.reviews(deleted_too=True)}
        alerts = (decode(Alert, body) for (body,) in self.db.execute("SELECT body FROM alerts ORDER BY rowid"))
        return [alert for alert in alerts if not _was_deleted(reviews.get(alert.review_id or ""), alert)]

    def dead_letters(self) -> Iterator[DeadLetter]:
        """Those that have not been retried or dismissed."""
        for (body,) in self.db.execute("SELECT body FROM dead_letters WHERE NOT closed ORDER BY rowid"):
            yield decode(DeadLetter, body)

    def count_dead_letters(self) -> int:
        return int(self.db.value("SELECT count(*) FROM dead_letters WHERE NOT closed"))

    def fold(self, records: Sequence[Record]) -> None:
        """Take in records of one partition of a folded topic. Folding a record again changes nothing."""
        with self.db.transaction():
            if records[0].topic is Topic.BACKGROUND:
                self.background.fold((int(record.key), record.value) for record in records)
            elif records[0].topic is Topic.ENTRIES:
                for record in records:
                    self._fold_entry(record)
            elif records[0].topic is Topic.JOB_RECORDS:
                self.jobs.fold(records)
            elif records[0].topic in JOB_OUTPUTS:
                self.jobs.fold_outputs(records)
            else:
                for record in records:
                    # A deletion has no value, and a stranger's record on a public topic must not stop every reader.
                    with suppress(InvalidEventError):
                        self._fold_output(record)
            self.db.advance(records[-1].source, records[-1].offset)

    def entered_to(self, partition: int) -> int:
        """The last inbox offset whose entry is in the store."""
        return self.db.position(f"entered {partition}")

    def mark_entered(self, partition: int, offset: int) -> None:
        self.db.advance(f"entered {partition}", offset)

    def _fold_entry(self, record: Record) -> None:
        offset, digest, chunk, chunks = record.key.decode().split("/")
        if int(offset) <= self.entered_to(record.partition):
            return
        entry = self.db.assemble(f"entry {record.partition}/{offset}/{digest}", int(chunk), int(chunks), record.value)
        if entry is not None:
            ledgers = self.partition(record.partition)
            for change in untag(entry):
                ledgers.apply(change)
            self.mark_entered(record.partition, int(offset))

    def _fold_output(self, record: Record) -> None:
        if record.topic is Topic.MODELS:
            is_of_job = record.key.startswith(JOB_MARK.encode())
            self.models.fold(decode(JobUpdate, record.value) if is_of_job else decode(ModelUpdate, record.value))
        elif record.topic is Topic.ALERTS:
            alert = decode(Alert, record.value)
            self.db.execute("INSERT OR IGNORE INTO alerts VALUES (?, ?)", (alert.id, record.value))
            if alert.closed:  # it keeps its first words and time
                closed = "CAST(json_insert(CAST(body AS TEXT), '$.closed', ?) AS BLOB)"
                self.db.execute(f"UPDATE alerts SET body = {closed} WHERE id = ?", (alert.closed.isoformat(), alert.id))
        else:
            letter = decode(DeadLetter, record.value)
            self.db.execute(
                "INSERT INTO dead_letters VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET closed = closed | excluded.closed",
                (letter.id, letter.closed, record.value),
            )


def _was_deleted(review: ReviewState | None, alert: Alert) -> bool:
    return review is not None and review.emptied is not None and alert.time <= review.emptied


def entry_messages(cause: Record, changes: Sequence[Change]) -> Iterator[Message]:
    """An entry as `fold` reads it: named by its inbox position, and in chunks if it outgrows a record."""
    entry = b"\n".join(map(tag, changes))
    starts = range(0, len(entry) or 1, MAX_RECORD_BYTES)
    digest = blake2b(entry, digest_size=6).hexdigest() if len(starts) > 1 else ""
    for chunk, start in enumerate(starts):
        key = f"{cause.offset}/{digest}/{chunk}/{len(starts)}".encode()
        yield Message(Topic.ENTRIES, entry[start : start + MAX_RECORD_BYTES], key, cause.partition)
