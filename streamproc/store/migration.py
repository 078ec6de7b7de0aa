"""Brings a store's file to this release's format, in one transaction, so that one that is cut short leaves no trace."""

from importlib.resources import files
from pathlib import Path

import orjson
from filelock import FileLock

from streamproc.errors import UserError
from streamproc.events.entries import Noted
from streamproc.events.paper import Notice
from streamproc.events.tagged import event_of
from streamproc.events.wire import STORAGE_VERSION, decode
from streamproc.store.database import Database
from streamproc.store.ledger_state import StoredLedgers
from streamproc.store.texts import StoredTexts

SCRIPTS = ("schema.sql", "format_2.sql")
"""The script that leads to each format version, from 1. A released script never changes."""


def migrate(database: Database, path: Path) -> None:
    if database.value("PRAGMA user_version") == STORAGE_VERSION:
        return
    with FileLock(path.with_suffix(".migration")):
        version = database.value("PRAGMA user_version")
        if version > STORAGE_VERSION:
            raise UserError(
                f"{path.parent} was written by a newer streamproc (format {version}; this one reads up to "
                f"{STORAGE_VERSION}). Upgrade streamproc, or choose another --home."
            )
        if version < STORAGE_VERSION:
            database.execute("PRAGMA journal_mode = WAL")
            scripts = (
                files("streamproc.store").joinpath(name).read_text(encoding="utf-8") for name in SCRIPTS[version:]
            )
            with database.transaction_after("".join(scripts)):
                _enter_format_1_again(database)
                database.execute(f"PRAGMA user_version = {STORAGE_VERSION}")


def _enter_format_1_again(database: Database) -> None:
    """The rows hold events, which are read as any others of their format are."""
    ledgers = StoredLedgers(database, partition=0)
    StoredTexts(database).index_again()
    for partition, body in database.execute("SELECT part, body FROM reviews_1").fetchall():
        StoredLedgers(database, partition).apply(event_of("ReviewState", orjson.loads(body)))
    for partition, body in database.execute("SELECT DISTINCT part, body FROM notices_1").fetchall():
        StoredLedgers(database, partition).apply(Noted(notice=decode(Notice, body)))
    for (body,) in database.execute("SELECT body FROM listings_1 ORDER BY id"):
        ledgers.apply(event_of("Listing", orjson.loads(body)))
    for table in ("reviews_1", "notices_1", "listings_1"):
        database.execute(f"DROP TABLE {table}")
