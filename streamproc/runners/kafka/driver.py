"""Faust's consumer, changed so that it commits only what an agent has finished, and never stalls by itself.

Five private methods of Faust's are overridden or called here, which is one reason why its version is pinned.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread, Consumer
from faust.types import TP, ConsumerMessage, Message

Committed = Callable[[Iterable[TP]], Mapping[TP, int]]

_FETCH_WAIT_MS = 200  # a partition that is left out of one fetch waits this long for the next
_METADATA_AGE_MS = 3_000
"""A broker that is starting may answer that a topic is unknown. The group's leader then hands its partitions to nobody
until it next asks, which by default is five minutes later."""
_LARGEST_BUFFERED_BYTES = 1_100_000

FAUST_LOG = logging.getLogger("faust")
"""A subclass of Faust's would otherwise log as streamproc does, and tell of every start and stop."""


class GroupMember(Consumer):
    logger = FAUST_LOG

    def __init__(self, *arguments: Any, options: Mapping[str, Any], committed: Committed, **keywords: Any) -> None:
        self.options = options
        self._ask_committed = committed
        self._finished: dict[TP, int] = {}
        self._known_commits: dict[TP, int] = {}
        self._one_commit = asyncio.Lock()
        self._batches_in_hand = 0
        super().__init__(*arguments, **keywords)

    def finish(self, partition: TP, next_offset: int) -> None:
        """All before this offset is durable, and may be committed."""
        self._finished[partition] = max(next_offset, self._finished.get(partition, 0))

    @contextmanager
    def batch_in_hand(self) -> Iterator[None]:
        """A rebalance or a stop waits for the end of this, so that the next owner repeats nothing."""
        self._batches_in_hand += 1
        try:
            yield
        finally:
            self._batches_in_hand -= 1

    def ack(self, message: Message) -> bool:
        """Counts for nothing. Without its C extension, Faust acknowledges the records that it drops at a rebalance."""
        return False

    async def commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        async with self._one_commit:
            offsets = {tp: end for tp, end in self._finished.items() if end > self._known_commits.get(tp, end)}
            offsets = {tp: offsets[tp] for tp in offsets.keys() & self.assignment()} if offsets else {}
            if done := bool(offsets) and await self._commit(offsets):
                self._known_commits |= offsets
            return done

    async def wait_empty(self) -> None:
        while self._batches_in_hand:
            await asyncio.sleep(0.02)
        await self.commit()

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Faust drops what it fetched during a rebalance, and goes back for it only where there has been a commit."""
        async with self._one_commit:
            self._known_commits = dict(await asyncio.to_thread(self._ask_committed, self.assignment()))
            await self._kafka.rewind(self._known_commits)
            return self._known_commits

    async def getmany(self, timeout: float) -> Any:
        """Faust's buffers count records, not bytes. A value that was unpacked to many megabytes is read when needed."""
        message: ConsumerMessage
        async for partition, message in super().getmany(timeout):  # type: ignore[assignment]
            if len(message.value or b"") > _LARGEST_BUFFERED_BYTES:
                message.value = b""
            yield partition, message

    def on_buffer_full(self, tp: TP) -> None:
        """A full buffer holds back the fetcher anyway. Faust would also pause the partition, for a second at a time."""

    async def verify_all_partitions_active(self) -> None:
        """Faust would only log a stall. The watchdog ends it."""

    def _new_consumer_thread(self) -> AIOKafkaConsumerThread:
        self._kafka = _Thread(self, loop=self.loop, beacon=self.beacon)
        return self._kafka

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """Only Faust's own commits need these, and they would pile up."""


class _Thread(AIOKafkaConsumerThread):
    logger = FAUST_LOG
    consumer: GroupMember

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        conf = self.app.conf
        return AIOKafkaConsumer(
            **self.consumer.options,
            group_id=conf.id,
            # It gives a review's inbox and requests to one worker. And since release 0.1.0 assigns by round robin,
            # Kafka never lets its workers and these into the group together.
            partition_assignment_strategy=[RangePartitionAssignor],
            enable_auto_commit=False,
            max_poll_records=conf.broker_max_poll_records,
            fetch_max_wait_ms=_FETCH_WAIT_MS,
            metadata_max_age_ms=_METADATA_AGE_MS,
            session_timeout_ms=int(conf.broker_session_timeout * 1000),
            rebalance_timeout_ms=int(conf.broker_rebalance_timeout * 1000),
            heartbeat_interval_ms=int(conf.broker_heartbeat_interval * 1000),
        )

    async def rewind(self, offsets: Mapping[TP, int]) -> None:
        async def seek() -> None:
            consumer = self._ensure_consumer()
            for partition in consumer.assignment():  # another rebalance may have come meanwhile
                if partition in offsets:
                    consumer.seek(partition, offsets[partition])

        await self.call_thread(seek)
