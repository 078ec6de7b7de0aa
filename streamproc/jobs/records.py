"""Saves what the jobs learn from: imports, training papers, settings and feedback."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from streamproc.errors import UserError
from streamproc.events.jobs import JobRecord, RecordKind
from streamproc.events.paper import Paper
from streamproc.events.topics import Topic
from streamproc.events.wire import MAX_RECORD_BYTES, Event, InvalidEventError, encode, validate
from streamproc.jobs.feedback import Feedback
from streamproc.jobs.stream import streamed_papers
from streamproc.runners.runner import Runner
from streamproc.store.job_records import JobRecords


class Changes(NamedTuple):
    new: int
    changed: int
    unchanged: int
    removed: int


def records_of(runner: Runner) -> JobRecords:
    runner.catch_up([Topic.MODELS, Topic.JOB_RECORDS])
    return runner.store.jobs


def save[E: Event](
    runner: Runner, kind: RecordKind[E], records: Iterable[JobRecord], *, replace: bool = False
) -> Changes:
    """Publish the records that differ from those saved. With `replace`, all others of the kind are dropped."""
    bodies = {record.key: _checked(record).body for record in records}  # there may be millions, so only their text
    stored = records_of(runner)
    known = stored.keys(kind)
    changes = {key: body for key, body in bodies.items() if key not in known or stored.body(kind.name, key) != body}
    new, differing, dropped = len(bodies.keys() - known), len(changes), sorted(known - bodies.keys()) if replace else []
    changes |= dict.fromkeys(dropped)
    kept = (JobRecord(kind=kind.name, key=key, body=body) for key, body in changes.items())
    runner.publish(with_progress(runner, "Storing", kept, len(changes)))
    return Changes(new, differing - new, len(bodies) - differing, len(dropped))


def _fits(record: JobRecord) -> bool:
    return len(record.body or "") <= MAX_RECORD_BYTES // 8 or len(encode(record)) < MAX_RECORD_BYTES


def _checked(record: JobRecord) -> JobRecord:
    if not _fits(record):
        raise UserError(f"{record.key!r} is too large to keep, so nothing was changed. Shorten it or leave it out.")
    return record


def save_feedback[S: Feedback](
    runner: Runner, kind: RecordKind[S], fields: Mapping[str, object], training_papers: Iterable[Paper]
) -> S:
    """Save what a person says of a paper. If it is named by id alone, its text is looked up and saved too."""
    try:
        feedback = validate(kind.event, {**fields, "time": runner.clock()})
    except InvalidEventError as error:
        raise UserError(str(error)) from None
    if feedback.lacks_text:
        feedback = _with_text(feedback, _look_up(runner, {feedback.paper.id}, training_papers))
    runner.publish([_checked(kind.by_content(feedback))])
    return feedback


def complete_feedback[S: Feedback](runner: Runner, kind: RecordKind[S], training_papers: Iterable[Paper]) -> int:
    """Copy their text into the records that name a paper by id alone, since the stream will forget it.

    Return how many records still lack it.
    """
    bare = {key: feedback for key, feedback in records_of(runner).items(kind) if feedback.lacks_text}
    if not bare:
        return 0
    papers = _look_up(runner, {feedback.paper.id for feedback in bare.values()}, training_papers)
    completed = (kind.record(key, _with_text(one, papers)) for key, one in bare.items() if one.paper.id in papers)
    fitting = [record for record in completed if _fits(record)]
    runner.publish(fitting)
    return len(bare) - len(fitting)


def _look_up(runner: Runner, ids: set[str], training_papers: Iterable[Paper]) -> dict[str, Paper]:
    """Of several papers with one id, the last that was streamed."""
    papers = chain(training_papers, streamed_papers(runner))
    return {paper.id: paper for paper in papers if paper.id in ids and (paper.has_text or paper.authors)}


def _with_text[S: Feedback](feedback: S, papers: Mapping[str, Paper]) -> S:
    return feedback.model_copy(update={"paper": papers.get(feedback.paper.id, feedback.paper)})


def with_progress[T](runner: Runner, task: str, items: Iterable[T], total: int) -> Iterator[T]:
    for done, item in enumerate(items):
        if done % 1_000 == 0:
            runner.observer.progressed(task, done, total)
        yield item
    runner.observer.progressed(task, total, total)
