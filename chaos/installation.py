"""Brokers and their workers, seen from outside: through the topics and the command line."""

import asyncio
import json
import os
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions
from aiokafka.errors import KafkaError

from chaos.audit import Findings, audit, read_topic, snapshots_in
from chaos.brokers import Brokers, started_brokers
from chaos.fleet import Fleet
from chaos.traffic import Outgoing, Traffic
from streamproc.runners.kafka.frozen import pass_over_frozen_brokers

STALL_SECONDS = 60
_PREFIX = "chaos."
_PARTITIONS = 6
_MOST_PARTITIONS = 24
_turns = count()


@dataclass
class Installation:
    brokers: Brokers
    fleet: Fleet
    traffic: Traffic
    environment: dict[str, str]
    session_seconds: int
    producer: AIOKafkaProducer
    gzip_producer: AIOKafkaProducer
    consumer: AIOKafkaConsumer
    admin: AIOKafkaAdminClient
    papers_partitions: int = _PARTITIONS

    async def send(self, records: Sequence[Outgoing], seconds: float) -> None:
        """Spread the records over `seconds` and over the partitions, and return when all are acknowledged."""
        start, deliveries = time.monotonic(), []
        for number, (topic, value) in enumerate(records):
            await asyncio.sleep(start + seconds * number / len(records) - time.monotonic())
            producer = self.producer if len(value) < 1_000_000 else self.gzip_producer
            partitions = sorted(await _answered(partial(producer.partitions_for, _PREFIX + topic)))
            send = partial(producer.send, _PREFIX + topic, value, partition=next(_turns) % len(partitions))
            deliveries.append(await _answered(send))
        await asyncio.gather(*deliveries)

    async def add_papers_partition(self) -> None:
        total = min(self.papers_partitions + 1, _MOST_PARTITIONS)
        while len((await self._describe([f"{_PREFIX}papers"]))[0]) < total:
            with suppress(KafkaError, TimeoutError):
                await self.admin.create_partitions({f"{_PREFIX}papers": NewPartitions(total)})
            await asyncio.sleep(0.5)
        self.papers_partitions = total
        await self.producer.client.force_metadata_update()

    async def recovers(self) -> bool:
        """Wait until the workers have committed all that has been sent. False if nothing moved for too long."""
        for topics in (["papers", "reviews", "decisions"], ["inbox"]):
            partitions = [partition for topic in topics for partition in self._partitions(topic)]
            ends, behind, moved = None, None, time.monotonic()
            while behind != 0:
                if time.monotonic() - moved > 2 * STALL_SECONDS:  # by now the workers' own watchdog has failed too
                    return False
                await asyncio.sleep(0.2)
                with suppress(KafkaError, TimeoutError, KeyError):  # a broker is away
                    ends = ends or await self.consumer.end_offsets(partitions)
                    if (now := await self._behind(ends)) != behind:
                        behind, moved = now, time.monotonic()
        return True

    async def regains_its_replicas(self) -> None:
        """With a second broker out of step, writes would rightly stop."""
        while any(len(one["isr"]) < len(self.brokers.nodes) for topic in await self._describe(None) for one in topic):
            await asyncio.sleep(0.5)

    async def settle(self) -> None:
        """Wait for the retrains and look-backs too."""
        await streamproc(self.environment, "status", "--wait")

    async def audit(self) -> Findings:
        await self.settle()
        queue = await streamproc(self.environment, "recommendations", "--format", "jsonl")
        await self.fleet.close()  # so that nothing is trimmed while it is read
        return audit(
            self.traffic.sent,
            snapshots=snapshots_in(
                await read_topic(self.brokers.address, self._partitions("installation")[:1]),
                await read_topic(self.brokers.address, self._partitions("snapshots")),
            ),
            entries=await read_topic(self.brokers.address, self._partitions("entries")),
            recommendations=await read_topic(self.brokers.address, self._partitions("recommendations")),
            dead_letters=await read_topic(self.brokers.address, self._partitions("dead-letters")[:1]),
            queue=[json.loads(line) for line in queue.splitlines()],
        )

    async def _behind(self, ends: dict[TopicPartition, int]) -> int:
        committed = await self.admin.list_consumer_group_offsets(f"{_PREFIX}workers", partitions=list(ends))
        return sum(max(end - max(committed[partition].offset, 0), 0) for partition, end in ends.items())

    async def _describe(self, topics: list[str] | None) -> list[list[dict]]:
        return [topic["partitions"] for topic in await _answered(partial(self.admin.describe_topics, topics))]

    def _partitions(self, topic: str) -> list[TopicPartition]:
        total = self.papers_partitions if topic == "papers" else _PARTITIONS
        return [TopicPartition(_PREFIX + topic, number) for number in range(total)]


@asynccontextmanager
async def installed(
    folder: Path, traffic: Traffic, worker_module: str, broker_count: int, session_seconds: int
) -> AsyncIterator[Installation]:
    async with AsyncExitStack() as stack:
        brokers = await stack.enter_async_context(started_brokers(folder, broker_count))
        settings = {
            "HOME": folder / "reader",
            "BROKER": brokers.address,
            "PREFIX": _PREFIX,
            "PARTITIONS": _PARTITIONS,
            "SESSION_SECONDS": session_seconds,
            "STALL_SECONDS": STALL_SECONDS,
            "SNAPSHOT_MEGABYTES": 0.2,  # so that faults meet snapshots, and wiped workers load them
        }
        environment = {name: value for name, value in os.environ.items() if not name.startswith("STREAMPROC_")}
        environment |= {f"STREAMPROC_{name}": str(value) for name, value in settings.items()}
        await streamproc(environment, "status")  # creates the topics

        pass_over_frozen_brokers()  # or the run would time the recovery of its own clients
        options = {"bootstrap_servers": brokers.address.split(","), "request_timeout_ms": 5_000}
        writing = options | {"enable_idempotence": True, "max_batch_size": 200_000, "max_request_size": 10**9}
        producers = AIOKafkaProducer(**writing), AIOKafkaProducer(**writing, compression_type="gzip")
        consumer, admin = AIOKafkaConsumer(**options, metadata_max_age_ms=1_000), AIOKafkaAdminClient(**options)
        for client in (*producers, consumer):
            await stack.enter_async_context(client)
        await admin.start()
        stack.push_async_callback(admin.close)
        fleet = Fleet(folder, worker_module, environment, brokers.relayed_address)
        stack.push_async_callback(fleet.close)
        yield Installation(brokers, fleet, traffic, environment, session_seconds, *producers, consumer, admin)


async def streamproc(environment: dict[str, str], *arguments: str) -> bytes:
    command = [sys.executable, "-m", "streamproc", *arguments]
    process = await asyncio.create_subprocess_exec(*command, env=environment, stdout=asyncio.subprocess.PIPE)
    output, _ = await process.communicate()
    if process.returncode:
        raise RuntimeError(f"`streamproc {' '.join(arguments)}` failed")
    return output


async def _answered[T](ask: Callable[[], Awaitable[T]]) -> T:
    async with asyncio.timeout(4 * STALL_SECONDS):
        while True:
            with suppress(KafkaError):
                return await ask()
            await asyncio.sleep(0.2)
