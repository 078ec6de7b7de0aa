"""The commands that report on a review, and close its versions."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from streamproc.cli.opening import opened, reading
from streamproc.cli.output import Format, FormatOption, results, say, show_events, show_fields
from streamproc.cli.review import Id, review
from streamproc.errors import UserError

commands = typer.Typer()


class FileFormat(StrEnum):
    HTML = "html"
    DOCX = "docx"
    SVG = "svg"
    PNG = "png"
    CSV = "csv"


@commands.command()
def report(
    context: typer.Context,
    review_id: Annotated[str, typer.Argument(metavar="REVIEW")],
    version: Annotated[int | None, typer.Option(metavar="N", help="A frozen version, not today's draft.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="[default: standard output]")] = None,
    format: Annotated[FileFormat | None, typer.Option(help="[default: by the output's ending, or html]")] = None,
    whole: Annotated[
        bool, typer.Option("--whole", help="Draw the whole review, not the time since its last version.")
    ] = False,
    counts: Annotated[bool, typer.Option("--counts", help="Only the numbers, as one JSON object.")] = False,
) -> None:
    """Write a review's report as HTML or Word, its PRISMA flow diagram as SVG or PNG, or its counts as CSV."""
    import orjson

    from streamproc.report.versions import numbers, render

    ending = output.suffix[1:].lower() if output else ""
    chosen: Any = format.value if format else ending if ending in list(FileFormat) else "html"
    if counts and format:
        raise UserError("--counts prints JSON. For a table of the counts, give --format csv alone.")
    with reading(context) as runner:
        if counts:
            data = orjson.dumps(numbers(runner, review_id, version), option=orjson.OPT_APPEND_NEWLINE)
        else:
            data = render(runner, review_id, version).to(chosen, whole=whole)
    if output:
        output.write_bytes(data)
        say(f"The report is in {output}.")
        return
    with results() as out:
        if chosen in ("docx", "png") and out.isatty():
            raise UserError(f"That cannot be shown here. Add `--output report.{chosen}` to the command.")
        out.buffer.write(data)


@review.command()
def freeze(
    context: typer.Context,
    review_id: Id,
    reason: Annotated[str, typer.Option(help="What prompted this version. The report says so.")] = "",
) -> None:
    """Close a version. Its report never changes, and the next one counts from here."""
    from streamproc.report import versions as report

    with opened(context) as runner:
        number = report.freeze(runner, review_id, reason=reason).number
    say(f"Version {number} of {review_id!r} is frozen. `streamproc report {review_id} --version {number}` writes it.")


@review.command()
def plan(
    context: typer.Context,
    review_id: Id,
    search_months: Annotated[int | None, typer.Option(metavar="N", help="Search again every N months.")] = None,
    republish_studies: Annotated[int | None, typer.Option(metavar="N", help="Republish after N new studies.")] = None,
    republish_months: Annotated[int | None, typer.Option(metavar="N", help="Republish after N months.")] = None,
    retirement: Annotated[str | None, typer.Option(help="When the review will cease to be kept up to date.")] = None,
) -> None:
    """Show or change when a living review is searched and republished. 0 takes a number out of the plan."""
    from streamproc.desk.living import change_plan, living_status

    numbers = {
        "search_months": search_months,
        "republish_studies": republish_studies,
        "republish_months": republish_months,
    }
    fields: dict[str, object] = {name: number or None for name, number in numbers.items() if number is not None}
    with reading(context) as runner:
        change_plan(runner, review_id, fields | ({} if retirement is None else {"retirement": retirement}))
        status = living_status(runner, review_id)
    shown = {"new studies": status.republishing.new_studies, "new version due": "; ".join(status.republishing.reasons)}
    show_fields({name.replace("_", " "): value for name, value in status.plan} | shown)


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
