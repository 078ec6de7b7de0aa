"""A worker's Prometheus metrics. No label names a review, so the number of series does not grow with them."""

import time
from collections import Counter as Tally
from collections.abc import Mapping, Sequence
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from streamproc.events.entries import Streamed
from streamproc.events.feed import FeedHealth, FeedState
from streamproc.events.outputs import Alert, DeadLetter, ModelCard
from streamproc.events.topics import Record, Topic
from streamproc.review.entry import Entry
from streamproc.runners.runner import INPUTS, Observer
from streamproc.stages.records import PaperOutcome
from streamproc.stages.retrain import Cause
from streamproc.store.ledgers import Waiting

_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)
_RECENT_SECONDS = 3600


class Metrics(Observer):
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.beats = 0
        """Rises with any sign of long work going on."""
        self.reached: dict[str, int] = {}
        """The last offset that was processed in each partition. It may be well ahead of the last commit."""
        self._outcomes = {
            "papers": self._counter("papers", "Papers taken from the stream", "outcome", get_args(PaperOutcome)),
            "decisions": self._counter("decisions", "Decisions entered", "outcome", ("applied", "repeated")),
            "candidates": self._counter(
                "candidates", "Hits offered to a review", "outcome", ("recommended", "already_listed", "not_wanted")
            ),
        }
        self._dead_letters = self._counter("dead_letters", "Bad records", "topic", INPUTS)
        self._alerts = self._counter("alerts", "Alerts", "kind", get_args(Alert.model_fields["kind"].annotation))
        self._retrains = self._counter("retrains", "Models built", "cause", get_args(Cause))
        self._latency = Histogram(
            "streamproc_latency_seconds",
            "From a record's arrival on a topic until its results are durable",
            ["topic"],
            buckets=_SECONDS,
            registry=self.registry,
        )
        self._lag = self._gauge("lag_records", "Records waiting in this worker's partitions", "topic")
        self._stalled = self._gauge("stalled_seconds", "How long work has waited without any progress")
        self._models = self._gauge("models", "Reviews of this worker that have a model")
        self._model_age = self._gauge("model_age_seconds", "Age of the oldest of those models")
        self._parked = self._gauge("parked", "Items that wait for their review or its import", "kind")
        self._busiest = self._gauge("busiest_review_recommendations", "Most sent to one review in the current hour")
        self._feeds = self._gauge("feeds", "Feeds, as the leading worker sees them", "state")
        self._recent: Tally[str] = Tally()
        self._hour = 0.0

    def progressed(self, task: str, done: int, total: int) -> None:
        self.beats += 1

    def processed(self, records: Sequence[Record]) -> None:
        self.reached |= {record.source: record.offset for record in records}
        if records[0].topic in INPUTS:
            latency, now = self._latency.labels(records[0].topic), time.time()
            for record in records:
                latency.observe(max(now - record.timestamp, 0))

    def entered(self, entry: Entry) -> None:
        for name, count in entry.outcomes.items():
            what, _, outcome = name.partition("_")
            self._outcomes[what].labels(outcome).inc(count)
        for offer in entry.offered:
            if isinstance(offer, Streamed):
                self._recent.update(hit.review_id for _, hit in offer.listed())
            elif offer.listing.route == "stream":
                self._recent[offer.listing.review_id] += 1

    def published(self, event: Alert | DeadLetter) -> None:
        counter = (
            self._alerts.labels(event.kind) if isinstance(event, Alert) else self._dead_letters.labels(event.topic)
        )
        counter.inc()

    def retrained(self, cause: str) -> None:
        self._retrains.labels(cause).inc()

    def survey(
        self, lag: Mapping[Topic, int], stalled: float, cards: Sequence[ModelCard], parked: Sequence[Waiting]
    ) -> None:
        now = time.time()
        for topic in INPUTS:
            self._lag.labels(topic).set(lag.get(topic, 0))
        self._stalled.set(stalled)
        ages = [now - card.time.timestamp() for card in cards if card.threshold is not None]
        self._models.set(len(ages))
        self._model_age.set(max(ages, default=0))
        for kind in ("paper", "decision"):
            self._parked.labels(kind).set(sum(waiting.number for waiting in parked if waiting.kind == kind))
        self._busiest.set(max(list(self._recent.values()), default=0))
        if self._hour != now // _RECENT_SECONDS:
            self._hour, self._recent = now // _RECENT_SECONDS, Tally()

    def survey_feeds(self, feeds: Sequence[FeedHealth] | None) -> None:
        """None from a worker that does not lead, so that a sum over all workers counts each feed once."""
        if feeds is None:
            self._feeds.clear()
            return
        for state in get_args(FeedState):
            self._feeds.labels(state).set(sum(feed.state == state for feed in feeds))

    def _counter(self, name: str, meaning: str, label: str, values: Sequence[str]) -> Counter:
        counter = Counter(f"streamproc_{name}", meaning, [label], registry=self.registry)
        for value in values:  # a series that first appears at 1 shows no increase, and would raise no alert
            counter.labels(value)
        return counter

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"streamproc_{name}", meaning, labels, registry=self.registry)
