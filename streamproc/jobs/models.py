"""Publishes a job's model, and loads the current one."""

from collections.abc import Callable
from typing import Any

from streamproc.errors import UserError
from streamproc.events.jobs import JOB_MARK, Job, JobCard, RecordKind
from streamproc.events.topics import Message, Topic
from streamproc.jobs.records import records_of
from streamproc.runners.routing import model_key
from streamproc.runners.runner import Runner
from streamproc.stages.release import JobRelease

FIRST_STEPS: dict[Job, str] = {
    "triage": "Run `streamproc triage train FILE` on papers with a `labels` column.",
    "collections": "Run `streamproc collections interactions FILE`, then `streamproc collections train`.",
    "grants": "Run `streamproc grants import FILE`, then `streamproc grants train FILE`.",
}
_loaded: dict[Job, tuple[str, Any]] = {}
"""Each job's model with its digest. Loading can take seconds, and a page needs it at every request."""


def next_card(runner: Runner, job: Job, learns_from: RecordKind[Any]) -> JobCard:
    """The card of a model whose training begins now. Records that arrive during the training count as still new."""
    old, records = card_of(runner, job), records_of(runner).count(learns_from)
    version, funders = (old.version + 1, old.funders) if old else (1, ())
    return JobCard(job=job, version=version, time=runner.clock(), funders=funders, learnt=records)


def publish_model(runner: Runner, card: JobCard, model: bytes) -> None:
    """It replaces even a model that came during its training. Scorers swap it in before their next batch."""
    runner.catch_up([Topic.MODELS])
    name = JOB_MARK + card.job
    old = runner.store.models.current(name)
    runner.publish(JobRelease(card.model_copy(update={"version": old.version + 1 if old else 1}), model).updates())
    if old:
        keys = (model_key(name, old.version, old.digest, chunk) for chunk in range(old.chunks))
        runner.publish(Message(Topic.MODELS, None, key) for key in keys)


def unlearnt(runner: Runner, card: JobCard, kind: RecordKind[Any]) -> int:
    """How many of the records that the job learns from have come since this model's training began."""
    records = records_of(runner)
    if card.learnt is None:
        return records.dated_after(kind, card.time)[0]
    return max(records.count(kind) - card.learnt, 0)


def card_of(runner: Runner, job: Job) -> JobCard | None:
    runner.catch_up([Topic.MODELS])
    return runner.store.models.job_card(job)


def ensure_trained(runner: Runner, job: Job) -> str:
    """Return the digest of the job's model, without loading it."""
    runner.catch_up([Topic.MODELS])
    current = runner.store.models.current(JOB_MARK + job)
    if current is None:
        raise UserError(f"There is no {job} model yet. {FIRST_STEPS[job]}")
    return current.digest


def model_of[T](runner: Runner, job: Job, from_bytes: Callable[[bytes], T]) -> T:
    latest = ensure_trained(runner, job)
    digest, model = _loaded.get(job, ("", None))
    if digest != latest and (release := runner.store.models.job_release(job)):
        _loaded[job] = latest, (model := from_bytes(release.model))
    loaded: T = model
    return loaded
