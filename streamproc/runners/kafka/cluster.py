"""Blocking calls to Kafka, so that the code above is the same on both runners. aiokafka runs on a thread of its own."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import lru_cache, partial
from itertools import count
from random import randrange
from threading import Thread
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from aiokafka.errors import CoordinatorNotAvailableError, KafkaConnectionError, KafkaError, KafkaTimeoutError, for_code
from aiokafka.partitioner import murmur2

from streamproc.errors import UserError
from streamproc.events.topics import Message, Record, Topic
from streamproc.runners.kafka.connection import client_options, consumer_options, refusal, unreachable
from streamproc.runners.kafka.frozen import pass_over_frozen_brokers
from streamproc.runners.kafka.layout import BY_REVIEW, ONE_PARTITION
from streamproc.runners.kafka.provision import provision
from streamproc.runners.kafka.unpacking import limit_unpacking
from streamproc.runners.runner import INPUTS
from streamproc.settings import Settings

Place = tuple[Topic, int]
_Unread = dict[TopicPartition, tuple[Place, range]]

_CLOSE_SECONDS = 5
_PATIENCE_SECONDS = 90  # long enough for a broker to restart
_BATCH_BYTES = 960_000


@lru_cache(maxsize=65_536)
def _key_hash(key: bytes) -> int:
    return int(murmur2(key)) & 0x7FFFFFFF  # as Java clients do


class TrimmedError(UserError):
    """Records were deleted before they could be read."""


class Cluster:
    """Safe to share between threads. `installation.connect` opens one."""

    def __init__(self, settings: Settings, wait_seconds: float) -> None:
        limit_unpacking()
        pass_over_frozen_brokers()
        self.installation_id = ""
        self.group = f"{settings.prefix}workers"
        self._settings = settings
        self._options, self._consumer_options = client_options(settings), consumer_options(settings)
        self._turn = count(randrange(1_000))
        self._clients = AsyncExitStack()
        self._askers: list[Any] = []
        self._calls_since: dict[object, float] = {}
        self._loop = asyncio.new_event_loop()
        Thread(target=self._loop.run_forever, name="kafka", daemon=True).start()
        try:
            self._call(lambda: self._first_contact(wait_seconds))
            self.id, self.partitions = self._call(self._connect)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with suppress(UserError):
            self._call(self._clients.aclose, _CLOSE_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def places(self, topics: Iterable[Topic]) -> list[Place]:
        """With the partitions that have been added to an input topic, up to this moment."""
        topics = list(topics)
        counts = dict(self.partitions)
        if inputs := [topic for topic in topics if topic in INPUTS and topic not in BY_REVIEW]:
            counts |= self._ask(lambda: self._partition_counts(inputs))
        return [(topic, partition) for topic in topics for partition in range(counts[topic])]

    def is_used(self, place: Place) -> bool:
        return place[0] not in BY_REVIEW or place[1] < self.partitions[place[0]]

    def longest_wait(self) -> float:
        """For how many seconds the oldest unanswered call has waited."""
        now = time.monotonic()
        return now - min(self._calls_since.copy().values(), default=now)

    def has_workers(self) -> bool:
        async def ask() -> bool:
            (response,) = await self._admin.describe_consumer_groups([self.group])
            code, _, _, _, _, members, *_ = response.groups[0]
            if code:
                raise for_code(code)(self.group)
            return bool(members)

        return self._ask(ask)

    def trim(self, firsts: Mapping[Place, int]) -> None:
        """Delete the records before these offsets."""
        cuts = {self._partition(place): RecordsToDelete(first) for place, first in firsts.items()}
        self._ask(lambda: self._admin.delete_records(cuts))

    def send(self, messages: Iterable[Message]) -> dict[Place, range]:
        """Return once every in-sync replica has them, with their offsets in each partition where they lie together."""
        queues: defaultdict[Place, list[Message]] = defaultdict(list)
        for message in messages:
            partition = message.partition
            partitions = 1 if message.topic in ONE_PARTITION else self.partitions[message.topic]
            if partition is None:
                partition = _key_hash(message.key) if message.key and partitions > 1 else next(self._turn)
            queues[message.topic, partition % partitions].append(message)

        async def send_all() -> list[range]:
            return await asyncio.gather(*(self._send_in_order(place, queue) for place, queue in queues.items()))

        spans = zip(queues, self._call(send_all) if queues else (), strict=True)
        return {place: span for place, span in spans if len(span) == len(queues[place])}

    def ends(self, places: Iterable[Place]) -> dict[Place, int]:
        """How far each partition can be read now."""
        return self._offsets(self._consumer.end_offsets, places)

    def beginnings(self, places: Iterable[Place]) -> dict[Place, int]:
        return self._offsets(self._consumer.beginning_offsets, places)

    def committed(self, places: Iterable[Place]) -> dict[Place, int]:
        """The workers' offsets, or 0 where they have none. The records there may have expired since."""

        async def ask(partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
            found = await self._admin.list_consumer_group_offsets(self.group, partitions=partitions)
            if not found.keys() >= set(partitions):  # aiokafka ignores the reply's own error, which leaves it empty
                raise CoordinatorNotAvailableError
            return {partition: max(found[partition].offset, 0) for partition in partitions}

        return self._offsets(ask, places)

    def read(self, spans: Mapping[Place, range]) -> Iterator[list[Record]]:
        """The records at these offsets, in batches of one partition each."""
        with self._reading(spans) as (fetch, left):
            while left:
                yield from fetch()

    def read_all(self, spans: Mapping[Place, range]) -> Iterator[list[Record]]:
        """As `read`, for topics that have a record at every offset. Kafka would pass over deleted ones in silence."""
        expected = {place: span.start for place, span in spans.items()}
        for records in self.read(spans):
            place = records[0].topic, records[0].partition
            if records[-1].offset + 1 != expected[place] + len(records):
                break
            expected[place] += len(records)
            yield records
        for (topic, partition), offset in expected.items():
            if offset < spans[topic, partition].stop:
                raise TrimmedError(f"Records of {topic}/{partition} from offset {offset} have been deleted.")

    def occupied(self, spans: Mapping[Place, range]) -> set[Place]:
        """The places that have a record at any of these offsets."""
        found = set()
        with self._reading(spans) as (fetch, left):
            while left:
                for first, *_ in fetch():
                    found.add(place := (first.topic, first.partition))
                    left.pop(self._partition(place), None)
        return found

    @contextmanager
    def _reading(self, spans: Mapping[Place, range]) -> Iterator[tuple[Callable[[], list[list[Record]]], _Unread]]:
        left = {self._partition(place): (place, span) for place, span in spans.items() if span}
        if not left:
            yield list, left
            return
        reader = self._ask(lambda: self._reader(left))
        try:
            yield lambda: self._call(lambda: self._fetch(reader, left)), left
        finally:
            self._call(lambda: _stop(reader))

    async def _first_contact(self, wait_seconds: float) -> None:
        deadline = time.monotonic() + wait_seconds
        self._admin = AIOKafkaAdminClient(**self._options)
        self._clients.push_async_callback(self._admin.close)
        self._askers.append(self._admin)
        while True:
            with suppress(KafkaConnectionError):
                await self._admin.start()
                return
            if (cause := await refusal(self._settings)) or time.monotonic() > deadline:
                raise UserError(cause or unreachable(self._settings))
            await asyncio.sleep(1)

    async def _connect(self) -> tuple[str, dict[Topic, int]]:
        partitions = await self._until_answered(lambda: provision(self._admin, self._settings))
        self._consumer = await self._until_answered(lambda: self._started(AIOKafkaConsumer, self._consumer_options))
        self._clients.push_async_callback(_stop, self._consumer)
        self._askers.append(self._consumer)
        options = self._options | {"enable_idempotence": True, "max_batch_size": _BATCH_BYTES}
        self._producer = await self._until_answered(lambda: self._started(AIOKafkaProducer, options))
        self._clients.push_async_callback(self._producer.stop)
        # aiokafka would drop a batch that has had no leader for one request's time limit. An election can take longer.
        self._producer._message_accumulator._batch_ttl = _PATIENCE_SECONDS
        return (await self._until_answered(self._admin.describe_cluster))["cluster_id"], partitions

    async def _started(self, kind: Any, options: dict[str, Any]) -> Any:
        """A client that starts from the brokers that are up, since those in the settings may not be."""
        brokers = (await self._admin.describe_cluster())["brokers"]
        hosts = ((f"[{one['host']}]" if ":" in one["host"] else one["host"], one["port"]) for one in brokers)
        addresses = [f"{host}:{port}" for host, port in hosts] or options["bootstrap_servers"]
        client = kind(**options | {"bootstrap_servers": addresses})
        try:
            await client.start()
        except BaseException:
            await client.stop()
            raise
        return client

    async def _partition_counts(self, topics: list[Topic]) -> dict[Topic, int]:
        names = {self._settings.prefix + topic: topic for topic in topics}
        described = await self._admin.describe_topics(list(names))
        for one in described:
            if one["error_code"]:
                raise for_code(one["error_code"])(one["topic"])
        return {names[one["topic"]]: len(one["partitions"]) for one in described}

    async def _send_in_order(self, place: Place, queue: list[Message]) -> range:
        batches = [self._producer.create_batch()]
        for message in queue:
            # A batch refuses a record only when it is full, and always takes its first.
            while batches[-1].append(key=message.key, value=message.value, timestamp=None) is None:
                batches.append(self._producer.create_batch())
        name, offsets = self._partition(place).topic, []
        for batch in batches:
            # Only the queueing is tried again here. Once a batch is queued, the producer repeats it, without doubles.
            delivery = await self._until_answered(partial(self._producer.send_batch, batch, name, partition=place[1]))
            offsets.append((await delivery).offset)
        return range(offsets[0], offsets[-1] + batches[-1].record_count())

    async def _reader(self, unread: _Unread) -> AIOKafkaConsumer:
        reader = await self._started(AIOKafkaConsumer, self._consumer_options | {"fetch_max_wait_ms": 50})
        reader.assign(list(unread))
        for partition, (_, span) in unread.items():
            reader.seek(partition, span.start)
        return reader

    async def _fetch(self, reader: AIOKafkaConsumer, left: _Unread) -> list[list[Record]]:
        """The next batches. Partitions that have been read to the end of their span leave `left`."""
        batches: list[list[Record]] = []
        while left and not batches:
            fetched = await reader.getmany(*left, timeout_ms=100)
            for partition, (place, span) in list(left.items()):
                found = [record for record in fetched.get(partition, ()) if record.offset < span.stop]
                if found:
                    batches.append(
                        [Record(*place, r.offset, r.timestamp / 1000, r.key or b"", r.value or b"") for r in found]
                    )
                if await reader.position(partition) >= span.stop:
                    reader.pause(partition)
                    del left[partition]
        return batches

    def _offsets(
        self, ask: Callable[[list[TopicPartition]], Awaitable[Mapping[TopicPartition, int]]], places: Iterable[Place]
    ) -> dict[Place, int]:
        partitions = {self._partition(place): place for place in places}
        found = self._ask(lambda: ask(list(partitions))) if partitions else {}
        return {place: found[partition] for partition, place in partitions.items()}

    def _partition(self, place: Place) -> TopicPartition:
        return TopicPartition(self._settings.prefix + place[0], place[1])

    def _ask[T](self, question: Callable[[], Awaitable[T]]) -> T:
        """For a call that may be repeated, through the failure of a broker."""
        return self._call(lambda: self._until_answered(question))

    async def _until_answered[T](self, ask: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await ask()
            except KafkaTimeoutError, TimeoutError:
                # aiokafka takes this kind of time-out for no sign of a change, and would ask a frozen leader for ever.
                for client in self._askers:
                    client._client.force_metadata_update()
            except KafkaError as error:
                if not error.retriable:
                    raise
            await asyncio.sleep(0.2)

    def _call[T](self, call: Callable[[], Awaitable[T]], patience: float = _PATIENCE_SECONDS) -> T:
        async def patiently() -> Any:
            try:
                return await asyncio.wait_for(call(), patience)
            except KafkaConnectionError, KafkaTimeoutError, TimeoutError:
                raise UserError(await refusal(self._settings) or unreachable(self._settings)) from None
            except KafkaError as error:
                raise UserError(f"Kafka at {self._settings.broker} refused: {error}") from None

        self._calls_since[patiently] = time.monotonic()
        try:
            result: T = asyncio.run_coroutine_threadsafe(patiently(), self._loop).result()
        finally:
            del self._calls_since[patiently]
        return result


async def _stop(consumer: AIOKafkaConsumer) -> None:
    """If a fetch is waiting to try again, aiokafka lets its cancellation escape, and leaves the connections open."""
    stopping = asyncio.ensure_future(consumer.stop())
    await asyncio.wait([stopping])
    if stopping.cancelled():
        await consumer._client.close()
