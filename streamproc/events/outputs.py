"""What streamproc publishes: recommendations, model updates, alerts and dead letters."""

import re
from typing import Literal, Self

from pydantic import AwareDatetime

from streamproc.events.model import ModelSettings, Outlook, Reasons
from streamproc.events.paper import Paper
from streamproc.events.wire import Event, digest

MAX_KEPT_CHARACTERS = 100_000  # JSON may spend six bytes on one, and the letter must still fit in a record


class Recommendation(Event):
    """A paper offered to a review."""

    id: str
    """A hash of the review and `paper.id`. A repeat after a crash has the same one."""
    review_id: str
    paper: Paper
    score: float | None
    """In 0..1, comparable across reviews. Null for a review's own search result before there is a model."""
    chance: float | None = None
    """That the review will include the paper, from 0 to 1, as calibrated on other reviews."""
    model_version: int | None
    threshold: float | None
    reasons: Reasons
    source: Literal["stream", "search", "history", "audit"]
    """How the review came by the paper: from the stream, by its own search, in a decision, or in the random sample
    from below the threshold by which recall is measured."""
    time: AwareDatetime


class ModelCard(Event):
    """One version of one review's model: what it learnt from and what to expect of it."""

    review_id: str
    version: int
    time: AwareDatetime
    settings: ModelSettings
    threshold: float | None
    """Null when the review is archived or has no text to learn from. Such a model scores nothing."""
    outlook: Outlook
    includes: int
    excludes: int
    background: int
    """How many sampled papers it was set against."""
    revision: int
    label_changes: int
    """With `revision`, how far into the review's ledger it has seen."""
    recall_in_doubt: bool = False
    """Whether the review's measured recall was probably below its target."""
    look_back: int
    """The latest version, this or an earlier one, that called for a look-back."""


class ModelUpdate(Event):
    """One chunk of a model. The highest complete version wins; older ones are then deleted."""

    card: ModelCard
    digest: str
    """Of the whole model. It tells apart two workers' attempts at one version."""
    chunk: int
    chunks: int
    data: str
    """Base64."""


class Alert(Event):
    """Something that a person should look at."""

    id: str
    kind: Literal[
        "retraction",
        "concern",
        "correction",
        "deletion",
        "worse_model",
        "outlook_changed",
        "recall_in_doubt",
        "training_failed",
        "feed_failed",
        "feed_silent",
        "set_aside",
        "expired",
        "parked",
    ]
    message: str
    time: AwareDatetime
    review_id: str | None = None
    paper_id: str | None = None
    feed_id: str | None = None
    closed: AwareDatetime | None = None
    """An alert that no longer holds, such as that of a feed that has recovered, is sent again with this time."""


class DeadLetter(Event):
    """A record that could not be used."""

    id: str
    topic: str
    """The topic that it was meant for."""
    origin: str
    """A file and line, or a topic, partition, offset and line."""
    cause: str
    value: str
    time: AwareDatetime
    whole: bool = True
    """Whether `value` is the record exactly, rather than an excerpt."""
    review_id: str | None = None
    """The review whose own file held it, if any."""
    crashed: bool = False
    """Whether it was set aside because it crashed a stage, rather than refused."""
    closed: bool = False
    """Set on a second copy of the letter when it has been retried or dismissed."""

    @property
    def from_topic(self) -> bool:
        return self.partition is not None

    @property
    def partition(self) -> int | None:
        found = re.match(r"[a-z-]+/(\d+) offset ", self.origin)
        return int(found[1]) if found else None

    @classmethod
    def of(cls, topic: str, origin: str, cause: str, raw: bytes, time: AwareDatetime, *, whole: bool = True) -> Self:
        value = raw[:MAX_KEPT_CHARACTERS].decode(errors="replace")
        return cls(
            id=digest(origin, value),
            topic=topic,
            origin=origin,
            cause=cause,
            value=value,
            time=time,
            whole=whole and value.encode() == raw,
        )
