"""A worker on Kafka: Faust's agents hand batches to one thread, while another retrains and looks back."""

import asyncio
import logging
import os
import time
from collections import Counter
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from faust import App
from filelock import BaseFileLock, FileLock, Timeout

from streamproc.errors import UserError
from streamproc.events.topics import Record, Topic
from streamproc.runners.kafka.agents import build_app
from streamproc.runners.kafka.client import KafkaRunner, cache_folder
from streamproc.runners.kafka.cluster import Cluster, Place
from streamproc.runners.kafka.steps import Steps
from streamproc.runners.looking_back import LookBack
from streamproc.runners.retraining import Retrainer
from streamproc.runners.routing import DOCUMENTS_PARTITION, partition_of
from streamproc.runners.runner import INPUTS, system_clock
from streamproc.runners.worker import Backlog, Chore, Worker, die, fatal
from streamproc.settings import Settings
from streamproc.stages import background

log = logging.getLogger(__name__)

_UPKEEP_SECONDS = 0.5
_IDLE_SHARE = 0.02  # of a core
_BACKGROUND_QUIET_SECONDS = 2
_BACKGROUND_WAIT_SECONDS = 60
_DRAIN_SECONDS = 25  # supervisors commonly kill after 30


@dataclass(frozen=True)
class _Share:
    """This worker's part of the work, from one rebalance to the next."""

    joined: bool = False
    places: frozenset[Place] = frozenset()
    ledgers: set[int] = field(default_factory=set)
    """Its inbox partitions whose entries are in the cache."""

    def unfolded(self) -> list[Place]:
        inbox = {partition for topic, partition in self.places if topic is Topic.INBOX}
        return [(Topic.ENTRIES, partition) for partition in inbox - self.ledgers]


class KafkaWorker(Worker[KafkaRunner]):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._cluster = Cluster(settings)
        self._folder = cache_folder(settings, self._cluster)
        self._cache, self._cache_lock = _claim_cache(self._folder)
        self._share = _Share()
        self._warming_up = True
        self._retrainer, self._look_back = Retrainer(self.open_runner()), LookBack(self.open_runner())
        self._background = _GrowthWatch()

    def run(self, host: str, port: int | None, chores: Sequence[Chore]) -> None:
        super().run(host, port, chores)
        os._exit(0)  # Python would wait for Faust's threads, and after a drain that was cut short they never end

    def open_runner(self) -> KafkaRunner:
        return KafkaRunner(self.settings, self.metrics, system_clock, self._cluster, self._cache)

    def is_ready(self) -> bool:
        return self._share.joined and not self._share.unfolded()

    def owns(self, review_id: str) -> bool:
        return partition_of(review_id, self._cluster.partitions[Topic.INBOX]) in self._share.ledgers

    def leads(self) -> bool:
        return DOCUMENTS_PARTITION in self._share.ledgers

    def work(self) -> None:
        steps = Steps(self.open_runner())
        steps.warm_up()
        self._warming_up = False
        self.repeat(self._take_over, _UPKEEP_SECONDS)
        self.repeat(self._keep_up, _UPKEEP_SECONDS)
        asyncio.new_event_loop().run_until_complete(self._consume(steps))

    def backlog(self, runner: KafkaRunner) -> Backlog:
        share, lag = self._share, Counter[Topic]()
        marks: dict[str, Hashable] = {} if share.joined or self._warming_up else {"joining the group": None}
        for (topic, partition), span in runner.backlog(share.places).items():
            lag[topic] += len(span)
            # Rebuilding a cache holds up every agent, and is progress too.
            marks[f"{topic}/{partition}"] = span.start, sum(map(runner.folded_to, share.unfolded()))
        return Backlog(lag, marks)

    async def _consume(self, steps: Steps) -> None:
        loop, thread = asyncio.get_running_loop(), ThreadPoolExecutor(1, "stages")

        def process(records: Sequence[Record]) -> None:
            with fatal():
                steps.process(records)

        app = build_app(
            self.settings, self._cluster.group, self._folder, lambda batch: loop.run_in_executor(thread, process, batch)
        )
        app.on_partitions_revoked.connect(self._on_revoked)
        app.on_partitions_assigned.connect(self._on_assigned)
        starting = asyncio.ensure_future(app.start())
        while not self.stopping.is_set():
            await asyncio.sleep(0.1)
            if app.crashed or app.should_stop:
                die(f"Faust stopped: {app.crash_reason!r}")
            if starting.done():
                starting.result()
        _, unfinished = await asyncio.wait([asyncio.ensure_future(self._drain(app))], timeout=_DRAIN_SECONDS)
        if unfinished:
            log.warning("The drain was cut short. What was not committed will be done again.")

    async def _drain(self, app: App) -> None:
        """Finish the batch in hand, commit, and leave the group, so that the others take over at once."""
        while app.rebalancing or not self._share.joined:  # Faust cannot stop in the middle of a rebalance
            await asyncio.sleep(0.1)
        await app.stop()

    async def _on_revoked(self, *_: Any, **__: Any) -> None:
        self._share = _Share()

    async def _on_assigned(self, _app: Any, /, *arguments: Any, **_: Any) -> None:
        topics = {self.settings.prefix + topic: topic for topic in INPUTS}
        places = frozenset((topics[found.topic], found.partition) for found in arguments[0])
        self._share = _Share(joined=True, places=places)
        log.info("Assigned %s", " ".join(f"{topic}/{partition}" for topic, partition in sorted(places)))

    def _take_over(self, runner: KafkaRunner) -> None:
        share = self._share
        if places := share.unfolded():
            runner.fold(places)
            total = self._cluster.partitions[Topic.INBOX]
            if any(partition_of(review, total) != part for review, part in runner.store.ledgers.partitions()):
                raise UserError("Partitions were added to inbox and entries. Restore a backup under a new prefix.")
            share.ledgers.update(partition for _, partition in places)

    def _keep_up(self, runner: KafkaRunner) -> None:
        runner.catch_up([Topic.MODELS, Topic.BACKGROUND])
        if self._background.is_filling(runner.store.background.extent().size, time.monotonic()):
            return
        started = time.thread_time()
        owned = [review.id for review in runner.store.ledgers.reviews() if self.owns(review.id)]
        if not self._retrainer.run(owned) | self._look_back.run(owned):
            self.stopping.wait((time.thread_time() - started) / _IDLE_SHARE)


class _GrowthWatch:
    """While a young stream pours in, a model built now would be outgrown in a moment. So it waits, but not for long."""

    def __init__(self) -> None:
        self._size = 0
        self._grew = self._rested = time.monotonic()

    def is_filling(self, size: int, now: float) -> bool:
        if size != self._size:
            self._size, self._grew = size, now
        growing = 0 < size < background.SIZE and now - self._grew < _BACKGROUND_QUIET_SECONDS
        if growing and now - self._rested < _BACKGROUND_WAIT_SECONDS:
            return True
        self._rested = now
        return False


def _claim_cache(folder: Path) -> tuple[str, BaseFileLock]:
    """Workers that share a home each take a cache of their own, and a restarted one finds it warm."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    numbers = count(1)
    while True:
        name = f"worker-{next(numbers)}"
        lock = FileLock(folder / f"{name}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        return name, lock
