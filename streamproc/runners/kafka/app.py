"""The Faust app, set up so that none of its defaults can lose a record, and the two ways in which agents take input."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

import faust
from faust.app.base import BootStrategy
from faust.types import TP

from streamproc.events.topics import Record, Topic
from streamproc.runners.kafka.cluster import Cluster, Place
from streamproc.runners.kafka.connection import consumer_options
from streamproc.runners.kafka.driver import FAUST_LOG, GroupMember
from streamproc.runners.kafka.installation import check_unchanged
from streamproc.runners.runner import BATCH_BYTES
from streamproc.settings import Settings

_BATCH_RECORDS = 100
_BATCH_SECONDS = 0.05


class _ConsumerOnly(BootStrategy):
    enable_kafka_producer = False  # Faust would commit an input even if the broker refused its output


class FaustApp(faust.App):
    BootStrategy = _ConsumerOnly
    logger = FAUST_LOG

    def __init__(self, settings: Settings, cluster: Cluster, folder: Path) -> None:
        super().__init__(
            cluster.group,
            broker_session_timeout=settings.session_seconds,
            broker_heartbeat_interval=1,
            broker_commit_interval=0.25,
            broker_max_poll_records=_BATCH_RECORDS,
            stream_buffer_maxsize=_BATCH_RECORDS,  # the default of 4,096 records could hold gigabytes
            stream_recovery_delay=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            key_serializer="raw",
            value_serializer="raw",
            web_enabled=False,
            datadir=folder,
        )
        self.finalize()
        self._cluster, self._prefix = cluster, settings.prefix
        member = partial(GroupMember, options=consumer_options(settings), committed=self._committed)
        self.transport.Consumer = member  # type: ignore[assignment,misc]

    def source(self, topics: Iterable[Topic]) -> Any:
        return self.topic(*(self._prefix + topic for topic in topics), allow_empty=True)

    def place_of(self, partition: TP) -> Place:
        return Topic(partition.topic.removeprefix(self._prefix)), partition.partition

    async def batches(self, stream: Any) -> AsyncIterator[list[Record]]:
        """For work of a second or so. A rebalance waits for the batch in hand."""
        async for taken in self._taken(stream):
            for batch in _by_size(taken):
                if self.flow_control.is_active():
                    with self._member.batch_in_hand():
                        yield batch

    async def gathered(self, stream: Any) -> AsyncIterator[list[Record]]:
        """For work that may take hours: all that came during the last. It holds up neither rebalances nor fetching."""
        waiting: list[Record] = []

        async def gather() -> None:
            async for taken in self._taken(stream):
                waiting.extend(taken)

        gathering = asyncio.create_task(gather())
        try:
            while not gathering.done():
                seen = len(waiting)
                await asyncio.sleep(2 * _BATCH_SECONDS)
                if seen and len(waiting) - seen < _BATCH_RECORDS:  # a burst is taken whole
                    lot, waiting[:] = waiting[:], []
                    yield lot
            gathering.result()
        finally:
            gathering.cancel()

    def finish(self, records: Iterable[Record]) -> None:
        """Their results are durable, so their offsets may be committed."""
        for record in records:
            self.finish_before((record.topic, record.partition), record.offset + 1)

    def finish_before(self, place: Place, offset: int) -> None:
        self._member.finish(TP(self._prefix + place[0], place[1]), offset)

    @property
    def _member(self) -> GroupMember:
        return cast(GroupMember, self.consumer)

    async def _taken(self, stream: Any) -> AsyncIterator[list[Record]]:
        async for events in stream.noack_take(_BATCH_RECORDS, within=_BATCH_SECONDS):
            messages = (event.message for event in events)
            yield [Record(*self.place_of(m.tp), m.offset, m.timestamp, m.key or b"", m.value or b"") for m in messages]

    def _committed(self, partitions: Iterable[TP]) -> Mapping[TP, int]:
        check_unchanged(self._cluster)  # a worker can outlive its cluster, and meet a new one at the same address
        places = {self.place_of(partition): partition for partition in partitions}
        return {places[place]: offset for place, offset in self._cluster.committed(places).items()}


def _by_size(records: Sequence[Record]) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        if (size := size + (len(record.value) or BATCH_BYTES)) >= BATCH_BYTES:  # one without its value may be large
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
