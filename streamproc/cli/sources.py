"""`streamproc source ...`"""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamproc.cli.opening import reading, writing
from streamproc.cli.output import Encoding, Format, FormatOption, say, show
from streamproc.cli.receipts import show_receipts

if TYPE_CHECKING:
    from streamproc.events.source import SearchDetails

commands = typer.Typer()
source = typer.Typer(no_args_is_help=True, help="The files, feeds and other ways by which papers came to a review.")
commands.add_typer(source, name="source")

ReviewName = Annotated[str, typer.Argument(metavar="REVIEW")]
SourceId = Annotated[str, typer.Argument(metavar="ID", help="As `source list` shows it.")]
Database = Annotated[str | None, typer.Option(help="The database that was searched, such as Embase.")]
Platform = Annotated[str | None, typer.Option(help="Where it was searched, such as Ovid.")]
Strategy = Annotated[str | None, typer.Option(help="The search, as it was run.")]
Searched = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DAY", help="When, as YYYY-MM-DD.")]
SearchMethod = Annotated[
    str | None, typer.Option(help="database (default), register, citations, websites, organisations or other.")
]

_COLUMNS = ["id", "name", "kind", "added", "read", "new", "seen_before", "unreadable", "decisions", "state"]


def search_details(
    before: SearchDetails | None = None, searched: datetime | None = None, **given: str | None
) -> SearchDetails:
    """Options that are None were not given."""
    from streamproc.errors import UserError
    from streamproc.events.source import SearchDetails
    from streamproc.events.wire import InvalidEventError, validate

    fields = {
        name: value for name, value in {**given, "searched": searched and searched.date()}.items() if value is not None
    }
    try:
        return validate(SearchDetails, (before.model_dump() if before else {}) | fields)
    except InvalidEventError as error:
        raise UserError(str(error)) from None


@source.command("list")
def list_(context: typer.Context, review_id: ReviewName, format: FormatOption = Format.TABLE) -> None:
    """A row for each source, with its receipt."""
    from streamproc.imports.sources import list_sources, source_row

    with reading(context) as runner:
        rows = map(source_row, list_sources(runner.store, runner.store.ledgers.review(review_id)))
        show(
            format,
            (row | {"added": str(row["added"])[:10]} if format is Format.TABLE else row for row in rows),
            _COLUMNS,
        )


@source.command()
def remove(context: typer.Context, review_id: ReviewName, source_id: SourceId) -> None:
    """Take back a source's papers and decisions, as if it had never come. Papers that people have voted on stay."""
    from streamproc.imports.sources import remove_source

    with writing(context) as runner:
        runner.settle()
        runner.catch_up()
        words = remove_source(runner, review_id, source_id)
    say(words)


@source.command()
def restore(context: typer.Context, review_id: ReviewName, source_id: SourceId) -> None:
    """Bring back a source that was removed."""
    from streamproc.imports.sources import restore_source

    with writing(context) as runner:
        runner.catch_up()
        words = restore_source(runner, review_id, source_id)
    say(words)


@source.command()
def replace(
    context: typer.Context,
    review_id: ReviewName,
    source_id: SourceId,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Put a corrected file in a source's place."""
    from streamproc.imports.receipts import InputFile
    from streamproc.imports.sources import replace_source

    with writing(context) as runner:
        runner.settle()
        runner.catch_up()
        receipt = replace_source(runner, review_id, source_id, InputFile.at(file, runner.observer, encoding))
    show_receipts(format, [receipt], with_decisions=bool(receipt.decisions))


@source.command("set")
def set_(
    context: typer.Context,
    review_id: ReviewName,
    source_id: SourceId,
    name: Annotated[str | None, typer.Option(help="What to call it.")] = None,
    database: Database = None,
    platform: Platform = None,
    strategy: Strategy = None,
    searched: Searched = None,
    method: SearchMethod = None,
) -> None:
    """Change what the search log says of a source."""
    from streamproc.imports.sources import describe_source, find_source

    with writing(context) as runner:
        runner.catch_up()
        before = find_source(runner.store, review_id, source_id).search
        search = search_details(
            before, searched, database=database, platform=platform, strategy=strategy, method=method
        )
        describe_source(runner, review_id, source_id, name=name, search=search)
