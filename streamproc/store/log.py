"""The embedded runner's topics: one table, in which a row's id is its offset."""

from collections.abc import Iterable
from math import inf

from streamproc.events.topics import Message, Record, Topic
from streamproc.store.database import Database


class Log:
    def __init__(self, database: Database) -> None:
        self._db = database

    def append(self, messages: Iterable[Message], timestamp: float) -> None:
        self._db.executemany(
            "INSERT INTO log (topic, time, key, value) VALUES (?, ?, ?, ?)",
            ((message.topic, timestamp, message.key or b"", message.value) for message in messages if message.value),
        )

    def read(self, topic: Topic, after: int, size: int, lines: float = inf) -> list[Record]:
        """The next records, until they hold `size` bytes or so many lines."""
        records = []
        rows = self._db.execute(
            "SELECT id, time, key, value FROM log WHERE topic = ? AND id > ? ORDER BY id", (topic, after)
        )
        for row in rows:
            records.append(record := Record(topic, 0, *row))
            size, lines = size - len(record.value), lines - record.value.count(b"\n")
            if size <= 0 or lines <= 0:
                break
        rows.close()
        return records

    def count(self, topic: Topic, after: int) -> int:
        return int(self._db.value("SELECT count(*) FROM log WHERE topic = ? AND id > ?", topic, after))

    def discard(self, topic: Topic, up_to: int, before: float = inf) -> None:
        self._db.execute("DELETE FROM log WHERE topic = ? AND id <= ? AND time < ?", (topic, up_to, before))
