"""`streamproc study ...`"""

from typing import Annotated

import typer

from streamproc.cli.opening import reading, writing
from streamproc.cli.output import Format, FormatOption, say, show_events
from streamproc.cli.sources import ReviewName

commands = typer.Typer()
study = typer.Typer(no_args_is_help=True, help="Which papers report one study.")
commands.add_typer(study, name="study")

PaperName = Annotated[str, typer.Argument(metavar="PAPER", help="Its id, DOI or PubMed id.")]


@study.command()
def link(
    context: typer.Context,
    review_id: ReviewName,
    papers: Annotated[list[str], typer.Argument(metavar="PAPER PAPER...", help="Their ids, DOIs or PubMed ids.")],
) -> None:
    """Say that these papers, and all that are linked to them, report one study."""
    from streamproc.desk import studies

    with writing(context) as runner:
        runner.settle()
        runner.catch_up()
        studies.link(runner, review_id, papers)
    say("They count as one study.")


@study.command()
def unlink(context: typer.Context, review_id: ReviewName, paper: PaperName) -> None:
    """Make a paper a study of its own."""
    from streamproc.desk import studies

    with writing(context) as runner:
        runner.settle()
        runner.catch_up()
        studies.unlink(runner, review_id, paper)
    say("It counts as a study of its own.")


@study.command("set")
def set_(
    context: typer.Context,
    review_id: ReviewName,
    paper: PaperName,
    name: Annotated[str | None, typer.Option(help="What the report calls it. [default: first author and year]")] = None,
    status: Annotated[str | None, typer.Option(help="ongoing, awaiting (classification) or assessed.")] = None,
) -> None:
    """Name the study that a paper reports, or mark it as ongoing or awaiting classification."""
    from streamproc.desk.studies import describe_study

    with writing(context) as runner:
        runner.settle()
        runner.catch_up()
        describe_study(runner, review_id, paper, name=name, status=status)


@study.command("list")
def list_(context: typer.Context, review_id: ReviewName, format: FormatOption = Format.TABLE) -> None:
    """The studies that have a paper which is included, or awaits its full text."""
    from streamproc.desk.studies import list_studies

    with reading(context) as runner:
        show_events(
            format,
            list_studies(runner.store.ledgers, review_id),
            {
                "name": lambda it: it.name,
                "status": lambda it: it.status,
                "papers": lambda it: " ".join(paper.key for paper in it.papers),
            },
        )


@study.command()
def suggest(context: typer.Context, review_id: ReviewName, format: FormatOption = Format.TABLE) -> None:
    """Papers that seem to report one study: they give one registry number, or are versions of one paper."""
    from streamproc.desk.studies import suggested_studies

    with reading(context) as runner:
        show_events(
            format,
            suggested_studies(runner.store.ledgers, review_id),
            {"papers": lambda it: " ".join(paper.key for paper in it.papers), "why": lambda it: it.why},
        )
