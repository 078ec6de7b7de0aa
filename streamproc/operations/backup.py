"""Copies all that an installation knows into one file, and back into an empty one on either runner.

A backup is a zip file of JSON Lines. It holds events rather than a database, so it knows nothing of partitions.
"""

import os
import zipfile
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile

import orjson

from streamproc.errors import UserError
from streamproc.events.entries import Counted, RestoredText
from streamproc.events.inbox import Tally
from streamproc.events.outputs import DeadLetter
from streamproc.events.tagged import tag, untag
from streamproc.events.topics import KEPT, Message, Topic
from streamproc.events.wire import FORMAT_VERSION, Event, encode
from streamproc.runners.routing import messages
from streamproc.runners.runner import BATCH_BYTES, Observer, Outgoing, Runner
from streamproc.stages.intake import intake
from streamproc.stages.look_back import papers_in
from streamproc.stages.records import events_in, parse_paper
from streamproc.stages.score import outcome_of
from streamproc.store.store import Store

Users = dict[str, str]
"""Those who may sign in to the desk, each with the hash of a password."""

_MANIFEST, _ACCOUNTS = "manifest.json", "accounts.json"
_RECORDS, _LEDGERS, _UNPROCESSED, _PAPERS = "records.jsonl", "ledgers.jsonl", "unprocessed.jsonl", "papers.jsonl"


def back_up(runner: Runner, path: Path, users: Users) -> None:
    """Safe while workers run. `path` appears only when it is whole, and only its owner can read it."""
    if not path.parent.is_dir():
        raise UserError(f"{path.parent} is not a folder.")
    if path.exists() and not (zipfile.is_zipfile(path) and zipfile.Path(path, _LEDGERS).exists()):
        raise UserError(f"{path} exists and is not a backup, so it is left alone. Choose another name.")
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
        try:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr(_ACCOUNTS, orjson.dumps(users))
                _write_parts(runner, archive)
            file.flush()
            os.fsync(file.fileno())
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)


def restore(runner: Runner, path: Path) -> Users:
    """Return the backup's users, who belong in the home folder and on no topic."""
    runner.catch_up()
    if runner.store.ledgers.reviews() or runner.store.ledgers.outcomes() or any(runner.lag().values()):
        raise UserError("A backup is restored only where there is nothing yet. Choose a new --home or --prefix.")
    try:
        with zipfile.ZipFile(path) as archive:
            if (version := orjson.loads(archive.read(_MANIFEST))["format_version"]) > FORMAT_VERSION:
                raise UserError(f"{path} was written by a newer streamproc (format {version}). Upgrade streamproc.")
            if archive.testzip():  # before anything is published
                raise zipfile.BadZipFile
            users: Users = orjson.loads(archive.read(_ACCOUNTS))
            _publish_parts(runner, archive)
            return users
    except (zipfile.BadZipFile, zlib.error, KeyError):
        raise UserError(f"{path} is not a streamproc backup, or it is damaged.") from None


def _write_parts(runner: Runner, archive: zipfile.ZipFile) -> None:
    def write(name: str, lines: Iterable[bytes]) -> None:
        with archive.open(name, "w", force_zip64=True) as part:
            for line in lines:
                part.write(line + b"\n")

    archive.writestr(_MANIFEST, orjson.dumps({"format_version": FORMAT_VERSION}))
    # From upstream to downstream: what moves on meanwhile is then copied twice, which is harmless, and never missed.
    counted_again: Counter[str] = Counter()
    letters: list[DeadLetter] = []
    write(_PAPERS, _retained_papers(runner, counted_again, letters))
    write(_UNPROCESSED, map(tag, _unprocessed(runner, letters)))
    runner.catch_up()
    with runner.store.db.snapshot():
        write(_LEDGERS, map(tag, _ledgers(runner.store, counted_again)))
        write(_RECORDS, map(_record_line, _other_records(runner, letters)))


def _publish_parts(runner: Runner, archive: zipfile.ZipFile) -> None:
    # Models first and papers last, so that nothing is retrained, and no paper meets a ledger that is still arriving.
    for name in (_RECORDS, _LEDGERS, _UNPROCESSED, _PAPERS):
        with archive.open(name) as part:
            while lines := part.readlines(BATCH_BYTES):
                if name == _RECORDS:
                    runner.publish(map(_record_message, lines))
                elif name == _PAPERS:
                    runner.publish(Message(Topic.PAPERS, line.rstrip()) for line in lines)
                else:
                    runner.publish(untag(b"".join(lines)))
                runner.observer.progressed("Restoring", part.tell(), archive.getinfo(name).file_size)


def _retained_papers(runner: Runner, outcomes: Counter[str], letters: list[DeadLetter]) -> Iterator[bytes]:
    for records in runner.unprocessed(Topic.PAPERS):
        found = (found for record in records for found in events_in(record, parse_paper))
        letters += (letter for letter in found if isinstance(letter, DeadLetter))
    for records in runner.replay(Topic.PAPERS, "Copying the papers"):
        for paper in papers_in(records):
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


def _ledgers(store: Store, counted_again: Counter[str]) -> Iterator[Event]:
    yield from store.ledgers.notices()
    for review in store.ledgers.reviews():
        yield review.model_copy(update={"importing": True})  # no model is built from half a ledger
        for listing in store.ledgers.listings(review.id):
            for text in dict.fromkeys((listing.text, *listing.copies)):
                yield RestoredText(review_id=review.id, digest=text, paper=store.ledgers.paper(text))
            yield listing
        yield review
    yield from store.ledgers.parked()
    yield from store.ledgers.filed()
    # The retained papers will be scored, and so counted, again.
    yield Counted(outcomes=Counter(store.ledgers.outcomes()) - counted_again, offsets={})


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


def _record_message(line: bytes) -> Message:
    topic, key, value = orjson.loads(line)
    return Message(Topic(topic), b64decode(value), b64decode(key))
