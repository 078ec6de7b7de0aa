"""The commands that move papers: in, to a queue, to a decision."""

import shutil
import sys
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from streamproc.cli import sources
from streamproc.cli.files import readings
from streamproc.cli.opening import reading, writing
from streamproc.cli.output import (
    Columns,
    Encoding,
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
from streamproc.errors import UserError

if TYPE_CHECKING:
    from streamproc.desk.scores import PaperScore
    from streamproc.events.outputs import Recommendation

commands = typer.Typer()

ReviewName = Annotated[str, typer.Argument(metavar="REVIEW")]
PaperName = Annotated[str, typer.Argument(metavar="PAPER", help="Its id, DOI or PubMed id.")]
OneReview = Annotated[str | None, typer.Option("--review", metavar="ID", help="Only this review.")]

SCORE_COLUMNS: Columns[Recommendation | PaperScore] = {
    "review_id": lambda it: it.review_id,
    "paper_id": lambda it: it.paper.id,
    "score": lambda it: it.score,
    "model_version": lambda it: it.model_version,
    "title": lambda it: it.paper.title,
    "chance": lambda it: it.chance,
}


class VerdictChoice(StrEnum):
    INCLUDE = "include"
    EXCLUDE = "exclude"
    MAYBE = "maybe"
    NOT_RETRIEVED = "not-retrieved"
    UNDO = "undo"


class PhaseChoice(StrEnum):
    ABSTRACT = "abstract"
    FULL_TEXT = "full-text"


class StageChoice(StrEnum):
    AWAITING = "awaiting"
    UNSCREENED = "unscreened"
    SECOND_VOTE = "second_vote"
    CONFLICT = "conflict"
    MAYBE = "maybe"
    INCLUDED = "included"
    EXCLUDED = "excluded"
    NOT_RETRIEVED = "not_retrieved"
    SET_ASIDE = "set_aside"
    FILTERED = "filtered"
    FULL_TEXT = "full_text"


@commands.command()
def ingest(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    review_id: Annotated[
        str | None, typer.Option("--review", metavar="ID", help="They are its own search results, and go to it alone.")
    ] = None,
    only_likely: Annotated[
        bool, typer.Option("--only-likely", help="With --review: queue only those that pass its threshold.")
    ] = False,
    database: sources.Database = None,
    platform: sources.Platform = None,
    strategy: sources.Strategy = None,
    searched: sources.Searched = None,
    method: sources.SearchMethod = None,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Publish papers to the shared stream, or to one review, and print a receipt."""
    from streamproc.imports.ingest import ingest
    from streamproc.imports.receipts import IncompleteImportError, InputFile

    described = {"database": database, "platform": platform, "strategy": strategy, "method": method}
    if review_id is None and (only_likely or searched or any(described.values())):
        raise UserError("Those options describe one review's own search. Name the review with --review.")
    files = [_standard_input(context) if path == Path("-") else path for path in files]
    for path in files:
        path.stat()  # a misspelt name stops the command before anything is published
    with writing(context) as runner:
        inputs = [InputFile.at(path, runner.observer, encoding) for path in files]
        try:
            if review_id is None:
                receipts = ingest(runner, inputs)
            else:
                from streamproc.imports.own_files import OwnFile
                from streamproc.imports.sources import add_files

                search = sources.search_details(None, searched, **described)
                receipts = add_files(runner, review_id, [OwnFile(one, "search", only_likely, search) for one in inputs])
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
    """The papers whose abstracts await a first or a second vote, best first."""
    from streamproc.desk.exports import export_rows, recommendations
    from streamproc.review.stages import AWAITING
    from streamproc.wording import warnings_in

    with reading(context) as runner:
        if review_id is not None:
            runner.store.ledgers.review(review_id)
        listed = runner.store.ledgers.listed(review_id, AWAITING, "abstract")
        offers = recommendations(runner.store, listed)
        if format is PaperFormat.JSONL:
            show_events(format, (offer for offer, _ in offers), SCORE_COLUMNS)
        elif format is PaperFormat.TABLE:
            rows = (
                {name: cell(offer) for name, cell in SCORE_COLUMNS.items()} | {"warnings": warnings_in(notices)}
                for offer, notices in offers
            )
            show(format, rows, [*SCORE_COLUMNS, "warnings"])
        else:
            export_papers(format, export_rows(runner.store.ledgers, listed, viewer=""))


@commands.command()
def export(
    context: typer.Context,
    review_id: ReviewName,
    stage: Annotated[
        list[StageChoice] | None,
        typer.Option("--stage", "--status", help="Only papers at this stage. By default, all but the filtered."),
    ] = None,
    reviewer: Annotated[str, typer.Option(help="Also this reviewer's own votes that are still blind.")] = "",
    format: PaperFormatOption = PaperFormat.TABLE,
) -> None:
    """A review's papers with their decisions, in a form that other screening tools take."""
    from streamproc.desk.exports import export_rows
    from streamproc.events.entries import Listing
    from streamproc.review.stages import is_among, stage_in_words
    from streamproc.wording import warnings_in

    with reading(context) as runner:
        every = runner.store.ledgers.listed(runner.store.ledgers.review(review_id).id)
        listed = (one for one in every if is_among(one.listing, stage or ["all"]))

        def stage_of(listing: Listing) -> str:
            warnings = warnings_in(runner.store.ledgers.notices_on(listing))
            return "; ".join(filter(None, (stage_in_words(listing), warnings)))

        if format is PaperFormat.TABLE:
            rows = ({"paper_id": paper.id, "stage": stage_of(one), "title": paper.title} for one, paper in listed)
            show(format, rows, ["paper_id", "stage", "title"])
        else:
            export_papers(format, export_rows(runner.store.ledgers, listed, reviewer))


@commands.command()
def decide(
    context: typer.Context,
    review_id: ReviewName,
    paper: PaperName,
    decision: Annotated[VerdictChoice, typer.Argument(case_sensitive=False)],
    reviewer: Annotated[str, typer.Option(help="Who decided. Each reviewer's latest decision stands.")] = "",
    reason: str = "",
    note: str = "",
    settle: Annotated[bool, typer.Option("--settle", help="This is the last word on a conflict.")] = False,
    phase: Annotated[PhaseChoice, typer.Option(case_sensitive=False)] = PhaseChoice.ABSTRACT,
) -> None:
    """Record a decision."""
    from streamproc.desk.papers import decide
    from streamproc.review.ballots import lacks_reason
    from streamproc.review.stages import stage_in_words

    with writing(context) as runner:
        runner.catch_up()
        vote = {"decision": decision.value, "reviewer": reviewer, "reason": reason, "note": note, "settles": settle}
        found = decide(runner, review_id, paper, phase=phase.value, **vote)
    if found:
        say(f"Now {stage_in_words(found.listing)}: {found.paper.title or found.paper.id}")
    else:
        say(
            f"The review did not list {paper!r}. The decision is kept under that id, and joins the paper when it comes."
        )
    if lacks_reason(decision, reason, phase.value):
        say("note: the report needs a reason for each excluded full text. Decide again with --reason to give one.")


@commands.command()
def score(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    review_id: OneReview = None,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="Instead of each review's threshold. 0 prints every pair.")
    ] = None,
    lean: Annotated[
        bool, typer.Option("--lean", help="Print only the review's id, the paper's id and the score.")
    ] = False,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Score a file with today's models, and store nothing."""
    from streamproc.desk.scores import lean_scores, scores

    with reading(context) as runner:
        papers = (one.paper for one in readings([file], encoding))
        if not lean:
            show_events(format, scores(runner.store, papers, review_id, min_score), SCORE_COLUMNS)
            return
        pairs, columns = lean_scores(runner.store, papers, review_id, min_score), ["review_id", "paper_id", "score"]
        if format is Format.JSONL:
            show(format, ({"review_id": one, "paper": {"id": paper}, "score": it} for one, paper, it in pairs), columns)
        else:
            show(format, (dict(zip(columns, pair, strict=True)) for pair in pairs), columns)


@commands.command()
def explain(
    context: typer.Context,
    review_id: ReviewName,
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="Its id, DOI, PubMed id or title.")],
    format: FormatOption = Format.TABLE,
) -> None:
    """Say why a paper was or was not sent to a review."""
    from streamproc.desk.papers import explain
    from streamproc.wording import warnings_in

    with reading(context) as runner:
        why = explain(runner, review_id, paper)
    fields: dict[str, object] = {"paper": why.paper and (why.paper.title or why.paper.id), "answer": why.summary}
    fields |= {"stage": why.stage, "answered by": f"the {why.answered_by}", "warnings": warnings_in(why.notices)}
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
    from streamproc.desk.papers import Link, links

    with reading(context) as runner:
        show(format, (link._asdict() for link in links(runner, review_id)), Link._fields)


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


def _standard_input(context: typer.Context) -> Path:
    """Copied into a file that lasts as long as the command, since Windows has no name for it."""
    path = Path(context.with_resource(TemporaryDirectory())) / "stdin"
    with path.open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer, file)
    return path
