"""A worker on Kafka: the agents of the stages that it was given, and the chores of the reviews that it owns."""

import asyncio
import logging
import os
import time
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from streamproc.errors import UserError
from streamproc.events.requests import JOBS
from streamproc.events.topics import Topic
from streamproc.runners.kafka.agents import AGENTS, StepThread, add_agent
from streamproc.runners.kafka.app import FaustApp
from streamproc.runners.kafka.client import KafkaRunner, cache_folder
from streamproc.runners.kafka.cluster import Place
from streamproc.runners.kafka.history import HistoryKeeper
from streamproc.runners.kafka.installation import connect
from streamproc.runners.kafka.layout import REQUESTS
from streamproc.runners.kafka.requests import Requester
from streamproc.runners.kafka.steps import Steps
from streamproc.runners.parked import alert_long_parked
from streamproc.runners.routing import DOCUMENTS_PARTITION, partition_of
from streamproc.runners.runner import system_clock
from streamproc.runners.upgrading import outdated, upgrade_reviews
from streamproc.runners.worker import Backlog, Chore, Worker, die
from streamproc.settings import Settings

log = logging.getLogger(__name__)

_FIRST_CONTACT_SECONDS = 30
_TAKE_OVER_SECONDS = 0.25
_HISTORY_SECONDS = 2
_EXPIRY_SECONDS = 5
_REMINDER_SECONDS = 30
_IDLE_SHARE = 0.02  # of a core
_DRAIN_SECONDS = 25  # supervisors commonly kill after 30


@dataclass(frozen=True, eq=False)
class _Share:
    """This worker's part of the work, from one rebalance to the next."""

    joined: bool = False
    places: frozenset[Place] = frozenset()
    ledgers: set[int] = field(default_factory=set)
    """Its inbox partitions whose entries are in the cache."""

    def of(self, topic: Topic) -> list[Place]:
        return [place for place in self.places if place[0] is topic]

    def unfolded(self) -> list[Place]:
        return [(Topic.ENTRIES, partition) for _, partition in self.of(Topic.INBOX) if partition not in self.ledgers]


class KafkaWorker(Worker[KafkaRunner]):
    def __init__(self, settings: Settings, stages: Collection[str] = ()) -> None:
        """It runs the agents of these stages, or else of all."""
        super().__init__(settings)
        if unknown := [name for name in stages if name not in AGENTS]:
            raise UserError(f"There is no stage {unknown[0]!r}. Choose among {', '.join(AGENTS)}.")
        self._cluster = connect(settings, min(_FIRST_CONTACT_SECONDS, settings.stall_seconds))
        self._folder = cache_folder(settings, self._cluster)
        self._cache, self._cache_lock = _claim_cache(self._folder)
        self._threads = {name: StepThread(name, Steps(self.open_runner(), self._trains)) for name in stages or AGENTS}
        self._share = _Share()
        self._warming_up = True
        self._requester = Requester(self.open_runner())
        self._reminded: tuple[_Share, Hashable] = self._share, None

    def run(self, host: str, port: int | None, chores: Sequence[Chore]) -> None:
        super().run(host, port, chores)
        os._exit(0)  # Python would wait for Faust's threads, and after a drain that was cut short they never end

    def open_runner(self) -> KafkaRunner:
        return KafkaRunner(self.settings, self.metrics, system_clock, self._cluster, self._cache)

    def is_ready(self) -> bool:
        is_answered = self._cluster.longest_wait() < self.settings.request_seconds
        return self._share.joined and not self._share.unfolded() and is_answered

    def owns(self, review_id: str) -> bool:
        return partition_of(review_id, self._cluster.partitions[Topic.INBOX]) in self._share.ledgers

    def leads(self) -> bool:
        return DOCUMENTS_PARTITION in self._share.ledgers

    def work(self) -> None:
        if "score" in self._threads:
            self._threads["score"].steps.warm_up()
        self._warming_up = False
        if "ledger" in self._threads:
            self.repeat(self._take_over, _TAKE_OVER_SECONDS)
            self.repeat(self._remind, seconds=1)
            self.repeat(lambda runner: alert_long_parked(runner, self.owns), _REMINDER_SECONDS)
        keeper = HistoryKeeper(self.open_runner())
        self.repeat(lambda _: keeper.run(set(self._share.ledgers)), _HISTORY_SECONDS)
        asyncio.new_event_loop().run_until_complete(self._consume())

    def backlog(self, runner: KafkaRunner) -> Backlog:
        share, lag = self._share, Counter[Topic]()
        marks: dict[str, Hashable] = {} if share.joined or self._warming_up else {"joining the group": None}
        at_work = {topic for name, thread in self._threads.items() if thread.is_busy for topic in AGENTS[name].topics}
        for (topic, partition), span in runner.backlog(share.places).items():
            lag[topic] += len(span)
            if not (topic in REQUESTS and topic in at_work):  # one training or look-back may take any time
                # Rebuilding a cache holds up every agent, and is progress too.
                name, beats = f"{topic}/{partition}", self.metrics.beats if share.unfolded() else None
                marks[name] = span.start, self.metrics.reached.get(name), beats
        return Backlog(lag, marks)

    async def _consume(self) -> None:
        app = FaustApp(self.settings, self._cluster, self._folder)
        for name, thread in self._threads.items():
            add_agent(app, name, thread)
        app.on_partitions_revoked.connect(self._on_revoked)
        app.on_partitions_assigned.connect(self._on_assigned)
        tasks = [asyncio.ensure_future(app.start()), asyncio.ensure_future(self._skip_expired(app))]
        while not self.stopping.is_set():
            await asyncio.sleep(0.1)
            if app.crashed or app.should_stop:
                die(f"Faust stopped: {app.crash_reason!r}")
            for task in tasks:
                if task.done():
                    task.result()
        _, unfinished = await asyncio.wait([asyncio.ensure_future(self._drain(app))], timeout=_DRAIN_SECONDS)
        if unfinished:
            log.warning("The drain was cut short. What was not committed will be done again.")

    async def _drain(self, app: FaustApp) -> None:
        """Finish the batch in hand, commit, and leave the group, so that the others take over at once."""
        while app.rebalancing or not self._share.joined:  # Faust cannot stop in the middle of a rebalance
            await asyncio.sleep(0.1)
        await app.stop()

    async def _on_revoked(self, *_: Any, **__: Any) -> None:
        self._share = _Share()

    async def _on_assigned(self, app: Any, /, *arguments: Any, **_: Any) -> None:
        places = frozenset(place for place in map(app.place_of, arguments[0]) if self._cluster.is_used(place))
        self._share = _Share(joined=True, places=places)
        log.info("Assigned %s", " ".join(f"{topic}/{partition}" for topic, partition in sorted(places)))

    async def _skip_expired(self, app: FaustApp) -> None:
        while True:
            if places := self._share.of(Topic.PAPERS):
                for place, offset in (await self._threads["score"](Steps.skip_expired, places)).items():
                    app.finish_before(place, offset)
            await asyncio.sleep(_EXPIRY_SECONDS if places else _TAKE_OVER_SECONDS)

    def _trains(self, review_id: str) -> bool:
        topic = Topic.RETRAIN_REQUESTS
        return (topic, partition_of(review_id, self._cluster.partitions[topic])) in self._share.places

    def _take_over(self, runner: KafkaRunner) -> None:
        share = self._share
        if places := share.unfolded():
            runner.fold(places)
            total = runner.ledger_count
            if any(partition_of(review, total) != part for review, part in runner.store.ledgers.partitions()):
                raise UserError("Partitions were added to inbox and entries. Restore a backup under a new prefix.")
            taken = {partition for _, partition in places}
            upgrade_reviews(runner, [one for one in outdated(runner) if partition_of(one.id, total) in taken])
            share.ledgers.update(partition for _, partition in places)

    def _remind(self, runner: KafkaRunner) -> None:
        """Look over all of its reviews after a rebalance, when models or the background change, and now and then."""
        watched = [Topic.MODELS, Topic.BACKGROUND, *([Topic.JOB_RECORDS] if self.owns(JOBS) else [])]
        runner.catch_up(watched)
        share, period = self._share, min(_REMINDER_SECONDS, max(self.settings.retrain_wait_seconds / 4, 1))
        store, tick = runner.store, time.monotonic() // period
        news = runner.folded_to((Topic.MODELS, 0)), store.background.extent().size, store.jobs.revision(), tick
        if share.unfolded() or self._reminded == (share, news):
            return
        started = time.thread_time()
        owned = [review for review, part in store.ledgers.partitions() if part in share.ledgers]
        owned += filter(self.owns, [JOBS])
        self._requester.remind(owned, afresh=share is not self._reminded[0])
        self._reminded = share, news
        self.stopping.wait((time.thread_time() - started) / _IDLE_SHARE)  # with thousands of reviews it takes a while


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
