"""Which topic, key and partition each event goes to, and which events share a record."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from zlib import crc32

from streamproc.events.decision import Decision
from streamproc.events.entries import Counted, Offer, Restored, Streamed
from streamproc.events.inbox import Arrived, Candidate, Document, EncodedCandidate, Hit, Item, Tally
from streamproc.events.jobs import JobRecord, JobUpdate
from streamproc.events.outputs import Alert, DeadLetter, ModelUpdate
from streamproc.events.paper import Notice, Paper
from streamproc.events.review import Review
from streamproc.events.tagged import tag, tag_fields
from streamproc.events.topics import Message, Topic
from streamproc.events.wire import MAX_RECORD_BYTES, encode
from streamproc.runners.runner import Observer, Outgoing
from streamproc.stages.background import Sampled
from streamproc.stages.release import model_name

DOCUMENTS_PARTITION = 0
"""Where documents go. The worker that owns it also runs whatever must run only once."""

_PACKED_BYTES = 256_000  # Faust costs about 0.2 ms a record, which over a hundred papers is nothing
_PACKED_LINES = 250  # a stage takes whole records, and a vote may be waiting behind one


def partition_of(name: str, partitions: int) -> int:
    return crc32(name.encode()) % partitions


def model_key(name: str, version: int, digest: str, chunk: int) -> bytes:
    return f"{name}/{version}.{digest}/{chunk}".encode()


def messages(events: Iterable[Outgoing], partitions: int, observer: Observer) -> Iterator[Message]:
    """Papers, inbox items and job records are packed, one a line. Within a topic's partition, order is kept."""
    packs: defaultdict[tuple[Topic, int | None], _Pack] = defaultdict(_Pack)
    for event in events:
        if isinstance(event, DeadLetter) or (isinstance(event, Alert) and not event.closed):
            observer.published(event)
        for message in _route(event, partitions):
            if message.key is not None or message.value is None:
                yield message
                continue
            pack = packs[message.topic, message.partition]
            if not pack.has_room_for(message.value):
                yield message._replace(value=pack.emptied())
            pack.add(message.value)
    for (topic, partition), pack in packs.items():
        yield Message(topic, pack.emptied(), partition=partition)


class _Pack:
    """The lines of one record."""

    def __init__(self) -> None:
        self._lines: list[bytes] = []
        self._size = 0

    def has_room_for(self, line: bytes) -> bool:
        return not self._lines or (self._size + len(line) <= _PACKED_BYTES and len(self._lines) < _PACKED_LINES)

    def add(self, line: bytes) -> None:
        self._lines.append(line)
        self._size += len(line) + 1

    def emptied(self) -> bytes:
        lines, self._lines, self._size = self._lines, [], 0
        return b"\n".join([*lines, b""])


def _route(event: Outgoing, partitions: int) -> Iterable[Message]:
    match event:
        case Message():
            return [event]
        case Offer() | Streamed():
            return [Message(Topic.RECOMMENDATIONS, value, name.encode()) for name, value in event.recommendations()]
        case Candidate() | EncodedCandidate():
            return _candidate_messages(event, partitions)
        case Paper() | JobRecord():
            return [Message(Topic.PAPERS if isinstance(event, Paper) else Topic.JOB_RECORDS, encode(event))]
        case Sampled(rank, paper):
            return [Message(Topic.BACKGROUND, encode(paper), str(rank).encode())]
        case Review():
            return [Message(Topic.REVIEWS, encode(event), event.id.encode())]
        case Decision():
            return [Message(Topic.DECISIONS, encode(event), event.review_id.encode())]
        case ModelUpdate() | JobUpdate():
            key = model_key(model_name(event.card), event.card.version, event.digest, event.chunk)
            return [Message(Topic.MODELS, encode(event), key)]
        case Alert():
            return [Message(Topic.ALERTS, encode(event), (event.review_id or event.kind).encode())]
        case DeadLetter():
            return [Message(Topic.DEAD_LETTERS, encode(event), event.id.encode())]
        case _ if isinstance(event, Item | Restored):
            return [Message(Topic.INBOX, tag(event), partition=owner) for owner in _owners(event, partitions)]
    raise TypeError(f"No topic carries {type(event).__name__}")


def _owners(item: Item | Restored, partitions: int) -> Iterable[int]:
    match item:
        case Tally() | Arrived():
            return [partition_of(item.source, partitions)]
        case Document() | Counted():
            return [DOCUMENTS_PARTITION]
        case Notice() | Candidate() | EncodedCandidate():
            return range(partitions)
        case _:
            return [partition_of(item.review_id, partitions)]


def _candidate_messages(candidate: Candidate | EncodedCandidate, partitions: int) -> Iterator[Message]:
    shares: defaultdict[int, list[Hit]] = defaultdict(list)
    for hit in candidate.hits:
        shares[partition_of(hit.review_id, partitions)].append(hit)
    for partition, hits in shares.items():
        for line in _candidate_lines(candidate, hits):
            yield Message(Topic.INBOX, line, partition=partition)


def _candidate_lines(candidate: Candidate | EncodedCandidate, hits: list[Hit]) -> list[bytes]:
    line = tag_fields(type(candidate), vars(candidate) | {"hits": hits})
    if len(line) < MAX_RECORD_BYTES or len(hits) == 1:
        return [line]
    half = len(hits) // 2
    return _candidate_lines(candidate, hits[:half]) + _candidate_lines(candidate, hits[half:])
