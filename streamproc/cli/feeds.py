"""`streamproc feed ...` and `streamproc review enrich`: the commands that ask outside services."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamproc.cli.opening import opened, settings_of, writing
from streamproc.cli.output import Columns, Format, FormatOption, say, show, show_events
from streamproc.cli.receipts import show_receipts
from streamproc.cli.review import Id, review
from streamproc.errors import UserError

if TYPE_CHECKING:
    from streamproc.events.feed import FeedHealth, QueryPreview

commands = typer.Typer()
feed = typer.Typer(no_args_is_help=True, help="Have new papers arrive by themselves.")
commands.add_typer(feed, name="feed")

_SERVICES = (
    "pubmed, pubmed-updates, europepmc, openalex, crossref, clinicaltrials, biorxiv, medrxiv, arxiv, retractions "
    "or folder."
)
_ONLY_LIKELY = "Queue only the hits that pass the review's threshold. The rest are kept."
Anyway = Annotated[bool, typer.Option("--anyway", help="Keep a query with terms that the service does not know.")]
_COLUMNS: Columns[FeedHealth] = {
    "id": lambda it: it.feed.id,
    "service": lambda it: it.feed.service,
    "review_id": lambda it: it.feed.review_id,
    "state": lambda it: it.state,
    "complete_to": lambda it: it.progress.complete_to and str(it.progress.complete_to),
    "last_attempt": lambda it: _minute(it.progress.tried),
    "last_success": lambda it: _minute(it.last_success),
    "next_try": lambda it: _minute(it.next_try) or (None if it.state == "paused" else "now"),
    "health": lambda it: it.words,
    "search": lambda it: f"{it.feed.folder} {it.feed.query}".strip(),
}


@feed.command()
def add(
    context: typer.Context,
    service: Annotated[str, typer.Argument(help=_SERVICES)],
    query: Annotated[str, typer.Option(help="Only the records that match it. By default, all.")] = "",
    review_id: Annotated[
        str | None, typer.Option("--review", metavar="ID", help="The review whose own source it is.")
    ] = None,
    folder: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder to watch.")] = None,
    name: Annotated[str | None, typer.Option(metavar="ID", help="[default: after the review and service]")] = None,
    since: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="YYYY-MM-DD",
            help="[default: a week before the review's last imported search, or else a week ago]",
        ),
    ] = None,
    every: Annotated[float | None, typer.Option(metavar="HOURS", help="[default: 24; a folder, each minute]")] = None,
    silent_after: Annotated[
        float | None,
        typer.Option(metavar="DAYS", help="Alert after so long with nothing new. [default: 7; query or folder, 90]"),
    ] = None,
    only_likely: Annotated[bool, typer.Option("--only-likely", help=_ONLY_LIKELY)] = False,
    anyway: Anyway = False,
) -> None:
    """Try the query, add a feed, and print its id."""
    from streamproc.feeds.managing import add_feed

    preview = _vet(context, service, query, anyway)
    with opened(context) as runner:
        added = add_feed(
            runner,
            service,
            feed_id=name,
            query=query,
            review_id=review_id,
            folder=folder,
            since=since.date() if since else None,
            every_hours=every,
            silent_days=silent_after,
            only_likely=only_likely,
            preview=preview,
        )
    print(added.id)
    if not added.folder:
        say(f"It fetches from {added.since} on.")
    say("`streamproc worker` runs it on its schedule, and `streamproc feed run` now.")


@feed.command()
def edit(
    context: typer.Context,
    feed_id: Annotated[str, typer.Argument(metavar="ID")],
    query: Annotated[str | None, typer.Option(help="A new query starts again from the first day.")] = None,
    since: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Start again from this day.")
    ] = None,
    every: Annotated[float | None, typer.Option(metavar="HOURS", help="The time between runs.")] = None,
    silent_after: Annotated[
        float | None, typer.Option(metavar="DAYS", help="Alert after so long with nothing new.")
    ] = None,
    only_likely: Annotated[bool | None, typer.Option("--only-likely/--every-hit", help=_ONLY_LIKELY)] = None,
    anyway: Anyway = False,
) -> None:
    """Change a feed. The papers that it has brought stay."""
    from streamproc.feeds.managing import chosen_feeds, edit_feed

    with opened(context) as runner:
        old = chosen_feeds(runner, [feed_id])[0].feed
        new = edit_feed(
            runner,
            feed_id,
            query=query,
            since=since.date() if since else None,
            every_hours=every,
            silent_days=silent_after,
            only_likely=only_likely,
            preview=None if query is None else _vet(context, old.service, query, anyway),
        )
    say(
        f"It starts again from {new.since}, as a new search." if new.key != old.key else "It goes on from where it was."
    )


def _vet(context: typer.Context, service: str, query: str, anyway: bool) -> QueryPreview:
    from streamproc.feeds.managing import service_named
    from streamproc.feeds.preview import FaultyQueryError, vet

    try:
        found = vet(settings_of(context), service_named(service), query, anyway=anyway)
    except FaultyQueryError as error:
        raise UserError(f"{error} Mend the query, or keep it with --anyway.") from None
    for line in (*found.sentences(), *(f"  {title}" for title in found.titles)):
        say(line)
    return found


def _minute(time: datetime | None) -> str | None:
    return f"{time:%Y-%m-%d %H:%M}" if time else None


@feed.command()
def check(
    context: typer.Context,
    services: Annotated[list[str] | None, typer.Argument(metavar="[SERVICE]...", help="By default, all.")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Ask each service a question with a known answer, to see that it behaves as the feeds assume."""
    from streamproc.feeds.checks import CHECKS, check_services
    from streamproc.feeds.managing import service_named

    chosen = [service_named(name) for name in dict.fromkeys(services or CHECKS)]
    if "folder" in chosen:
        raise UserError("A folder is no service, so there is nothing to ask it.")
    results = check_services(settings_of(context), chosen, datetime.now(UTC).date())
    show(format, [result._asdict() for result in results], ["service", "check", "passed", "found"])
    if failed := dict.fromkeys(result.service for result in results if not result.passed):
        raise UserError(f"Not as expected: {', '.join(failed)}. Until that is mended, their feeds may miss papers.")


@feed.command("list")
def list_(context: typer.Context, format: FormatOption = Format.TABLE) -> None:
    """Each feed, its health, its last and next runs (in UTC), and the date up to which it is complete."""
    from streamproc.feeds.managing import list_feeds

    with opened(context) as runner:
        show_events(format, list_feeds(runner), _COLUMNS)


@feed.command()
def remove(context: typer.Context, feed_id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Stop a feed. The papers that it brought stay."""
    from streamproc.feeds.managing import remove_feed

    with opened(context) as runner:
        remove_feed(runner, feed_id)


@feed.command()
def run(
    context: typer.Context,
    feed_ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="By default, all.")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Run feeds now, whether or not they are due, and print a receipt."""
    from streamproc.feeds.scheduling import run_feeds

    with writing(context) as runner:
        outcomes = run_feeds(runner, feed_ids or ())
    if not outcomes:
        raise UserError("There are no feeds. Add one with `streamproc feed add`.")
    show_receipts(format, [receipt for outcome in outcomes for receipt in outcome.receipts])
    for health, _ in outcomes:
        say(f"{health.feed.id}: {health.summary}")
    if failed := [health.feed.id for health, _ in outcomes if health.state == "failing"]:
        raise UserError(f"Failed: {', '.join(failed)}. The next run fetches what is missing.")


@review.command()
def enrich(context: typer.Context, review_id: Id, format: FormatOption = Format.TABLE) -> None:
    """Fill in abstracts, topics, references and citing papers from OpenAlex and PubMed."""
    from streamproc.feeds import enrich

    with writing(context) as runner:
        result = enrich.enrich(runner, review_id)
    gains = {name: result.gains[name] for name in enrich.GAINS}
    row = {"papers": result.papers, "found": result.found, **gains, "merged": result.merged}
    show(format, [row], list(row))
    if result.errors:
        raise UserError(f"{'. '.join(result.errors.values())}. What was found is kept; repeat the command later.")
