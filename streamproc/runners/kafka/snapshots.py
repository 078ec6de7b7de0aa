"""Snapshots of the ledgers, one partition at a time, so that `entries` and `inbox` need not be kept for ever.

A snapshot's chunks go to `snapshots`. A `Snapshot` on `installation` then names them, and only after that is anything
deleted. So a worker may die at any step, or go on after losing its partition, and nothing is lost.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from uuid import uuid4

import cramjam

from streamproc.errors import UserError
from streamproc.events.topics import Message, Topic
from streamproc.events.wire import STORAGE_VERSION, Event, decode, encode
from streamproc.runners.kafka.cluster import Cluster, Place
from streamproc.runners.kafka.installation import records_under
from streamproc.runners.routing import DOCUMENTS_PARTITION, partition_of
from streamproc.runners.runner import Observer
from streamproc.store.partition_file import PartitionFile, entry_bytes
from streamproc.store.store import Store

_KEY = b"snapshot"
_CHUNK_BYTES = 850_000  # before compression, which may add a little
_CHUNKS_AT_ONCE = 16
_ABANDONED_SECONDS = 3600


class Snapshot(Event):
    id: str
    """The key of its chunks."""
    storage_version: int
    partition: int
    start: int
    stop: int
    """Its chunks lie between these offsets of `snapshots`."""
    size: int
    sha256: str
    time: float
    folded_to: int
    """The last offset of `entries` that it covers."""
    entered_to: int
    """The last offset of `inbox` that it covers."""
    entry_bytes: int
    last_deletion: float
    """When a review that had data in the partition was last deleted, or 0."""

    def firsts(self) -> dict[Place, int]:
        """The first offsets that are still needed."""
        firsts = {Topic.ENTRIES: self.folded_to + 1, Topic.INBOX: self.entered_to + 1, Topic.SNAPSHOTS: self.start}
        return {(topic, self.partition): first for topic, first in firsts.items()}


class Snapshots:
    """For one thread."""

    def __init__(self, cluster: Cluster, store: Store, folder: Path, observer: Observer) -> None:
        self._cluster, self._store, self._folder, self._observer = cluster, store, folder, observer
        self._standing: dict[int, Snapshot] = {}
        self._read_to = 0

    def standing(self) -> dict[int, Snapshot]:
        """By partition. One from a worker that had been overtaken is passed over: its chunks may have been deleted."""
        for record in records_under(self._cluster, _KEY, self._read_to):
            new, self._read_to = decode(Snapshot, record.value), record.offset + 1
            old = self._standing.get(new.partition)
            if old is None or (new.start > old.start and new.folded_to >= old.folded_to):
                self._standing[new.partition] = new
        return self._standing

    def take(self, partition: int, deletion_elsewhere: float = 0) -> None:
        database, place = self._store.db, (Topic.SNAPSHOTS, partition)
        snapshot_id, checksum = uuid4().hex, sha256()
        with self._scratch_file() as path:
            with self._file(partition).written(path):
                folded_to, entered_to = database.position(f"entries/{partition}"), self._store.entered_to(partition)
                taken_in, last_deletion = self.entry_bytes(partition), self.last_deletion(partition)
            start, size = self._cluster.ends([place])[place], path.stat().st_size
            with path.open("rb") as file:
                while chunks := list(islice(iter(partial(file.read, _CHUNK_BYTES), b""), _CHUNKS_AT_ONCE)):
                    checksum.update(b"".join(chunks))
                    packed = (bytes(cramjam.zstd.compress(chunk, level=1)) for chunk in chunks)
                    self._cluster.send(Message(Topic.SNAPSHOTS, one, snapshot_id.encode(), partition) for one in packed)
        stop = self._cluster.ends([place])[place]
        snapshot = Snapshot(
            id=snapshot_id,
            storage_version=STORAGE_VERSION,
            partition=partition,
            start=start,
            stop=stop,
            size=size,
            sha256=checksum.hexdigest(),
            time=time.time(),
            folded_to=folded_to,
            entered_to=entered_to,
            entry_bytes=taken_in,
            last_deletion=max(last_deletion, deletion_elsewhere),
        )
        self._cluster.send([Message(Topic.INSTALLATION, encode(snapshot), _KEY)])

    def trim(self, snapshot: Snapshot) -> None:
        """Delete what a standing snapshot has made needless, once it has been read back whole."""
        for _ in self._chunks(snapshot):
            pass
        self._cluster.trim(snapshot.firsts())

    def load(self, snapshot: Snapshot) -> None:
        if snapshot.storage_version != STORAGE_VERSION:
            raise UserError(f"A snapshot is in format {snapshot.storage_version}. Upgrade streamproc.")
        position = f"entries/{snapshot.partition}"
        with self._scratch_file() as path:
            with path.open("wb") as file:
                for chunk in self._chunks(snapshot):
                    file.write(chunk)
                    self._observer.progressed("Loading a snapshot", file.tell(), snapshot.size)
            self._file(snapshot.partition).load(path, lambda: self._store.db.position(position) < snapshot.folded_to)

    def entry_bytes(self, partition: int) -> int:
        return self._store.db.position(entry_bytes(partition)) + 1

    def count_entry_bytes(self, partition: int, size: int) -> None:
        self._store.db.advance(entry_bytes(partition), self.entry_bytes(partition) + size - 1)

    def last_deletion(self, partition: int) -> float:
        reviews = self._store.ledgers.reviews(deleted_too=True)
        times = (one.emptied.timestamp() for one in reviews if one.emptied and self._owns(partition, one.id))
        return max(times, default=0)

    def _chunks(self, snapshot: Snapshot) -> Iterator[bytes]:
        checksum, place = sha256(), (Topic.SNAPSHOTS, snapshot.partition)
        for records in self._cluster.read_all({place: range(snapshot.start, snapshot.stop)}):
            for record in records:
                if record.key == snapshot.id.encode():
                    checksum.update(chunk := bytes(cramjam.zstd.decompress(record.value)))
                    yield chunk
        if checksum.hexdigest() != snapshot.sha256:
            raise UserError(f"The snapshot on snapshots/{snapshot.partition} from offset {snapshot.start} is damaged.")

    def _file(self, partition: int) -> PartitionFile:
        owns = partial(self._owns, partition)
        return PartitionFile(self._store, partition, owns, has_documents=partition == DOCUMENTS_PARTITION)

    def _owns(self, partition: int, name: str) -> bool:
        return partition_of(name, self._cluster.partitions[Topic.INBOX]) == partition

    @contextmanager
    def _scratch_file(self) -> Iterator[Path]:
        for path in self._folder.glob("*.snapshot"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()
        path = self._folder / f"{uuid4().hex}.snapshot"
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)
