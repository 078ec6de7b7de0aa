"""Keeps history bounded: when a worker takes a snapshot of its ledgers, and when it deletes what that covers."""

import logging
import time
from collections.abc import Collection, Mapping
from contextlib import suppress

from streamproc.events.topics import Topic
from streamproc.runners.kafka.client import KafkaRunner
from streamproc.runners.kafka.cluster import TrimmedError
from streamproc.runners.kafka.snapshots import Snapshot
from streamproc.runners.routing import DOCUMENTS_PARTITION

log = logging.getLogger(__name__)

_QUIET_SECONDS = 3
_REST_SECONDS, _OVERDUE_SECONDS = 30, 600
_PATIENCE_WHILE_BUSY = 8
_GRACE_SECONDS = 10  # so that a reader which is a moment behind need not load the snapshot


class HistoryKeeper:
    """For one thread."""

    def __init__(self, runner: KafkaRunner) -> None:
        self._runner = runner
        self._snapshots = runner.snapshots
        self._least = runner.settings.snapshot_megabytes * 1e6
        self._started = time.time()
        self._grew: dict[int, tuple[int, float, float]] = {}
        """For each partition: its bytes of entries, since when it has had those, and its last deletion."""
        self._dealt_with: set[str] = set()

    def run(self, owned: Collection[int]) -> None:
        standing = self._snapshots.standing()
        for partition in sorted(owned):
            last = standing.get(partition)
            elsewhere = self._deletion_of_documents(standing) if partition == DOCUMENTS_PARTITION else 0
            if self._is_due(partition, last, elsewhere):
                self._runner.fold([(Topic.ENTRIES, partition)])
                self._snapshots.take(partition, elsewhere)
                log.info("Took a snapshot of partition %d", partition)
        for partition, snapshot in list(standing.items()):
            if snapshot.id in self._dealt_with or abs(time.time() - snapshot.time) < _GRACE_SECONDS:
                continue
            place = Topic.ENTRIES, partition
            if partition in owned:
                if self._is_untrimmed(snapshot):
                    with suppress(TrimmedError):  # another worker has trimmed further
                        self._snapshots.trim(snapshot)
                self._dealt_with.add(snapshot.id)
            elif 0 <= self._runner.folded_to(place) < snapshot.folded_to and self._misses_a_deletion(snapshot):
                self._runner.fold([place])  # what is left of an earlier share must not keep a deleted review

    def _is_due(self, partition: int, last: Snapshot | None, deletion_elsewhere: float) -> bool:
        now, taken_in = time.time(), self._snapshots.entry_bytes(partition)
        if self._grew.get(partition, (-1,))[0] != taken_in:
            self._grew[partition] = taken_in, now, self._snapshots.last_deletion(partition)
        _, grew, last_deletion = self._grew[partition]
        if max(last_deletion, deletion_elsewhere) > (last.last_deletion if last else 0):
            return True
        since, size = taken_in - (last.entry_bytes if last else 0), last.size if last else 0
        # A snapshot rewrites the whole partition. While entries pour in, the next waits until they outweigh the last.
        if since > max(_PATIENCE_WHILE_BUSY * self._least, size):
            return True
        is_idle = now - grew > _QUIET_SECONDS and (last is None or now - last.time > _REST_SECONDS)
        return since > self._least and (is_idle or now - (last.time if last else self._started) > _OVERDUE_SECONDS)

    def _deletion_of_documents(self, standing: Mapping[int, Snapshot]) -> float:
        """Every review keeps its feeds and frozen reports in one partition. When were the last of those removed?"""
        covered = standing[DOCUMENTS_PARTITION].last_deletion if DOCUMENTS_PARTITION in standing else 0
        newest = max((one.last_deletion for one in standing.values()), default=0)
        is_recent = covered < newest > time.time() - _REST_SECONDS
        return covered if is_recent and self._runner.backlog([(Topic.INBOX, DOCUMENTS_PARTITION)]) else newest

    def _is_untrimmed(self, snapshot: Snapshot) -> bool:
        firsts = snapshot.firsts()
        return any(first < firsts[place] for place, first in self._runner.cluster.beginnings(firsts).items())

    def _misses_a_deletion(self, snapshot: Snapshot) -> bool:
        return snapshot.last_deletion > 0 and snapshot.last_deletion > self._snapshots.last_deletion(snapshot.partition)
