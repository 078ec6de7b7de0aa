"""The commands that run the system and say how it is doing."""

from pathlib import Path
from typing import Annotated

import typer

from streamproc.cli.opening import opened, reading, settings_of, writing
from streamproc.cli.output import Format, FormatOption, say, show, show_events, show_fields

commands = typer.Typer()
dead_letters = typer.Typer(help="Records that could not be used.", no_args_is_help=True)
commands.add_typer(dead_letters, name="dead-letters")

LetterIds = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="By default, all.")]


@commands.command()
def worker(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="Where to serve /metrics, /healthz and /readyz.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="[default: the first free from 9464]")] = None,
    stages: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="On Kafka, only these of: score, intake, ledger, retrain, look-back."),
    ] = None,
) -> None:
    """Run the stages, and the feeds that are due, until stopped."""
    from streamproc.feeds.scheduling import run_due
    from streamproc.runners.opening import open_worker

    names = [name.strip() for given in stages or () for name in given.split(",")]
    open_worker(settings_of(context), names).run(host, port, chores=[run_due])


@commands.command()
def status(
    context: typer.Context,
    wait: Annotated[bool, typer.Option("--wait", help="Return when all input has been processed.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Lag, outcomes, dead letters, parked decisions, models and feeds."""
    from streamproc.operations import status

    with opened(context) as runner:
        health = status.wait(runner) if wait else status.health(runner)
    if format is Format.JSONL:
        parked = [waiting._asdict() for waiting in health.parked]
        show(format, [health.model_dump(mode="json") | {"parked": parked}], ())
        return
    fields: dict[str, object] = {f"lag: {topic}": records for topic, records in health.lag.items()}
    fields |= {name.replace("_", ": ", 1).replace("_", " "): count for name, count in health.outcomes.items()}
    counts = health.model_dump(exclude={"lag", "outcomes", "parked", "unfinished_imports", "feeds"})
    fields |= {name.replace("_", " "): count for name, count in counts.items()}
    for review_id, kind, number, since in health.parked:
        fields[f"parked {kind}s: {review_id}"] = f"{number} since {since[:19]}, until the review is created or imported"
    fields["unfinished imports"] = ", ".join(health.unfinished_imports)
    fields |= {f"feed: {feed.feed.id}": feed.summary for feed in health.feeds}
    if format is Format.TABLE:
        show_fields(fields)
    else:
        show(format, ({"name": name, "value": value} for name, value in fields.items()), ["name", "value"])


@commands.command()
def alerts(
    context: typer.Context,
    review_id: Annotated[str | None, typer.Option("--review", metavar="ID", help="Only this review's.")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Retractions of included papers, worse models and failing feeds."""
    from streamproc.feeds.managing import list_feeds

    with reading(context) as runner:
        list_feeds(runner)  # raises the alert of a feed that nothing runs
        runner.catch_up()
        if review_id is not None:
            runner.store.ledgers.review(review_id)
        found = [alert for alert in runner.store.alerts() if review_id in (None, alert.review_id)]
    show_events(
        format,
        found,
        {
            "time": lambda it: f"{it.time:%Y-%m-%d %H:%M}",
            "kind": lambda it: it.kind,
            "review_id": lambda it: it.review_id,
            "paper_id": lambda it: it.paper_id,
            "closed": lambda it: it.closed and f"{it.closed:%Y-%m-%d %H:%M}",
            "message": lambda it: it.message,
        },
    )


@dead_letters.command("list")
def list_(context: typer.Context, format: FormatOption = Format.TABLE) -> None:
    """Each with its cause and origin. JSON Lines also hold the record."""
    with reading(context) as runner:
        letters = runner.store.dead_letters()
        show_events(
            format, letters, {"id": lambda it: it.id, "origin": lambda it: it.origin, "cause": lambda it: it.cause}
        )


@dead_letters.command()
def retry(
    context: typer.Context,
    ids: LetterIds = None,
    corrected: Annotated[Path | None, typer.Option(metavar="FILE", help="JSON to send in one letter's place.")] = None,
) -> None:
    """Send them to their topics again. A record that is still bad comes back under a new id."""
    from streamproc.operations import dead_letters

    with writing(context) as runner:
        runner.catch_up()
        letters = dead_letters.chosen(runner, ids or ())
        retried = dead_letters.retry(runner, letters, corrected.read_bytes() if corrected else None)
    say(f"Retried {len(retried):,}.")
    if left := len(letters) - len(retried):
        say(f"{left:,} are left. Mend one from a file in that file, and import it again; give others --corrected.")


@dead_letters.command()
def dismiss(context: typer.Context, ids: LetterIds = None) -> None:
    """Take them off the list."""
    from streamproc.operations import dead_letters

    with writing(context) as runner:
        runner.catch_up()
        dead_letters.dismiss(runner, dead_letters.chosen(runner, ids or ()))
