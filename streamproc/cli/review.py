"""`streamproc review ...`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamproc.cli.opening import reading, writing
from streamproc.cli.output import Columns, Encoding, Format, FormatOption, say, show, show_fields
from streamproc.cli.receipts import show_receipts
from streamproc.errors import UserError
from streamproc.wording import counted

if TYPE_CHECKING:
    from streamproc.events.source import Holding
    from streamproc.operations.status import Overview

commands = typer.Typer()
review = typer.Typer(no_args_is_help=True, help="Create, change and look at reviews.")
commands.add_typer(review, name="review")

Id = Annotated[str, typer.Argument(metavar="ID", help="The review's name.")]
Title = Annotated[str | None, typer.Option(help="The review's question.")]
Criteria = Annotated[str | None, typer.Option(help="What makes a paper eligible, in words.")]
Target = Annotated[
    float | None,
    typer.Option("--recall-target", "--target", help="The share of relevant papers to send. [default: 0.95]"),
]
ModelName = Annotated[
    str | None, typer.Option(help="blend (default), neighbours, centroid, multi-feature or embeddings.")
]
Follow = Annotated[
    bool | None, typer.Option("--follow/--no-follow", help="Whether the shared stream reaches it. At first it does.")
]
FullText = Annotated[
    bool | None, typer.Option("--full-text/--no-full-text", help="Whether included abstracts go on to a second phase.")
]

_COLUMNS: Columns[Overview] = {
    "id": lambda it: it.review.id,
    "included": lambda it: it.counts["included"],
    "excluded": lambda it: it.counts["excluded"],
    "awaiting": lambda it: it.counts["awaiting"],
    "second_vote": lambda it: it.counts["second_vote"],
    "maybe": lambda it: it.counts["maybe"],
    "conflict": lambda it: it.counts["conflict"],
    "model_version": lambda it: it.card and it.card.version,
    "threshold": lambda it: it.card and it.card.threshold,
    "state": lambda it: "archived" if it.review.archived else "importing" if it.review.importing else "active",
    "title": lambda it: it.review.title,
}


@review.command()
def add(
    context: typer.Context,
    review_id: Id,
    title: Title = None,
    criteria: Criteria = None,
    included: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Papers that were included.")] = None,
    excluded: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Papers that were excluded.")] = None,
    decisions: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Papers with their own labels.")] = None,
    recall_target: Target = None,
    model: ModelName = None,
    follow: Follow = None,
    full_text: FullText = None,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Create a review, or add to one."""
    from streamproc.desk.reviews import describe_review
    from streamproc.imports.own_files import OwnFile
    from streamproc.imports.receipts import InputFile
    from streamproc.imports.sources import add_review

    settings = {"recall_target": recall_target, "model": model}
    described = describe_review(
        review_id, title=title, criteria=criteria, settings=settings, follow=follow, full_text=full_text
    )
    with writing(context) as runner:
        runner.catch_up()
        given: dict[Holding, list[Path] | None] = {"included": included, "excluded": excluded, "decisions": decisions}
        files = [
            OwnFile(InputFile.at(path, runner.observer, encoding), holds)
            for holds in given
            for path in given[holds] or ()
        ]
        if receipts := add_review(runner, described, files):
            show_receipts(format, receipts, with_decisions=True)
    say(f"Review {review_id!r} is saved.")


@review.command("import")
def import_(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    recall_target: Target = None,
    model: ModelName = None,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """One review a file, named after the file, with decisions from its labels."""
    from streamproc.desk.reviews import describe_review
    from streamproc.imports.own_files import OwnFile
    from streamproc.imports.receipts import InputFile
    from streamproc.imports.sources import add_review

    named: dict[str, Path] = {}
    for path in files:
        if named.setdefault(name := Path(path.name.removesuffix(".gz")).stem, path) != path:
            raise UserError(f"{named[name]} and {path} would both become review {name!r}. Rename one of them.")
    receipts, failures = [], []
    with writing(context) as runner:
        runner.catch_up()
        for name, path in named.items():
            described = describe_review(name, settings={"recall_target": recall_target, "model": model})
            try:
                receipts += add_review(
                    runner, described, [OwnFile(InputFile.at(path, runner.observer, encoding), "decisions")]
                )
            except UserError as error:  # one bad file must not keep the other reviews out
                failures.append(str(error))
    if receipts:
        show_receipts(format, receipts, with_decisions=True)
    for receipt in receipts:
        if not receipt.decisions:
            say(f"note: {receipt.source} has no labels, so its papers await a decision. Labels are 1 or 0.")
    if failures:
        raise UserError("; ".join(failures))


@review.command("set")
def set_(
    context: typer.Context,
    review_id: Id,
    title: Title = None,
    criteria: Criteria = None,
    recall_target: Target = None,
    model: ModelName = None,
    follow: Follow = None,
    full_text: FullText = None,
    stop_words: Annotated[str | None, typer.Option(help="drop or keep.")] = None,
    numbers: Annotated[str | None, typer.Option(help="drop or keep.")] = None,
    word_forms: Annotated[str | None, typer.Option(help="words, stems or lemmas.")] = None,
    encoder: Annotated[str | None, typer.Option(help="For embeddings: a model's name or folder.")] = None,
    audit_share: Annotated[
        float | None, typer.Option(help="The most of the reading that is a sample to measure recall. [default: 0.05]")
    ] = None,
) -> None:
    """Change a review's question or its model. The retained papers are then scored again."""
    from streamproc.desk.reviews import change_review, describe_review

    settings = {"recall_target": recall_target, "model": model, "encoder": encoder, "audit_share": audit_share}
    settings |= {"stop_words": stop_words, "numbers": numbers, "word_forms": word_forms}
    change = describe_review(
        review_id, title=title, criteria=criteria, settings=settings, follow=follow, full_text=full_text
    )
    if change == describe_review(review_id):
        raise UserError("Say what to change, such as --recall-target 0.99. `--help` lists the options.")
    with writing(context) as runner:
        change_review(runner, change)
    say(f"Review {review_id!r} is changed. `streamproc review show {review_id}` says what to expect of it.")


@review.command("list")
def list_(context: typer.Context, format: FormatOption = Format.TABLE) -> None:
    """Every review's counts, model version and threshold."""
    from streamproc.operations.status import overviews

    with reading(context) as runner:
        show(format, map(_row, overviews(runner.store)), list(_COLUMNS))


@review.command("show")
def show_(context: typer.Context, review_id: Id, format: FormatOption = Format.TABLE) -> None:
    """One review, with the recall and the reading load to expect of its model."""
    from streamproc.desk.missing import measured_recall, recall_in_words
    from streamproc.operations.status import overviews

    with reading(context) as runner:
        measured = measured_recall(runner.store, review_id)
        overview = next(overview for overview in overviews(runner.store) if overview.review.id == review_id)
    card = overview.card
    row = _row(overview) | {"criteria": overview.review.criteria}
    row |= (card.settings if card else overview.review.settings).model_dump(
        include={"model", "recall_target", "audit_share"}
    )
    if format is not Format.TABLE:
        outlook = card.outlook.model_dump(exclude={"threshold"}) if card else {}
        row |= {f"expected_{name}" if "recall" in name else name: value for name, value in outlook.items()}
        row |= {
            "measured_recall": measured and measured.recall,
            "measured_recall_interval": measured and measured.interval,
        }
        show(format, [row], list(row))
    else:
        recall = overview.outlook_in_words() | {"measured recall": recall_in_words(measured) if measured else ""}
        show_fields({name.replace("_", " "): value for name, value in row.items()} | recall)


@review.command()
def archive(
    context: typer.Context,
    review_id: Id,
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back, and score the retained papers for it.")] = False,
) -> None:
    """Stop recommending papers to a review. Its papers and votes stay."""
    from streamproc.desk.reviews import change_review, describe_review

    with writing(context) as runner:
        change_review(runner, describe_review(review_id, archived=not undo))


@review.command()
def delete(
    context: typer.Context,
    review_id: Id,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for a confirmation.")] = False,
) -> None:
    """Erase a review, with its papers, votes, notes, feeds and frozen reports. This cannot be undone."""
    from streamproc.desk.reviews import delete_review

    with writing(context) as runner:
        runner.catch_up()
        papers = runner.store.ledgers.stage_counts(runner.store.ledgers.review(review_id).id)[review_id].total()
        warning = (
            f"This erases review {review_id!r} for good, with its {counted(papers, 'paper')} and every vote and note."
        )
        if not yes and not sys.stdin.isatty():
            raise UserError(f"{warning} Add --yes to confirm.")
        if not yes and typer.prompt(f"{warning} To confirm, type its id", err=True) != review_id:
            raise UserError("Nothing was deleted.")
        delete_review(runner, review_id)
    say(f"Review {review_id!r} is deleted.")


@review.command("look-back")
def look_back(context: typer.Context, review_id: Id) -> None:
    """Rebuild the model, and score again the retained papers that were passed over."""
    from streamproc.desk.reviews import change_review, describe_review

    with writing(context) as runner:
        change_review(runner, describe_review(review_id, look_back=True))
    say(f"`streamproc recommendations --review {review_id}` shows what it finds.")


def _row(overview: Overview) -> dict[str, object]:
    """The table shows `_COLUMNS`. JSON has every stage."""
    counts = {name: count for name, count in overview.counts.items() if name not in _COLUMNS}
    return {name: cell(overview) for name, cell in _COLUMNS.items()} | counts | {"follow": overview.review.follow}


@review.command("near-misses")
def near_misses(
    context: typer.Context,
    review_id: Id,
    limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 100,
    pull: Annotated[list[str] | None, typer.Option(metavar="PAPER", help="Put this one in the queue instead.")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """The papers of the stream that fell just short of the threshold, closest first."""
    from streamproc.desk import missing

    if pull:
        with writing(context) as runner:
            runner.catch_up()
            for name in pull:
                say(f"{missing.pull_in(runner, review_id, name).paper.id} is in the queue.")
        return
    with reading(context) as runner:
        rows = [
            {"key": one.key, "paper_id": one.paper.id, "title": one.paper.title}
            | missing.near_miss_columns(runner.store, one)
            for one in missing.near_misses(runner.store, review_id, limit)
        ]
    show(format, rows, ["key", "paper_id", "score", "threshold", "chance", "warnings", "title"])
