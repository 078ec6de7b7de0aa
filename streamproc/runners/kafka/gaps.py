"""Faust drops records at a rebalance, and delivers others again. So no offset is taken on trust."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from streamproc.events.topics import Record, Topic
from streamproc.runners.kafka.cluster import Cluster, Place


class GapFiller:
    """For one thread. `resume_from` says where a partition's unfinished work begins, given what was finished here."""

    def __init__(self, cluster: Cluster, resume_from: Callable[[Place, int], int]) -> None:
        self._cluster = cluster
        self._resume_from = resume_from
        self._next: dict[Place, int] = {}

    def unbroken(self, delivered: Sequence[Record]) -> Iterator[list[Record]]:
        """Every unfinished record up to the last that was delivered, once and in order, in batches of one topic.

        A record that is delivered without its value is read again.
        """
        by_place: defaultdict[Place, list[Record]] = defaultdict(list)
        for record in delivered:
            by_place[record.topic, record.partition].append(record)
        whole: defaultdict[Topic, list[Record]] = defaultdict(list)
        for place, records in by_place.items():
            start = records[0].offset if records[0].offset == self._next.get(place) else self.resume(place)
            span = range(start, max(record.offset for record in records) + 1)
            records = [record for record in records if record.offset >= start and record.value]
            if len(records) == len(span) and [record.offset for record in records] == list(span):
                whole[place[0]] += records
            else:
                read = self._cluster.read_all if place[0] is Topic.INBOX else self._cluster.read
                yield from read({place: span})
            self._next[place] = max(start, span.stop)
        yield from filter(None, whole.values())

    def resume(self, place: Place) -> int:
        self._next[place] = self._resume_from(place, self._next.get(place, 0))
        return self._next[place]
