"""Fills an empty installation from a backup. A restore that was cut off says so, and goes on when it is repeated."""

import zipfile
import zlib
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from streamproc.errors import UserError
from streamproc.events.entries import RESTORED_TOTALS, Counted
from streamproc.events.tagged import tag, untag
from streamproc.events.topics import Message, Topic
from streamproc.events.wire import STORAGE_VERSION, Event, decode, digest, encode
from streamproc.operations.older_backups import upgraded_ledgers
from streamproc.runners.runner import BATCH_BYTES, Outgoing, Runner

Users = dict[str, Any]
"""Those who may sign in to the desk, each with their account."""

MANIFEST, ACCOUNTS = "manifest.json", "accounts.json"
RECORDS, LEDGERS, UNPROCESSED, PAPERS = "records.jsonl", "ledgers.jsonl", "unprocessed.jsonl", "papers.jsonl"

# Models first and papers last, so that nothing is retrained, and no paper meets a ledger that is still arriving.
_PARTS = (RECORDS, LEDGERS, UNPROCESSED, PAPERS)
_KEY = b"restore"
_MOST_GROWTH = 300  # `backup` compresses so lightly that even a run of one byte shrinks only 230 times
_LONGEST_LINE = 32_000_000


class RestoreProgress(Event):
    """The latest on the topic `installation` says how far a restore has come."""

    file: str
    checksum: str
    batches: int = 0
    finished: bool = False

    @property
    def remedy(self) -> str:
        return f"The restore of {self.file} has not ended, so data is missing. If it was cut off, repeat it."


def unfinished_restore(runner: Runner) -> RestoreProgress | None:
    notes = [record.value for records in runner.replay(Topic.INSTALLATION) for record in records if record.key == _KEY]
    progress = decode(RestoreProgress, notes[-1]) if notes else None
    return progress if progress and not progress.finished else None


def checked_users(path: Path) -> Users:
    """Check the whole file, and return its users, who belong in the home folder and on no topic."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_sizes(archive, path)
            if (version := _version(archive)) > STORAGE_VERSION:
                raise UserError(f"{path} was written by a newer streamproc (format {version}). Upgrade streamproc.")
            for _ in _batches(_parts(archive)):  # reading a part to its end tests its checksum
                pass
            return dict(orjson.loads(archive.read(ACCOUNTS)))
    except zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError:
        raise UserError(f"{path} is not a streamproc backup, or it is damaged.") from None


def begin(runner: Runner, path: Path) -> RestoreProgress:
    """Where a restore of this file starts, or goes on."""
    with zipfile.ZipFile(path) as archive:
        checksum = digest(*(f"{part.CRC} {part.file_size}" for part in archive.infolist()))
    if progress := unfinished_restore(runner):
        if progress.checksum != checksum:
            raise UserError(f"{progress.remedy} For another backup, choose a new --home or --prefix.")
        return progress
    runner.catch_up()
    if runner.store.ledgers.reviews() or runner.store.ledgers.outcomes() or any(runner.lag().values()):
        raise UserError("A backup is restored only where there is nothing yet. Choose a new --home or --prefix.")
    progress = RestoreProgress(file=path.name.encode(errors="replace").decode(), checksum=checksum)
    runner.publish([_note(progress)])
    return progress


def restore(runner: Runner, path: Path, start: RestoreProgress) -> None:
    with zipfile.ZipFile(path) as archive:
        total, done = sum(archive.getinfo(name).file_size for name in _PARTS), 0
        for number, (name, lines) in enumerate(_batches(_upgraded_parts(runner, archive))):
            done += sum(map(len, lines))
            if number < start.batches:
                continue
            events = _events(name, lines, path)
            note = _note(start.model_copy(update={"batches": number + 1}))
            if runner.settings.broker:
                runner.publish(_not_yet_sent(runner, events) if number == start.batches else events)
                runner.publish([note])
            else:
                runner.publish([*events, note])
            runner.observer.progressed("Restoring", min(done, total), total)
    runner.publish([_note(start.model_copy(update={"finished": True}))])


def _check_sizes(archive: zipfile.ZipFile, path: Path) -> None:
    """`zipfile` unpacks no more than the size that a part declares, if it is stored or deflated."""
    parts = [archive.getinfo(name) for name in (MANIFEST, ACCOUNTS, *_PARTS)]
    size = sum(part.file_size for part in parts)
    if size > max(_MOST_GROWTH * path.stat().st_size, _LONGEST_LINE):
        raise UserError(
            f"{path} would unpack to {size / 1e6:,.0f} MB, over {_MOST_GROWTH} times its size. No backup does that."
        )
    is_plain = all(part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts)
    if not is_plain or parts[0].file_size + parts[1].file_size > _LONGEST_LINE:
        raise zipfile.BadZipFile


def _version(archive: zipfile.ZipFile) -> int:
    return int(orjson.loads(archive.read(MANIFEST))["format_version"])


def _parts(archive: zipfile.ZipFile) -> dict[str, Iterator[bytes]]:
    return {name: _lines(archive, name) for name in _PARTS}


def _upgraded_parts(runner: Runner, archive: zipfile.ZipFile) -> dict[str, Iterator[bytes]]:
    if _version(archive) == STORAGE_VERSION:
        return _parts(archive)
    events = upgraded_ledgers(runner, _lines(archive, LEDGERS), _lines(archive, UNPROCESSED))
    return _parts(archive) | {LEDGERS: (tag(event) + b"\n" for event in events)}


def _lines(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as part:
        while line := part.readline(_LONGEST_LINE):
            if len(line) == _LONGEST_LINE:
                raise zipfile.BadZipFile
            yield line


def _batches(parts: dict[str, Iterator[bytes]]) -> Iterator[tuple[str, list[bytes]]]:
    for name, part in parts.items():
        lines, size = [], 0
        for line in part:
            lines.append(line)
            if (size := size + len(line)) >= BATCH_BYTES:
                yield name, lines
                lines, size = [], 0
        if lines:
            yield name, lines


def _events(name: str, lines: list[bytes], path: Path) -> list[Outgoing]:
    try:
        if name == RECORDS:
            records = map(orjson.loads, lines)
            return [Message(Topic(topic), b64decode(value), b64decode(key)) for topic, key, value in records]
        if name == PAPERS:
            return [Message(Topic.PAPERS, line.rstrip()) for line in lines]
        once = {"offsets": {RESTORED_TOTALS: 0}}
        return [one.model_copy(update=once) if isinstance(one, Counted) else one for one in untag(b"".join(lines))]
    except KeyError, TypeError, ValueError:
        raise UserError(f"{path} is damaged: its {name} holds a line that no backup has.") from None


def _not_yet_sent(runner: Runner, events: list[Outgoing]) -> list[Outgoing]:
    """Kafka may hold part of the batch that was cut off. A repeat is harmless, but a paper would be counted twice."""
    unsent = {event.value for event in events if isinstance(event, Message) and event.topic is Topic.PAPERS}
    sent: set[bytes | None] = set()
    for records in runner.replay(Topic.PAPERS) if unsent else ():
        sent |= unsent.intersection(line for record in records for line in record.value.splitlines())
    return [event for event in events if not (isinstance(event, Message) and event.value in sent)]


def _note(progress: RestoreProgress) -> Message:
    return Message(Topic.INSTALLATION, encode(progress), _KEY)
