"""The commands that report on a review, and close its versions."""

from pathlib import Path
from typing import Annotated

import typer

from streamproc.cli.opening import opened, reading
from streamproc.cli.output import Format, FormatOption, results, say, show_events
from streamproc.cli.review import Id, review

commands = typer.Typer()


@commands.command()
def report(
    context: typer.Context,
    review_id: Annotated[str, typer.Argument(metavar="REVIEW")],
    version: Annotated[int | None, typer.Option(metavar="N", help="A frozen version, not today's draft.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="[default: standard output]")] = None,
    counts: Annotated[bool, typer.Option("--counts", help="Only the numbers, as one JSON object.")] = False,
) -> None:
    """Write a review's report as one HTML page: PRISMA flow, search log, model and methods."""
    import orjson

    from streamproc.report.versions import numbers, render

    with reading(context) as runner:
        if counts:
            page = orjson.dumps(numbers(runner, review_id, version), option=orjson.OPT_APPEND_NEWLINE)
        else:
            page = render(runner, review_id, version).encode()
    if output:
        output.write_bytes(page)
        say(f"The report is in {output}.")
    else:
        with results() as out:
            out.buffer.write(page)


@review.command()
def freeze(context: typer.Context, review_id: Id) -> None:
    """Close a version. Its report never changes, and the next one counts from here."""
    from streamproc.report import versions as report

    with opened(context) as runner:
        number = report.freeze(runner, review_id).number
    say(f"Version {number} of {review_id!r} is frozen. `streamproc report {review_id} --version {number}` writes it.")


@review.command()
def versions(context: typer.Context, review_id: Id, format: FormatOption = Format.TABLE) -> None:
    """A review's frozen versions."""
    from streamproc.report import versions as report

    with reading(context) as runner:
        show_events(
            format,
            report.versions(runner.store, review_id),
            {
                "version": lambda it: it.number,
                "frozen": lambda it: f"{it.time:%Y-%m-%d %H:%M %Z}",
                "included": lambda it: it.included,
            },
        )
