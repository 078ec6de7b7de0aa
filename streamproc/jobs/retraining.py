"""Keeps the jobs' models up to date: trains again when enough has been learnt, and looks back over the stream."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, Protocol, cast

from pydantic import AwareDatetime

from streamproc.errors import UserError
from streamproc.events.jobs import Job, JobCard, RecordKind
from streamproc.events.outputs import Alert
from streamproc.events.paper import Paper
from streamproc.events.wire import Event, digest
from streamproc.jobs import models, records
from streamproc.jobs.collections.events import INTERACTIONS
from streamproc.jobs.grants.events import KNOWN_GRANTS, LINK_DECISIONS
from streamproc.jobs.triage.events import CORRECTIONS, LABELLED_PAPERS
from streamproc.runners.crashes import Deaths
from streamproc.runners.runner import Runner

_INTERACTIONS_SHARE = 0.1
"""New interactions shape suggestions at once, so the model of collections waits until they have grown by this much."""
_SEARCHES_A_RETENTION = 4
"""How often, while the stream holds a paper, it is searched for the papers that feedback names by id alone."""


class JobProgress(Event):
    """What has been done for one job. It is a job record, so that any worker can go on from it."""

    looked_back: int = 0
    """The last model version that has looked back."""
    searched: AwareDatetime = datetime.fromtimestamp(0, UTC)
    """When the stream was last searched for the text of papers that feedback names by id alone."""
    feedback: int = 0
    """How much feedback there was then."""
    without_text: int = 0
    """How much of it still lacked its text after that."""
    failed: tuple[int, int] = (0, 0)
    """When a training last failed: the model's version, and how many records it had yet to learn."""


PROGRESS = RecordKind("JobProgress", JobProgress)


class _Sources(NamedTuple):
    learns_from: RecordKind[Any]
    training_papers: RecordKind[Any] | None
    """None for collections, which has no feedback on papers, and sends nothing for them."""


_JOBS: dict[Job, _Sources] = {
    "triage": _Sources(CORRECTIONS, LABELLED_PAPERS),
    "grants": _Sources(LINK_DECISIONS, KNOWN_GRANTS),
    "collections": _Sources(INTERACTIONS, None),
}


class _Service(Protocol):
    """A job's `service` module. That of collections has only `refit`."""

    def refit(self, runner: Runner) -> bytes: ...
    def look_back(self, runner: Runner) -> None: ...
    def training_papers(self, runner: Runner) -> Iterable[Paper]: ...


class JobRetrainer:
    """One process at a time should `run` it. Any may ask whether something is `due`."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._idle: object = None

    def due(self) -> bool:
        runner = self._runner
        # Counting a million records takes a while, and only a new record, a new model or the clock changes the answer.
        period = min(max(runner.settings.retrain_wait_seconds / 10, 0.1), 60)
        state = records.records_of(runner).revision(), runner.clock().timestamp() // period
        cards = [runner.store.models.job_card(job) for job in _JOBS]
        if self._idle != (state, cards):
            if any(any(self._steps(job)) for job in _JOBS):
                return True
            self._idle = state, cards
        return False

    def run(self) -> bool:
        """Do what is due. Return whether there was anything."""
        if not self.due():
            return False
        for job in _JOBS:
            for step in self._steps(job):
                step()
        return True

    def _steps(self, job: Job) -> Iterator[Callable[[], None]]:
        """Each is found to be due only when it is asked for, so it sees what the steps before it did."""
        has_papers = _JOBS[job].training_papers is not None
        if has_papers and self._should_search(job):
            yield partial(self._search, job)
        if (card := models.card_of(self._runner, job)) and (cause := self._cause(card)):
            yield partial(self._retrain, card, cause)
        card = models.card_of(self._runner, job)
        if has_papers and card and card.version != self._progress(job).looked_back:
            yield partial(self._look_back, card)

    def _should_search(self, job: Job) -> bool:
        progress, pause = self._progress(job), self._runner.settings.retention / _SEARCHES_A_RETENTION
        if self._runner.store.jobs.count(_JOBS[job].learns_from) != progress.feedback:
            return True
        return progress.without_text > 0 and self._runner.clock() - progress.searched >= pause

    def _search(self, job: Job) -> None:
        runner, kind = self._runner, _JOBS[job].learns_from
        began, count = runner.clock(), records.records_of(runner).count(kind)
        without_text = records.complete_feedback(runner, kind, _service(job).training_papers(runner))
        self._note(job, searched=began, feedback=count, without_text=without_text)

    def _cause(self, card: JobCard) -> str | None:
        """Why the model should be trained again now, if it should. The rule is that of reviews."""
        settings, stored, (kind, papers) = self._runner.settings, self._runner.store.jobs, _JOBS[card.job]
        failed_version, failed_with = self._progress(card.job).failed
        has_failed = failed_version == card.version
        new = models.unlearnt(self._runner, card, kind) - (failed_with if has_failed else 0)
        if new <= 0:
            return None
        share = settings.retrain_share * stored.count(papers) if papers else _INTERACTIONS_SHARE * stored.count(kind)
        if new >= max(settings.retrain_labels, share):
            return "labels"
        if papers is None or has_failed:
            return None
        oldest = stored.dated_after(kind, card.time)[1] or card.time
        return "waited" if self._runner.clock() - oldest >= timedelta(seconds=settings.retrain_wait_seconds) else None

    def _retrain(self, old: JobCard, cause: str) -> None:
        runner, job, kind = self._runner, old.job, _JOBS[old.job].learns_from
        card, new = models.next_card(runner, job, kind), models.unlearnt(runner, old, kind)
        try:
            model = Deaths(runner, "jobs").attempt(job, partial(_service(job).refit, runner))
        except UserError as error:
            model = str(error)
        if isinstance(model, str):
            message = f"The {job} model could not be trained again, so model {old.version} stays in use: {model}"
            alert_id = digest(job, "training_failed", str(old.version), str(new))
            runner.publish([Alert(id=alert_id, kind="training_failed", message=message, time=card.time)])
            self._note(job, failed=(old.version, new))
            return
        # A person who trained meanwhile may have given new papers or settings, so their model stands.
        if models.card_of(runner, job) == old:
            models.publish_model(runner, card, model)
            runner.observer.retrained(cause)

    def _look_back(self, card: JobCard) -> None:
        _service(card.job).look_back(self._runner)
        self._note(card.job, looked_back=card.version)

    def _progress(self, job: Job) -> JobProgress:
        return records.records_of(self._runner).get(PROGRESS, job) or JobProgress()

    def _note(self, job: Job, **done: object) -> None:
        self._runner.publish([PROGRESS.record(job, self._progress(job).model_copy(update=done))])


def _service(job: Job) -> _Service:
    """Loaded only when there is work, since it brings the job's numerical code."""
    return cast(_Service, import_module(f"streamproc.jobs.{job}.service"))
