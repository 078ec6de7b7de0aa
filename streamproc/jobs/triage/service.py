"""Triage: training on labelled papers and corrections, and what a group's editor sees."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.events.topics import Topic
from streamproc.jobs import service as jobs
from streamproc.jobs.feedback import answers_of, standing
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

if TYPE_CHECKING:
    from streamproc.jobs.triage.model import TriageModel


class GroupEntry(NamedTuple):
    """A streamed paper as one group sees it."""

    output_id: str
    paper: Paper
    verdict: GroupVerdict
    action: Action
    """What a person said, or else the verdict's."""
    is_corrected: bool


def train(runner: Runner, labelled: Sequence[LabelledPaper] | None, settings: TriageSettings | None) -> TriageReport:
    """`labelled` replaces the kept papers. Without it, they are trained on again, by default with their settings."""
    from streamproc.jobs.triage import training

    began, stored = runner.clock(), jobs.records_of(runner)
    if labelled is None:
        labelled, settings = stored.all(LABELLED_PAPERS), settings or stored.get(SETTINGS, "")
        if not labelled:
            raise UserError("No labelled papers are kept yet. Run `streamproc triage train FILE` on some.")
    jobs.complete_decisions(runner, CORRECTIONS)
    corrections = jobs.decisions(runner, CORRECTIONS)
    model = training.train(labelled, corrections, settings, partial(runner.observer.progressed, "Training"))
    # Only now, so that a file that cannot be trained on replaces nothing.
    jobs.keep(runner, LABELLED_PAPERS, map(LABELLED_PAPERS.by_content, labelled), replace=True)
    jobs.keep(runner, SETTINGS, [SETTINGS.record("", model.report.settings)])
    jobs.publish_model(runner, "triage", model.to_bytes(), began)
    return model.report


def model_of(runner: Runner) -> "TriageModel":
    from streamproc.jobs.triage.model import TriageModel  # loads numba

    return jobs.model_of(runner, "triage", TriageModel.from_bytes)


def group_named(runner: Runner, name: str) -> str:
    groups = model_of(runner).groups
    found = next((group for group in groups if group.casefold() == name.strip().casefold()), None)
    if found is None:
        raise UserError(f"There is no group {name!r}. `streamproc triage report` shows those there are.")
    return found


def correct(runner: Runner, paper: Paper | str, group: str, action: str, reviewer: str) -> Correction:
    fields = {"paper": paper, "group": group_named(runner, group), "action": action, "reviewer": reviewer}
    return jobs.record_decision(runner, CORRECTIONS, fields)


def recently_sorted(runner: Runner) -> Iterator[GroupEntry]:
    """Each recent paper's latest verdict for each group, newest paper first."""
    latest: dict[tuple[str, str], TriagedPaper] = {}
    for triaged in jobs.recent(runner, Topic.TRIAGE, TriagedPaper):
        latest.setdefault((triaged.paper.id, triaged.paper.title), triaged)
    return _corrected(runner, latest.values())


def streamed(runner: Runner) -> Iterator[GroupEntry]:
    """Every retained verdict, oldest first."""
    jobs.trained(runner, "triage")
    return _corrected(runner, jobs.retained(runner, Topic.TRIAGE, TriagedPaper))


def _corrected(runner: Runner, papers: Iterable[TriagedPaper]) -> Iterator[GroupEntry]:
    answers = answers_of(jobs.decisions(runner, CORRECTIONS))
    for triaged in papers:
        said = standing(answers, triaged.paper)
        for verdict in triaged.verdicts:
            belongs = said.get(verdict.group.casefold())
            action: Action = verdict.action if belongs is None else "keep" if belongs else "discard"
            yield GroupEntry(triaged.id, triaged.paper, verdict, action, belongs is not None)
