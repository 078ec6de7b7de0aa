"""What the three jobs do alike: keep their records, publish a model, load it, and read what it sent."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from streamproc.errors import UserError
from streamproc.events.jobs import JOB_MARK, Job, JobCard, JobRecord, RecordKind
from streamproc.events.outputs import DeadLetter
from streamproc.events.paper import Paper
from streamproc.events.topics import Message, Topic
from streamproc.events.wire import MAX_RECORD_BYTES, E, InvalidEventError, decode, encode, validate
from streamproc.jobs.feedback import Feedback
from streamproc.runners.routing import model_key
from streamproc.runners.runner import Runner
from streamproc.stages.look_back import papers_in
from streamproc.stages.records import events_in
from streamproc.stages.release import JobRelease
from streamproc.store.job_records import JobRecords

T = TypeVar("T")
S = TypeVar("S", bound=Feedback)

FIRST_STEPS: dict[Job, str] = {
    "triage": "Run `streamproc triage train FILE` on papers with a `labels` column.",
    "collections": "Run `streamproc collections interactions FILE`, then `streamproc collections train`.",
    "grants": "Run `streamproc grants import FILE`, then `streamproc grants train FILE`.",
}
_loaded: dict[Job, tuple[str, Any]] = {}
"""Each job's model with its digest. Loading can take seconds, and a page needs it at every request."""


class Changes(NamedTuple):
    new: int
    changed: int
    unchanged: int
    removed: int


def records_of(runner: Runner) -> JobRecords:
    runner.catch_up([Topic.MODELS, Topic.JOB_RECORDS])
    return runner.store.jobs


def keep(runner: Runner, kind: RecordKind[E], records: Iterable[JobRecord], *, replace: bool = False) -> Changes:
    """Publish the records that differ from those kept. With `replace`, all others of the kind are dropped."""
    bodies = {record.key: _checked(record).body for record in records}  # there may be millions, so only their text
    stored = records_of(runner)
    known = stored.keys(kind)
    changes = {key: body for key, body in bodies.items() if key not in known or stored.body(kind.name, key) != body}
    new, differing, dropped = len(bodies.keys() - known), len(changes), sorted(known - bodies.keys()) if replace else []
    changes |= dict.fromkeys(dropped)
    kept = (JobRecord(kind=kind.name, key=key, body=body) for key, body in changes.items())
    runner.publish(with_progress(runner, "Storing", kept, len(changes)))
    return Changes(new, differing - new, len(bodies) - differing, len(dropped))


def _checked(record: JobRecord) -> JobRecord:
    if len(record.body or "") > MAX_RECORD_BYTES // 8 and len(encode(record)) >= MAX_RECORD_BYTES:
        raise UserError(f"{record.key!r} is too large to keep, so nothing was changed. Shorten it or leave it out.")
    return record


def record_decision(runner: Runner, kind: RecordKind[S], fields: Mapping[str, object]) -> S:
    """Keep what a person says of a paper. If it is named by id, and the stream has it, its text is kept too."""
    try:
        said = validate(kind.event, {**fields, "time": runner.clock()})
    except InvalidEventError as error:
        raise UserError(str(error)) from None
    said = _with_text(said, streamed_papers(runner, {said.paper.id} if said.lacks_text else set()))
    runner.publish([kind.by_content(said)])
    return said


def decisions(runner: Runner, kind: RecordKind[S]) -> list[S]:
    return records_of(runner).all(kind)


def unlearnt(runner: Runner, kind: RecordKind[S], card: JobCard) -> int:
    """How many decisions were made since this model's training."""
    return sum(said.time is not None and said.time > card.time for said in records_of(runner).all(kind))


def complete_decisions(runner: Runner, kind: RecordKind[S]) -> None:
    """Keep the text of the papers that other programs named by id, since the stream will forget it."""
    kept = dict(records_of(runner).items(kind))
    papers = streamed_papers(runner, {said.paper.id for said in kept.values() if said.lacks_text})
    keep(runner, kind, (kind.record(key, _with_text(said, papers)) for key, said in kept.items()))


def streamed_papers(runner: Runner, wanted: set[str]) -> dict[str, Paper]:
    """Of these ids, those that the stream retains."""
    batches = runner.replay(Topic.PAPERS, "Searching the retained papers") if wanted else ()
    papers = (paper for records in batches for paper in papers_in(records))
    return {paper.id: paper for paper in papers if paper.id in wanted and (paper.has_text or paper.authors)}


def _with_text(said: S, papers: Mapping[str, Paper]) -> S:
    return said.model_copy(update={"paper": papers.get(said.paper.id, said.paper)}) if said.lacks_text else said


def publish_model(runner: Runner, job: Job, model: bytes, began: datetime, funders: tuple[str, ...] = ()) -> None:
    """Scorers swap it in before their next batch."""
    runner.catch_up([Topic.MODELS])
    old = runner.store.models.current(JOB_MARK + job)
    card = JobCard(job=job, version=old.version + 1 if old else 1, time=began, funders=funders)
    runner.publish(JobRelease(card, model).updates())
    if old:
        keys = (model_key(JOB_MARK + job, old.version, old.digest, chunk) for chunk in range(old.chunks))
        runner.publish(Message(Topic.MODELS, None, key) for key in keys)


def card_of(runner: Runner, job: Job) -> JobCard | None:
    runner.catch_up([Topic.MODELS])
    return runner.store.models.job_card(job)


def trained(runner: Runner, job: Job) -> str:
    """The digest of the job's model, without loading it."""
    runner.catch_up([Topic.MODELS])
    current = runner.store.models.current(JOB_MARK + job)
    if current is None:
        raise UserError(f"There is no {job} model yet. {FIRST_STEPS[job]}")
    return current.digest


def model_of(runner: Runner, job: Job, from_bytes: Callable[[bytes], T]) -> T:
    latest = trained(runner, job)
    digest, model = _loaded.get(job, ("", None))
    if digest != latest and (release := runner.store.models.job_release(job)):
        _loaded[job] = latest, (model := from_bytes(release.model))
    loaded: T = model
    return loaded


def recent(runner: Runner, topic: Topic, kind: type[E]) -> Iterator[E]:
    """The latest outputs, newest first."""
    runner.catch_up([topic])
    return runner.store.jobs.recent(topic, kind)


def output(runner: Runner, topic: Topic, kind: type[E], output_id: str) -> E:
    found = runner.store.jobs.output(topic, kind, output_id)
    if found is None:
        raise UserError("That paper is no longer among the recent ones, so nothing was saved. Use the command line.")
    return found


def retained(runner: Runner, topic: Topic, kind: type[E]) -> Iterator[E]:
    """All the outputs that the topic retains, oldest first, and each once."""
    seen: set[bytes] = set()
    for record in (record for records in runner.replay(topic, f"Reading {topic}") for record in records):
        if record.key not in seen:
            seen.add(record.key)
            found = events_in(record, lambda line: decode(kind, line), MAX_RECORD_BYTES)
            yield from (one[1] for one in found if not isinstance(one, DeadLetter))


def with_progress(runner: Runner, task: str, items: Iterable[T], total: int) -> Iterator[T]:
    for done, item in enumerate(items):
        if done % 1_000 == 0:
            runner.observer.progressed(task, done, total)
        yield item
    runner.observer.progressed(task, total, total)


def in_batches(papers: Iterable[Paper]) -> Iterator[list[Paper]]:
    remaining = iter(papers)
    return iter(lambda: list(islice(remaining, 1_000)), [])
