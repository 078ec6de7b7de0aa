"""`streamproc triage`."""

from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamproc.cli.opening import opened, reading, writing
from streamproc.cli.output import Encoding, Format, FormatOption, say, show
from streamproc.jobs.files import File, JobFile, PaperId, Reviewer, in_batches, say_recorded, settings_in

if TYPE_CHECKING:
    from streamproc.formats.records import Reading
    from streamproc.jobs.triage.events import LabelledPaper, TriageReport

commands = typer.Typer(help="Sort papers into review groups.", no_args_is_help=True)

_PAIR_COLUMNS = ["paper_id", "group", "score", "action"]


class CorrectionChoice(StrEnum):
    KEEP = "keep"
    DISCARD = "discard"
    UNDO = "undo"


@commands.command()
def train(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Papers with `labels`. By default, the last file's.")
    ] = None,
    settings: Annotated[
        Path | None, typer.Option("--settings", "--grid", metavar="TOML", help="The grid to search, and the targets.")
    ] = None,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Choose and fit one classifier a group. All corrections so far count too."""
    from streamproc.jobs.triage import service as triage
    from streamproc.jobs.triage.events import TriageSettings

    with writing(context) as runner:
        chosen = settings_in(settings, TriageSettings)
        report = triage.train(
            runner, JobFile(file, runner.observer, encoding).readings(_labelled) if file else None, chosen
        )
    _show_report(format, report, trials=False)


@commands.command()
def report(
    context: typer.Context,
    trials: Annotated[bool, typer.Option("--trials", help="Every algorithm and setting that was tried.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Each group's classifier and thresholds, and how they did on held-out papers."""
    from streamproc.jobs.triage.service import model_of

    with opened(context) as runner:
        _show_report(format, model_of(runner).report, trials=trials)


@commands.command()
def score(context: typer.Context, file: File, format: FormatOption = Format.JSONL, encoding: Encoding = None) -> None:
    """Score a file for every group, and store nothing. CSV has one row a paper."""
    from streamproc.jobs.triage.service import model_of

    with opened(context) as runner:
        batches = map(model_of(runner).score, in_batches(JobFile(file, runner.observer, encoding).papers()))
        if format is Format.JSONL:
            show(format, (pair for verdicts in batches for pair in verdicts.pairs()), ())
        elif format is Format.CSV:
            rows = (row for verdicts in batches for row in verdicts.table())
            show(format, chain([first := next(rows)], rows), list(first))
        else:
            pairs = (pair | {"paper_id": pair["paper"]["id"]} for verdicts in batches for pair in verdicts.pairs())
            show(format, pairs, _PAIR_COLUMNS)


@commands.command()
def streamed(
    context: typer.Context,
    group: Annotated[str | None, typer.Option(help="Only this group.")] = None,
    discarded: Annotated[bool, typer.Option("--discarded", help="Also the pairs that were discarded.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """The streamed papers that each group should keep or consider, oldest first, as people corrected them."""
    from streamproc.jobs.triage import service as triage

    with reading(context) as runner:
        only = group and triage.group_named(runner, group)
        rows = (
            {**dict(one.verdict), "action": one.action, "corrected": one.is_corrected}
            | ({"paper": named} if format is Format.JSONL else {"paper_id": named["id"], **named})
            for one in triage.streamed(runner)
            if (discarded or one.action != "discard") and (not only or one.verdict.group == only)
            for named in [{"id": one.paper.id, "title": one.paper.title}]
        )
        show(format, rows, [*_PAIR_COLUMNS, "corrected", "title"])


@commands.command()
def correct(
    context: typer.Context,
    paper: PaperId,
    group: Annotated[str, typer.Argument(metavar="GROUP")],
    action: Annotated[CorrectionChoice, typer.Argument(case_sensitive=False)],
    reviewer: Reviewer = "",
) -> None:
    """Say whether a paper belongs to a group. The next training learns from it."""
    from streamproc.jobs.triage.service import correct

    with writing(context) as runner:
        say_recorded(correct(runner, paper, group, action.value, reviewer))


def _labelled(found: Reading) -> LabelledPaper:
    from streamproc.events.wire import validate
    from streamproc.jobs.triage.events import LabelledPaper, labels_in

    return validate(LabelledPaper, {"paper": found.paper, "labels": labels_in(found.fields)})


def _show_report(format: Format, report: TriageReport, *, trials: bool) -> None:
    from streamproc.jobs.triage.report import group_rows, trial_rows

    rows = trial_rows(report) if trials else group_rows(report)
    show(format, rows, list(rows[0]))
    say(f"Trained on {report.papers:,} papers. Corrections: {report.corrections:,}.")
    if left_out := report.papers_without_text + report.corrections_without_text:
        say(f"note: left out for want of a title or an abstract: {left_out:,}.")
