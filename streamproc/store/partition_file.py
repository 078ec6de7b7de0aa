"""One partition's ledgers as a SQLite file of bare rows, which loads many times faster than their entries fold."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from streamproc.events.entries import RESTORED_TOTALS
from streamproc.store.database import Database, as_json
from streamproc.store.ledger_state import REVIEW_TABLES
from streamproc.store.store import Store
from streamproc.store.texts import StoredTexts, texts_used

_OF_ITS_REVIEWS = "review IN (SELECT value FROM json_each(:reviews))"
ROWS = {
    **dict.fromkeys(REVIEW_TABLES, _OF_ITS_REVIEWS),
    **dict.fromkeys(("reviews", "notices", "outcomes", "arrivals"), "part = :partition"),
    "documents": ":has_documents",
    "chunks": "whole GLOB 'entry ' || :partition || '/*'",
    "positions": "name IN (SELECT value FROM json_each(:positions))",
}
"""Which rows of each table are a partition's. `texts` and `handles` are shared, and go with the rows that use them."""

_LOADING_CACHE_KB = 150_000


class PartitionFile:
    """`owns` says whether a review, or a partition of `papers` that is being counted, belongs to the partition."""

    def __init__(self, store: Store, partition: int, owns: Callable[[str], bool], *, has_documents: bool) -> None:
        self._store, self._db = store, store.db
        self._partition = partition
        self._owns = owns
        self._has_documents = has_documents

    @contextmanager
    def written(self, path: Path) -> Iterator[None]:
        """Inside, the store reads as it did when its rows were copied. The file is whole afterwards."""
        with _attached(self._db, path), self._db.snapshot():
            execute, scope = self._db.execute, self._scope()
            # A restore sends a text ahead of the listing that uses it.
            is_restoring = any(review.importing and self._owns(review.id) for review in self._store.ledgers.reviews())
            execute("CREATE TABLE file.texts (id INTEGER PRIMARY KEY, digest, body)")
            wanted = f"SELECT id FROM main.texts WHERE {is_restoring:d} OR {texts_used(_OF_ITS_REVIEWS)}"
            self._number_texts(f"SELECT id, row_number() OVER (ORDER BY id) FROM ({wanted})", scope)
            execute("INSERT INTO file.texts SELECT new, digest, body FROM numbers CROSS JOIN main.texts ON id = old")
            execute(
                "CREATE TABLE file.handles AS SELECT handle, new AS text FROM main.handles JOIN numbers ON old = text"
            )
            for table, condition in ROWS.items():
                _, values = self._columns(table)
                rows = f"SELECT {values} FROM main.{table} WHERE {self._in_order(table, condition)}"
                execute(f"CREATE TABLE file.{table} AS {rows}", scope)
            yield

    def load(self, path: Path, is_still_needed: Callable[[], bool]) -> None:
        """Put its rows in place of those that the store has of this partition, all at once."""
        with _attached(self._db, path, _LOADING_CACHE_KB), self._db.transaction():
            if not is_still_needed():  # another thread or process was quicker
                return
            execute, last_text = self._db.execute, self._db.value("SELECT coalesce(max(id), 0) FROM main.texts")
            had_reviews = self._delete_rows()
            self._number_texts(
                f"SELECT old.id, coalesce(known.id, old.id + {last_text}) "
                "FROM file.texts AS old LEFT JOIN main.texts AS known USING (digest)"
            )
            is_new = f"JOIN numbers ON old = {{}} WHERE new > {last_text}"
            execute(f"INSERT INTO main.texts SELECT new, digest, body FROM file.texts CROSS {is_new.format('id')}")
            execute(f"INSERT INTO main.handles SELECT handle, new FROM file.handles CROSS {is_new.format('text')}")
            for table in ROWS:
                names, values = self._columns(table)
                verb = "INSERT" if table == "listings" else "REPLACE"  # which its triggers would do too, to its counts
                execute(f"{verb} INTO main.{table} ({names}) SELECT {values} FROM file.{table} ORDER BY rowid")
            if had_reviews and not any(review.importing for review in self._store.ledgers.reviews()):
                StoredTexts(self._db).drop_unused()  # a review may have been deleted

    def _delete_rows(self) -> bool:
        scope = self._scope()
        had_reviews = scope["reviews"] != "[]"
        for table, condition in ROWS.items():
            if had_reviews or table not in REVIEW_TABLES:
                self._db.execute(f"DELETE FROM main.{table} WHERE {condition}", scope)
        return had_reviews

    def _scope(self) -> dict[str, object]:
        execute, partition = self._db.execute, self._partition
        reviews = execute("SELECT id FROM main.reviews UNION SELECT review FROM main.parked")
        counted = execute("SELECT name FROM main.positions WHERE name GLOB 'counted */*'")
        positions = [name for (name,) in counted if self._owns(name.removeprefix("counted "))]
        positions += [f"counted {RESTORED_TOTALS}"] * self._has_documents
        return {
            "partition": partition,
            "has_documents": self._has_documents,
            "reviews": as_json([review for (review,) in reviews if self._owns(review)]),
            "positions": as_json([*positions, f"entries/{partition}", f"entered {partition}", entry_bytes(partition)]),
        }

    def _number_texts(self, pairs: str, scope: dict[str, object] | None = None) -> None:
        """Each store and file numbers its texts in its own way."""
        self._db.execute("CREATE TEMP TABLE numbers (old INTEGER PRIMARY KEY, new INTEGER)")
        self._db.execute(f"INSERT INTO numbers {pairs}", scope or {})

    def _columns(self, table: str) -> tuple[str, str]:
        """Their names, and their values as the other side needs them."""
        query = "SELECT name FROM pragma_table_info(?, 'main') WHERE NOT (name = 'id' AND type = 'INTEGER')"
        names = [name for (name,) in self._db.execute(query, (table,))]
        values = ("(SELECT new FROM numbers WHERE old = text) AS text" if name == "text" else name for name in names)
        return ", ".join(names), ", ".join(values)

    def _in_order(self, table: str, condition: str) -> str:
        """Where rows have numbers, those are their order of arrival. Only the numbers are sorted."""
        if "WITHOUT ROWID" in self._db.value("SELECT sql FROM main.sqlite_master WHERE name = ?", table):
            return condition
        return f"rowid IN (SELECT rowid FROM main.{table} WHERE {condition}) ORDER BY rowid"


def entry_bytes(partition: int) -> str:
    """The name of the position that says how many bytes of a partition's entries a store has taken in."""
    return f"entry bytes {partition}"


@contextmanager
def _attached(database: Database, path: Path, cache_kilobytes: int = 0) -> Iterator[None]:
    usual = database.value("PRAGMA main.cache_size")
    database.execute("ATTACH ? AS file", (str(path),))
    try:
        database.execute(f"PRAGMA file.page_size = {database.value('PRAGMA main.page_size')}")  # of a new file
        database.execute("PRAGMA file.journal_mode = OFF")
        database.execute("PRAGMA file.synchronous = OFF")
        database.execute(f"PRAGMA main.cache_size = {-cache_kilobytes or usual}")
        yield
    finally:
        database.execute(f"PRAGMA main.cache_size = {usual}")
        database.execute("DROP TABLE IF EXISTS temp.numbers")
        database.execute("DETACH file")
