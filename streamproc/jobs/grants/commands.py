"""`streamproc grants`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamproc.cli.opening import opened, reading, writing
from streamproc.cli.output import Columns, Encoding, Format, FormatOption, say, show, show_events
from streamproc.jobs.files import File, JobFile, PaperId, Replace, Reviewer, in_batches, say_recorded

if TYPE_CHECKING:
    from streamproc.jobs.grants.events import GrantLink
    from streamproc.jobs.grants.labels import FundedPaper
    from streamproc.jobs.grants.model import TrainingSummary
    from streamproc.runners.runner import Runner

commands = typer.Typer(help="Find the grants behind papers.", no_args_is_help=True)

KnownPapers = Annotated[
    Path | None, typer.Argument(metavar="[FILE]", help="Papers with `grants`. By default, those last trained on.")
]

_LINK_COLUMNS: Columns[GrantLink] = {
    "paper_id": lambda it: it.paper.id,
    "grant_id": lambda it: it.grant_id,
    "confidence": lambda it: it.confidence,
    "basis": lambda it: it.basis,
    "title": lambda it: it.paper.title,
}


class LinkAnswer(StrEnum):
    CONFIRM = "confirm"
    REJECT = "reject"
    UNDO = "undo"


@commands.command("import")
def import_(
    context: typer.Context,
    file: File,
    replace: Replace = False,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Add or update grants. If there is a model, it is trained again, so that they can be linked."""
    from streamproc.events.wire import validate
    from streamproc.jobs import models
    from streamproc.jobs.grants import service as grants
    from streamproc.jobs.grants.events import Grant

    with writing(context) as runner:
        source = JobFile(file, runner.observer, encoding, whole=replace)
        rows = source.rows(lambda row: validate(Grant, row))
        source.show_receipt(format, grants.import_grants(runner, rows, replace=replace))
        # Even if nothing changed, since the last import may have been cut off before this.
        if models.card_of(runner, "grants"):
            _say_trained(runner, grants.train(runner))


@commands.command()
def train(
    context: typer.Context,
    file: KnownPapers = None,
    funder: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Link streamed papers that acknowledge it. Repeat for each of its names."),
    ] = None,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Learn to link from papers whose grants are known. All decisions on links so far count too."""
    from streamproc.jobs.grants import service as grants

    with writing(context) as runner:
        summary = grants.train(runner, _funded(runner, file, encoding) if file else None, funder or ())
        row = summary.model_dump(exclude={"caveat"})
        show(format, [row], list(row))
        _say_trained(runner, summary)


@commands.command()
def link(
    context: typer.Context,
    file: File,
    top: Annotated[
        int | None, typer.Option(min=1, max=1_000, metavar="K", help="Each paper's K best, whatever their confidence.")
    ] = None,
    format: FormatOption = Format.JSONL,
    encoding: Encoding = None,
) -> None:
    """Print the links that reach the threshold for 95% precision, and store nothing."""
    from streamproc.jobs.grants.service import model_of

    papers = linked = 0

    def links() -> Iterator[GrantLink]:
        nonlocal papers, linked
        for batch in in_batches(JobFile(file, runner.observer, encoding).papers()):
            found = list(model.link(batch, top))
            papers, linked = papers + len(batch), linked + len({id(link.paper) for link in found})
            yield from found

    with opened(context) as runner:
        model = model_of(runner)
        show_events(format, links(), _LINK_COLUMNS)
    if top is None and linked < papers:
        say(f"Papers with a sure link: {linked:,} of {papers:,}. To see the others' best grants, add --top 3.")
    if top is None and model.summary.caveat:
        say(f"note: {model.summary.caveat}")


@commands.command()
def streamed(context: typer.Context, format: FormatOption = Format.TABLE) -> None:
    """The links made on the stream that nobody has rejected, and all that people confirmed."""
    from streamproc.jobs.grants import service as grants

    with reading(context) as runner:
        show_events(format, grants.streamed(runner), _LINK_COLUMNS)


@commands.command()
def confirmed(context: typer.Context, format: FormatOption = Format.TABLE) -> None:
    """Every link that a person has confirmed, with who did and when."""
    from streamproc.jobs.grants.service import CONFIRMED_COLUMNS, confirmed_rows

    with reading(context) as runner:
        show(format, confirmed_rows(runner), CONFIRMED_COLUMNS)


@commands.command()
def decide(
    context: typer.Context,
    paper: PaperId,
    grant: Annotated[str, typer.Argument(metavar="GRANT")],
    decision: Annotated[LinkAnswer, typer.Argument(case_sensitive=False)],
    reviewer: Reviewer = "",
) -> None:
    """Confirm or reject a link. The next training learns from it."""
    from streamproc.jobs.grants.service import decide

    with writing(context) as runner:
        say_recorded(decide(runner, paper, grant, decision.value, reviewer))


@commands.command()
def evaluate(
    context: typer.Context,
    file: KnownPapers = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Of FILE or the grants. By default, grant age.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also compare this encoder, frozen and fine-tuned.")
    ] = None,
    tokens: Annotated[int, typer.Option(min=8, help="How much of each text the encoder reads.")] = 256,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Train on the earliest 70% of the papers, and compare ways of linking on the rest. Nothing is stored."""
    from streamproc.jobs.grants import service as grants
    from streamproc.jobs.grants.breakdown import GRANT_AGE
    from streamproc.jobs.grants.evaluation import evaluate

    with opened(context) as runner:
        papers = _funded(runner, file, encoding) if file else grants.funded_papers(runner)
        runner.observer.progressed("Evaluating", 0, 1)
        evaluation = evaluate(grants.imported(runner), papers, by or [GRANT_AGE], encoder, tokens)
    figures = [dict(row) for row in evaluation.figures]
    show(format, figures, list(figures[0]))
    for check in evaluation.above_threshold:
        precision = "" if check.precision is None else f", with precision {check.precision:.3f}"
        say(f"When {check.orphan_share:.0%} of papers have no imported grant: {check.links:,} links pass{precision}.")


def _funded(runner: Runner, file: Path, encoding: str | None) -> list[FundedPaper]:
    from streamproc.jobs.grants.labels import funded_papers

    return funded_papers(JobFile(file, runner.observer, encoding).readings(lambda found: (found.paper, found.fields)))


def _say_trained(runner: Runner, summary: TrainingSummary) -> None:
    from streamproc.jobs.models import card_of

    say(f"Trained on {summary.grants:,} grants and {summary.papers:,} papers.")
    if summary.caveat:
        say(f"note: {summary.caveat}")
    if (card := card_of(runner, "grants")) and not card.funders:
        say("note: streamed papers are linked only by grant number until you run `grants train --funder NAME`.")
