"""The topics, and a record as either runner hands it to a stage."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple


class Topic(StrEnum):
    PAPERS = "papers"
    REVIEWS = "reviews"
    DECISIONS = "decisions"
    MODELS = "models"
    RECOMMENDATIONS = "recommendations"
    ALERTS = "alerts"
    DEAD_LETTERS = "dead-letters"
    INBOX = "inbox"
    ENTRIES = "entries"
    BACKGROUND = "background"
    TRIAGE = "triage"
    CORRECTIONS = "corrections"
    INTERACTIONS = "interactions"
    GRANT_LINKS = "grant-links"
    LINK_DECISIONS = "link-decisions"
    JOB_RECORDS = "job-records"
    RETRAIN_REQUESTS = "retrain-requests"
    LOOK_BACK_REQUESTS = "look-back-requests"
    SNAPSHOTS = "snapshots"
    INSTALLATION = "installation"


JOB_INPUTS = (Topic.CORRECTIONS, Topic.INTERACTIONS, Topic.LINK_DECISIONS)
JOB_OUTPUTS = (Topic.TRIAGE, Topic.GRANT_LINKS)
KEPT = (Topic.JOB_RECORDS,)
"""Topics whose records are the truth on both runners. A backup copies them as they are, and restores them in order."""

NOT_UNPACKED = b"\0not unpacked"
"""The value of a record that stands for a compressed batch which is too large to read."""


class Message(NamedTuple):
    """A record on its way to a topic. Without a partition, its key chooses one; without either, any will do."""

    topic: Topic
    value: bytes | None
    key: bytes | None = None
    partition: int | None = None


class Record(NamedTuple):
    topic: Topic
    partition: int
    offset: int
    timestamp: float
    key: bytes
    value: bytes

    @property
    def source(self) -> str:
        return f"{self.topic}/{self.partition}"

    @property
    def origin(self) -> str:
        return f"{self.source} offset {self.offset}"

    @property
    def time(self) -> datetime:
        # Producers choose their own timestamps, and one beyond the calendar must not stop the stream.
        return datetime.fromtimestamp(min(max(self.timestamp, 0), 2**37), UTC)
