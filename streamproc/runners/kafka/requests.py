"""Turns what is due into requests for the retrain and look-back agents."""

import time
from collections.abc import Collection, Iterable

from streamproc.events.requests import JOBS, WorkRequest
from streamproc.events.topics import Message, Topic
from streamproc.events.wire import encode
from streamproc.runners.kafka.client import KafkaRunner
from streamproc.runners.routing import partition_of
from streamproc.runners.schedule import Schedule

_REPEAT_SECONDS = 300


class Requester:
    """For one thread."""

    def __init__(self, runner: KafkaRunner) -> None:
        self._runner = runner
        self._schedule = Schedule(runner)
        self._sent: dict[tuple[Topic, str, int], float] = {}

    def request(self, review_ids: Collection[str]) -> None:
        """For reviews that have just changed."""
        if review_ids:
            self._send(self._wanted(review_ids))

    def remind(self, review_ids: Collection[str], *, afresh: bool) -> None:
        """For what no event announces: time has passed, the background has grown, or a worker died before it asked."""
        now, cards = time.monotonic(), self._runner.store.models.cards()
        wanted = self._wanted(review_ids)
        if any(topic is Topic.RETRAIN_REQUESTS for topic, _ in wanted):  # so that those being trained share one pass
            wanted = [request for request in wanted if request[0] is Topic.RETRAIN_REQUESTS]
        keys = [(topic, name, cards[name].version if name in cards else 0) for topic, name in wanted]
        if JOBS in review_ids and self._schedule.jobs_are_due():
            keys.append((Topic.RETRAIN_REQUESTS, JOBS, self._runner.store.jobs.revision()))
        sent = {} if afresh else self._sent
        recent = {key: sent[key] for key in keys if key in sent and now - sent[key] < _REPEAT_SECONDS}
        self._send(key[:2] for key in keys if key not in recent)
        self._sent = dict.fromkeys(keys, now) | recent

    def _wanted(self, review_ids: Collection[str]) -> list[tuple[Topic, str]]:
        due = self._schedule.due(review_ids)
        owed = [review_id for review_id in self._schedule.owed(review_ids) if review_id not in due]
        return [(Topic.RETRAIN_REQUESTS, one) for one in due] + [(Topic.LOOK_BACK_REQUESTS, one) for one in owed]

    def _send(self, requests: Iterable[tuple[Topic, str]]) -> None:
        cluster = self._runner.cluster
        cluster.send(
            Message(
                topic, encode(WorkRequest(review_id=one)), one.encode(), partition_of(one, cluster.partitions[topic])
            )
            for topic, one in requests
        )
