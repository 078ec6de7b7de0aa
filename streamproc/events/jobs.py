"""What triage, collections and grant links put on internal topics: their models and their records."""

from dataclasses import dataclass
from typing import Literal

from pydantic import AwareDatetime

from streamproc.events.wire import Event, digest, encode

Job = Literal["triage", "collections", "grants"]

JOB_MARK = "/"
"""Starts the name of a job's model. No review's id holds it."""


class JobCard(Event):
    """One version of one job's model."""

    job: Job
    version: int
    time: AwareDatetime
    """When its training began. What people said later has yet to be learnt."""
    funders: tuple[str, ...] = ()
    """For `grants`: the names by which papers acknowledge the funder. They travel here so that all workers agree."""
    learnt: int | None = None
    """How many corrections, link decisions or interactions there were when its training began, if that was noted."""


class JobUpdate(Event):
    """One chunk of a job's model. It is replaced as a review's is."""

    card: JobCard
    digest: str
    chunk: int
    chunks: int
    data: str
    """Base64."""


class JobRecord(Event):
    """Something that a job learns from, such as a grant or a correction. The latest for a kind and a key stands."""

    kind: str
    key: str
    body: str | None
    """JSON, or null to remove the record."""


@dataclass(frozen=True)
class RecordKind[E: Event]:
    """The event that a kind of job record holds. The name is stored with each record, so it can never change."""

    name: str
    event: type[E]

    def record(self, key: str, event: E) -> JobRecord:
        return JobRecord(kind=self.name, key=key, body=encode(event).decode())

    def by_content(self, event: E) -> JobRecord:
        """For an event that has no id, and of which a repeat adds nothing."""
        body = encode(event).decode()
        return JobRecord(kind=self.name, key=digest(body), body=body)
