"""Copies all that an installation knows into one file, from which either runner can be restored.

A backup is a zip file of JSON Lines. It holds events rather than a database, so it knows nothing of partitions.
"""

import os
import zipfile
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import mkstemp

import orjson

from streamproc.errors import UserError
from streamproc.events.inbox import Tally
from streamproc.events.outputs import DeadLetter
from streamproc.events.tagged import tag, untag
from streamproc.events.topics import KEPT, Message, Topic
from streamproc.events.wire import STORAGE_VERSION, Event, encode
from streamproc.operations.restore import ACCOUNTS, LEDGERS, MANIFEST, PAPERS, RECORDS, UNPROCESSED, Users
from streamproc.runners.routing import messages
from streamproc.runners.runner import Observer, Outgoing, Runner
from streamproc.stages.intake import intake
from streamproc.stages.records import events_in, outcome_of, papers_in, parse_paper
from streamproc.store.snapshot import ledger_events


def back_up(runner: Runner, path: Path, users: Users) -> None:
    """Safe while workers run. `path` appears only when it is whole, and only its owner can read it."""
    if not path.parent.is_dir():
        raise UserError(f"{path.parent} is not a folder.")
    if path.exists() and not _is_a_backup(path):
        raise UserError(f"{path} exists and is not a backup, so it is left alone. Choose another name.")
    # Windows neither renames nor deletes an open file, so it is closed first.
    descriptor, name = mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr(ACCOUNTS, orjson.dumps(users))
                _write_parts(runner, archive)
            file.flush()
            os.fsync(file.fileno())
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def _is_a_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return LEDGERS in archive.namelist()
    except zipfile.BadZipFile, OSError:
        return False


def _write_parts(runner: Runner, archive: zipfile.ZipFile) -> None:
    def write(name: str, lines: Iterable[bytes]) -> None:
        with archive.open(name, "w", force_zip64=True) as part:
            for line in lines:
                part.write(line + b"\n")

    archive.writestr(MANIFEST, orjson.dumps({"format_version": STORAGE_VERSION}))
    # From upstream to downstream: what moves on meanwhile is then copied twice, which is harmless, and never missed.
    counted_again: Counter[str] = Counter()
    letters: list[DeadLetter] = []
    write(PAPERS, _retained_papers(runner, counted_again, letters))
    write(UNPROCESSED, map(tag, _unprocessed(runner, letters)))
    runner.catch_up()
    with runner.store.db.snapshot():
        write(LEDGERS, map(tag, ledger_events(runner.store, counted_again)))
        write(RECORDS, map(_record_line, _other_records(runner, letters)))


def _retained_papers(runner: Runner, outcomes: Counter[str], letters: list[DeadLetter]) -> Iterator[bytes]:
    for records in runner.unprocessed(Topic.PAPERS):
        found = (found for record in records for found in events_in(record, parse_paper))
        letters += (letter for letter in found if isinstance(letter, DeadLetter))
    runner.catch_up()
    deleted = {review.id for review in runner.store.ledgers.reviews(deleted_too=True) if review.deleted}
    for records in runner.replay(Topic.PAPERS, "Copying the papers"):
        for paper in papers_in(records):
            if paper.search_of not in deleted:
                outcomes[f"papers_{outcome_of(paper)}"] += 1
                yield encode(paper)


def _unprocessed(runner: Runner, letters: list[DeadLetter]) -> Iterator[Event]:
    for topic in (Topic.REVIEWS, Topic.DECISIONS):
        for records in runner.unprocessed(topic):
            for event in intake(records):
                if isinstance(event, DeadLetter):
                    letters.append(event)
                else:
                    yield event
    for records in runner.unprocessed(Topic.INBOX):
        yield from (item for record in records for item in untag(record.value) if not isinstance(item, Tally))


def _other_records(runner: Runner, letters: list[DeadLetter]) -> Iterator[Message]:
    store = runner.store
    events: Iterable[Outgoing] = chain(
        (update for _, release in store.models.swaps(0) for update in release.updates()),
        store.background.sampled(),
        store.alerts(),
        store.dead_letters(),
        letters,
    )
    yield from messages(events, 1, Observer())
    for topic in KEPT:
        yield from (Message(topic, one.value, one.key) for records in runner.replay(topic) for one in records)


def _record_line(message: Message) -> bytes:
    return orjson.dumps([message.topic, *(b64encode(part or b"").decode() for part in (message.key, message.value))])
