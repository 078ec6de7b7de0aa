"""Triage: training on labelled papers and corrections, and what a group's editor sees."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, Self

from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.events.topics import Topic
from streamproc.events.wire import digest
from streamproc.jobs import models, records, stream
from streamproc.jobs.feedback import answers_of, paper_key, standing
from streamproc.jobs.triage.events import (
    CORRECTIONS,
    LABELLED_PAPERS,
    SETTINGS,
    Action,
    Correction,
    GroupVerdict,
    LabelledPaper,
    TriagedPaper,
    TriageReport,
    TriageSettings,
)
from streamproc.runners.runner import Runner
from streamproc.stages.jobs import output_message

if TYPE_CHECKING:
    from streamproc.jobs.triage.model import TriageModel

_CLEAR_CHANGE = 10
"""In percentage points of a score."""


class GroupEntry(NamedTuple):
    """A streamed paper as one group sees it."""

    output_id: str
    key: str
    """The same for all the verdicts on one paper."""
    paper: Paper
    verdict: GroupVerdict
    action: Action
    """What a person said, or else the verdict's."""
    is_corrected: bool


def train(runner: Runner, labelled: Sequence[LabelledPaper] | None, settings: TriageSettings | None) -> TriageReport:
    """`labelled` replaces the saved papers. Without it, they are trained on again, by default with their settings."""
    card = models.next_card(runner, "triage", CORRECTIONS)
    model = _fit(runner, labelled, settings)
    # Only now, so that a file that cannot be trained on replaces nothing.
    if labelled is not None:
        records.save(runner, LABELLED_PAPERS, map(LABELLED_PAPERS.by_content, labelled), replace=True)
    records.save(runner, SETTINGS, [SETTINGS.record("", model.report.settings)])
    models.publish_model(runner, card, model.to_bytes())
    return model.report


def refit(runner: Runner) -> bytes:
    return _fit(runner, None, None).to_bytes()


def _fit(runner: Runner, labelled: Sequence[LabelledPaper] | None, settings: TriageSettings | None) -> TriageModel:
    from streamproc.jobs.triage import training

    stored = records.records_of(runner)
    if labelled is None:
        labelled, settings = stored.all(LABELLED_PAPERS), settings or stored.get(SETTINGS, "")
        if not labelled:
            raise UserError("No labelled papers are saved yet. Run `streamproc triage train FILE` on some.")
    records.complete_feedback(runner, CORRECTIONS, chain(training_papers(runner), (one.paper for one in labelled)))
    corrections = records.records_of(runner).all(CORRECTIONS)
    return training.train(labelled, corrections, settings, partial(runner.observer.progressed, "Training"))


def training_papers(runner: Runner) -> Iterator[Paper]:
    yield from (labelled.paper for _, labelled in records.records_of(runner).items(LABELLED_PAPERS))


def look_back(runner: Runner) -> None:
    """Send the current model's verdicts on each streamed paper that has none, or on which it clearly differs."""
    model = model_of(runner)
    sent = {paper_key(one.paper): _Outline.of(one) for one in stream.all_outputs(runner, Topic.TRIAGE, TriagedPaper)}
    for papers in stream.papers_to_look_back_on(runner):
        verdicts = model.score(papers).events()
        changed = (one for one in verdicts if _Outline.of(one).differs_from(sent.get(paper_key(one.paper))))
        runner.publish(output_message(Topic.TRIAGE, one) for one in changed)


class _Outline(NamedTuple):
    """A paper's verdicts, small enough to hold for the whole stream."""

    actions: str
    percentages: bytes

    @classmethod
    def of(cls, triaged: TriagedPaper) -> Self:
        actions = digest(*(part for verdict in triaged.verdicts for part in (verdict.group, verdict.action)))
        return cls(actions, bytes(round(100 * verdict.score) for verdict in triaged.verdicts))

    def differs_from(self, old: Self | None) -> bool:
        if old is None or old.actions != self.actions:
            return True
        return any(
            abs(now - then) >= _CLEAR_CHANGE for now, then in zip(self.percentages, old.percentages, strict=True)
        )


def model_of(runner: Runner) -> TriageModel:
    from streamproc.jobs.triage.model import TriageModel  # loads numba

    return models.model_of(runner, "triage", TriageModel.from_bytes)


def group_named(runner: Runner, name: str) -> str:
    groups = model_of(runner).groups
    found = next((group for group in groups if group.casefold() == name.strip().casefold()), None)
    if found is None:
        raise UserError(f"There is no group {name!r}. `streamproc triage report` shows those there are.")
    return found


def correct(runner: Runner, paper: Paper | str, group: str, action: str, reviewer: str) -> Correction:
    fields = {"paper": paper, "group": group_named(runner, group), "action": action, "reviewer": reviewer}
    return records.save_feedback(runner, CORRECTIONS, fields, training_papers(runner))


def recently_sorted(runner: Runner) -> Iterator[GroupEntry]:
    """Each recent paper's latest verdict for each group, newest paper first."""
    latest: dict[str, TriagedPaper] = {}
    for triaged in stream.recent_outputs(runner, Topic.TRIAGE, TriagedPaper):
        latest.setdefault(paper_key(triaged.paper), triaged)
    return _corrected(runner, latest.values())


def streamed(runner: Runner) -> Iterator[GroupEntry]:
    """Each streamed paper's latest verdicts, in the order in which they were sent."""
    models.ensure_trained(runner, "triage")
    # Two passes, so that only ids are held in memory.
    latest = {paper_key(one.paper): one.id for one in stream.all_outputs(runner, Topic.TRIAGE, TriagedPaper)}
    sent = stream.all_outputs(runner, Topic.TRIAGE, TriagedPaper)
    return _corrected(runner, (one for one in sent if latest.get(paper_key(one.paper), one.id) == one.id))


def _corrected(runner: Runner, papers: Iterable[TriagedPaper]) -> Iterator[GroupEntry]:
    answers = answers_of(records.records_of(runner).all(CORRECTIONS))
    for triaged in papers:
        key, said = paper_key(triaged.paper), standing(answers, triaged.paper)
        for verdict in triaged.verdicts:
            belongs = said.get(verdict.group.casefold())
            action: Action = verdict.action if belongs is None else "keep" if belongs else "discard"
            yield GroupEntry(triaged.id, key, triaged.paper, verdict, action, belongs is not None)
