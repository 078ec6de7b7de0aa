"""The papers' texts and their handles. Each is kept once, however many reviews have it."""

from collections.abc import Mapping, Sequence
from itertools import count

from streamproc.events.entries import Text
from streamproc.events.inbox import EncodedCandidate
from streamproc.events.paper import Paper
from streamproc.events.wire import decode
from streamproc.identity.fingerprint import Fingerprint
from streamproc.store.database import Database, as_json

_USERS = ("listings", "copies", "near_misses")


def texts_used(scope: str = "1") -> str:
    """A condition on `texts`: that some review has the text. `scope` is a condition on the column `review`."""
    by_id = " UNION ".join(f"SELECT text FROM {table} WHERE {scope}" for table in _USERS)
    by_digest = (
        f"SELECT atom FROM withdrawn, json_tree(CAST(body AS TEXT)) AS field WHERE {scope} AND field.key = 'text'"
    )
    return f"(id IN ({by_id}) OR digest IN ({by_digest}))"


class StoredTexts:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._ids: dict[str, int] = {}  # of those just put; this is made anew for each entry

    def paper(self, digest: str) -> Paper:
        return decode(Paper, self._db.value("SELECT body FROM texts WHERE digest = ?", digest))

    def id_of(self, digest: str) -> int | None:
        return self._ids.get(digest) or self._db.value("SELECT id FROM texts WHERE digest = ?", digest)

    def put(self, texts: Sequence[Text | EncodedCandidate]) -> None:
        query = "SELECT digest, texts.id FROM json_each(?) CROSS JOIN texts ON digest = value"
        known = dict(self._db.execute(query, (as_json([text.digest for text in texts]),)))
        self._ids |= known
        if unknown := {text.digest: text for text in texts if text.digest not in known}:
            first = self._db.value("SELECT coalesce(max(id), 0) + 1 FROM texts")
            new = dict(enumerate(unknown.values(), first))
            self._ids.update(zip(unknown, count(first)))
            rows = [(number, text.digest, text.body) for number, text in new.items()]
            self._db.executemany("INSERT INTO texts VALUES (?, ?, ?)", rows)
            self._index({str(number): text.handles or _handles_of(text.body) for number, text in new.items()})

    def index_again(self) -> None:
        for number, body in self._db.execute("SELECT id, body FROM texts"):
            self._index({str(number): _handles_of(body)})

    def drop_unused(self) -> None:
        self._db.execute(f"DELETE FROM main.texts WHERE NOT {texts_used()}")
        self._db.execute("DELETE FROM main.handles WHERE text NOT IN (SELECT id FROM main.texts)")
        self._ids.clear()

    def _index(self, handles_by_id: Mapping[str, Sequence[int]]) -> None:
        rows = "SELECT handle.value, text.key FROM json_each(?) AS text CROSS JOIN json_each(text.value) AS handle"
        self._db.execute(f"INSERT OR IGNORE INTO handles {rows}", (as_json(handles_by_id),))


def _handles_of(body: str) -> tuple[int, ...]:
    return Fingerprint(decode(Paper, body)).handles
