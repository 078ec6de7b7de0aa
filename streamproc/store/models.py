"""Each review's and each job's current model, folded from `models`."""

from base64 import b64decode
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, get_args

from streamproc.events.jobs import JOB_MARK, Job, JobCard, JobUpdate
from streamproc.events.outputs import ModelCard, ModelUpdate
from streamproc.events.wire import decode, encode
from streamproc.stages.release import JobRelease, Release, model_name
from streamproc.store.database import Database

_OF_A_JOB = f"review GLOB '{JOB_MARK}*'"


class Current(NamedTuple):
    """What names a model's chunks on the topic."""

    version: int
    digest: str
    chunks: int


@lru_cache(maxsize=32_768)
def _card_from(body: bytes) -> ModelCard:
    return decode(ModelCard, body)


class Models:
    """A model is named by its review's id, or by its job after `JOB_MARK`."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def fold(self, update: ModelUpdate | JobUpdate) -> None:
        name, card = model_name(update.card), update.card
        if (current := self.current(name)) and (card.version, update.digest) <= current[:2]:
            return
        whole = f"model {name}/{card.version}.{update.digest}"
        payload = self._db.assemble(whole, update.chunk, update.chunks, b64decode(update.data))
        if payload is not None:
            self._db.execute(
                "REPLACE INTO models (review, version, digest, chunks, card, payload) VALUES (?, ?, ?, ?, ?, ?)",
                (name, card.version, update.digest, update.chunks, encode(card), payload),
            )

    def current(self, name: str) -> Current | None:
        row = self._db.execute("SELECT version, digest, chunks FROM models WHERE review = ?", (name,)).fetchone()
        return Current(*row) if row else None

    def cards(self) -> dict[str, ModelCard]:
        rows = self._db.execute(f"SELECT review, card FROM models WHERE NOT {_OF_A_JOB}")
        return {review: _card_from(card) for review, card in rows}

    def release(self, review_id: str) -> Release | None:
        row = self._db.execute("SELECT card, payload FROM models WHERE review = ?", (review_id,)).fetchone()
        return Release.from_payload(_card_from(row[0]), row[1]) if row else None

    def job_card(self, job: Job) -> JobCard | None:
        card = self._db.value("SELECT card FROM models WHERE review = ?", JOB_MARK + job)
        return decode(JobCard, card) if card else None

    def trained_jobs(self) -> list[Job]:
        return [job for job in get_args(Job) if self.current(JOB_MARK + job)]

    def job_release(self, job: Job) -> JobRelease | None:
        row = self._db.execute("SELECT card, payload FROM models WHERE review = ?", (JOB_MARK + job,)).fetchone()
        return JobRelease(decode(JobCard, row[0]), row[1]) if row else None

    def swaps(self, after: int) -> Iterator[tuple[int, Release | JobRelease]]:
        """The models that came after this swap number, each with its own number."""
        query = f"SELECT id, {_OF_A_JOB}, card, payload FROM models WHERE id > ?"
        for number, is_of_job, card, payload in self._db.execute(query, (after,)):
            if is_of_job:
                yield number, JobRelease(decode(JobCard, card), payload)
            else:
                yield number, Release.from_payload(_card_from(card), payload)

    def since(self, swap: int) -> Iterator[tuple[int, Release]]:
        """As `swaps`, for the reviews alone."""
        return ((number, release) for number, release in self.swaps(swap) if isinstance(release, Release))
