"""The commands that move papers: in, to a queue, to a decision."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamproc.cli.files import readings
from streamproc.cli.opening import reading, writing
from streamproc.cli.output import (
    Columns,
    Format,
    FormatOption,
    PaperFormat,
    PaperFormatOption,
    export_papers,
    say,
    show,
    show_events,
    show_fields,
)
from streamproc.cli.receipts import show_receipts

if TYPE_CHECKING:
    from streamproc.desk.scores import PaperScore
    from streamproc.events.outputs import Recommendation

commands = typer.Typer()

ReviewName = Annotated[str, typer.Argument(metavar="REVIEW")]
PaperName = Annotated[str, typer.Argument(metavar="PAPER", help="Its id, DOI or PubMed id.")]
OneReview = Annotated[str | None, typer.Option("--review", metavar="ID", help="Only this review.")]

SCORE_COLUMNS: Columns["Recommendation | PaperScore"] = {
    "review_id": lambda it: it.review_id,
    "paper_id": lambda it: it.paper.id,
    "score": lambda it: it.score,
    "model_version": lambda it: it.model_version,
    "title": lambda it: it.paper.title,
}


class Verdict(StrEnum):
    INCLUDE = "include"
    EXCLUDE = "exclude"
    MAYBE = "maybe"
    UNDO = "undo"


class Status(StrEnum):
    AWAITING = "awaiting"
    INCLUDED = "included"
    EXCLUDED = "excluded"
    MAYBE = "maybe"
    CONFLICT = "conflict"


@commands.command()
def ingest(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    review_id: Annotated[
        str | None, typer.Option("--review", metavar="ID", help="They are its own search results: all reach its queue.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Publish papers, and print a receipt."""
    from streamproc.imports.ingest import ingest
    from streamproc.imports.receipts import IncompleteImportError, Source

    files = [Path("/dev/stdin") if path == Path("-") else path for path in files]
    for path in files:
        path.stat()  # a misspelt name stops the command before anything is published
    with writing(context) as runner:
        try:
            receipts = ingest(runner, [Source.file(path, runner.observer) for path in files], review_id)
        except IncompleteImportError as error:
            runner.settle()
            if error.receipts[0].read or len(files) > 1:
                show_receipts(format, error.receipts)
            raise
    show_receipts(format, receipts)


@commands.command()
def recommendations(
    context: typer.Context, review_id: OneReview = None, format: PaperFormatOption = PaperFormat.TABLE
) -> None:
    """The papers that await a decision, best first."""
    with reading(context) as runner:
        if review_id is not None:
            runner.store.ledgers.review(review_id)
        listed = runner.store.ledgers.listed(review_id, ["awaiting"])
        if format in (PaperFormat.TABLE, PaperFormat.JSONL):
            show_events(format, (listing.recommendation(paper) for listing, paper in listed), SCORE_COLUMNS)
        else:
            export_papers(format, (one.for_export() for one in listed))


@commands.command()
def export(
    context: typer.Context,
    review_id: ReviewName,
    status: Annotated[list[Status] | None, typer.Option(help="Only papers with this status.")] = None,
    format: PaperFormatOption = PaperFormat.TABLE,
) -> None:
    """A review's papers with their decisions, in a form that other screening tools take."""
    statuses: Any = [one.value for one in status or ()]
    with reading(context) as runner:
        listed = runner.store.ledgers.listed(runner.store.ledgers.review(review_id).id, statuses)
        if format is PaperFormat.TABLE:
            rows = ({"paper_id": paper.id, "status": one.status, "title": paper.title} for one, paper in listed)
            show(format, rows, ["paper_id", "status", "title"])
        else:
            export_papers(format, (one.for_export() for one in listed))


@commands.command()
def decide(
    context: typer.Context,
    review_id: ReviewName,
    paper: PaperName,
    decision: Annotated[Verdict, typer.Argument(case_sensitive=False)],
    reviewer: Annotated[str, typer.Option(help="Who decided. Each reviewer's latest decision stands.")] = "",
    reason: str = "",
    note: str = "",
    settle: Annotated[bool, typer.Option("--settle", help="This is the last word on a conflict.")] = False,
) -> None:
    """Record a decision."""
    from streamproc.desk.papers import decide

    with writing(context) as runner:
        runner.catch_up()
        vote = {"decision": decision.value, "reviewer": reviewer, "reason": reason, "note": note, "settles": settle}
        found = decide(runner, review_id, paper, **vote)
    if found:
        say(f"Now {found.listing.status}: {found.paper.title or found.paper.id}")
    else:
        say(
            f"The review did not list {paper!r}. The decision is kept under that id, and joins the paper when it comes."
        )


@commands.command()
def score(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    review_id: OneReview = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="Instead of each review's threshold. 0 prints every pair.")
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Score a file with today's models, and store nothing."""
    from streamproc.desk.scores import scores

    with reading(context) as runner:
        found = scores(runner.store, (one.paper for one in readings([file])), review_id, min_score)
        show_events(format, found, SCORE_COLUMNS)


@commands.command()
def explain(
    context: typer.Context,
    review_id: ReviewName,
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="Its id, DOI, PubMed id or title.")],
    format: FormatOption = Format.TABLE,
) -> None:
    """Say why a paper was or was not sent to a review."""
    from streamproc.desk.papers import explain

    with reading(context) as runner:
        why = explain(runner, review_id, paper)
    fields: dict[str, object] = {"paper": why.paper and (why.paper.title or why.paper.id), "answer": why.summary}
    fields |= {"status": why.status, "answered by": f"the {why.answered_by}"}
    if why.score:
        fields["terms"] = ", ".join(why.score.reasons["terms"])
        for place, near in enumerate(why.score.reasons["nearest"], 1):
            fields[f"nearest {place}"] = "{title} ({id}, {similarity:.2f})".format_map(near)
    if format is Format.TABLE:
        show_fields(fields)
    else:
        show(format, [why.model_dump(exclude_defaults=True) if format is Format.JSONL else fields], list(fields))


@commands.command()
def duplicates(context: typer.Context, review_id: ReviewName, format: FormatOption = Format.TABLE) -> None:
    """A review's merged copies, related versions, and pairs that may be one paper."""
    from streamproc.desk.papers import links

    with reading(context) as runner:
        show(format, (link._asdict() for link in links(runner, review_id)), ["paper_id", "link", "other", "title"])


@commands.command()
def merge(
    context: typer.Context,
    review_id: ReviewName,
    paper: PaperName,
    duplicate: Annotated[str, typer.Argument(metavar="DUPLICATE", help="The paper to merge into it.")],
) -> None:
    """Say that two of a review's papers are one."""
    from streamproc.desk.papers import merge

    with writing(context) as runner:
        runner.catch_up()
        merge(runner, review_id, paper, duplicate)


@commands.command()
def unmerge(
    context: typer.Context,
    review_id: ReviewName,
    paper: PaperName,
    copy: Annotated[int, typer.Option(help="Which copy, as `streamproc duplicates` numbers them.")] = 2,
) -> None:
    """Say that one of a paper's copies is another paper. It then awaits a decision of its own."""
    from streamproc.desk.papers import unmerge

    with writing(context) as runner:
        runner.catch_up()
        unmerge(runner, review_id, paper, copy)
