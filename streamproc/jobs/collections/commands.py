"""`streamproc collections`."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamproc.cli.opening import opened, writing
from streamproc.cli.output import Columns, Encoding, Format, FormatOption, say, show, show_events
from streamproc.errors import UserError
from streamproc.jobs.files import File, JobFile, Replace, settings_in

if TYPE_CHECKING:
    from streamproc.jobs.collections.cleaning import CleaningCounts
    from streamproc.jobs.collections.events import Interaction, Suggestion, Target

commands = typer.Typer(help="Recommend curated collections, and papers, to readers.", no_args_is_help=True)

Top = Annotated[int, typer.Option(min=1, max=1_000, metavar="K", help="How many for each reader.")]
SettingsFile = Annotated[
    Path | None, typer.Option("--settings", metavar="TOML", help="Weights and cleaning. By default, the last trained.")
]


@commands.command("import")
def import_(
    context: typer.Context,
    file: File,
    derive: Annotated[
        bool, typer.Option("--derive", help="FILE has papers: make a collection of each term with 20 to 200 of them.")
    ] = False,
    replace: Replace = False,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Add or update collections, with their papers, journals and MeSH terms."""
    from streamproc.events.wire import validate
    from streamproc.jobs.collections.events import Collection
    from streamproc.jobs.collections.service import import_collections
    from streamproc.jobs.collections.tables import derived

    with writing(context) as runner:
        source = JobFile(file, runner.observer, encoding, whole=replace)
        rows = list(source.rows(partial(validate, Collection)))
        if not (derive or any(row.papers for row in rows)):
            raise UserError(
                f"{file.name}: no collection has papers. List their ids in a `papers` column. "
                "If each row is a paper with its terms, add --derive."
            )
        source.show_receipt(format, import_collections(runner, derived(rows) if derive else rows, replace=replace))


@commands.command()
def readers(
    context: typer.Context,
    file: File,
    replace: Replace = False,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Add or update readers: specialty, profession, institution and last login."""
    from streamproc.events.wire import validate
    from streamproc.jobs.collections.events import Reader
    from streamproc.jobs.collections.service import import_readers

    with writing(context) as runner:
        source = JobFile(file, runner.observer, encoding, whole=replace)
        source.show_receipt(format, import_readers(runner, source.rows(partial(validate, Reader)), replace=replace))


@commands.command()
def interactions(
    context: typer.Context,
    file: File,
    replace: Replace = False,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Add what readers did: `user`, `paper`, `kind`, and perhaps `dwell` and `date`."""
    from streamproc.jobs.collections.service import import_interactions
    from streamproc.jobs.collections.tables import interactions_in

    with writing(context) as runner:
        source = JobFile(file, runner.observer, encoding, whole=replace)
        found = chain.from_iterable(source.rows(interactions_in))
        source.show_receipt(format, import_interactions(runner, _noting_no_kind(found), replace=replace))


@commands.command()
def train(context: typer.Context, settings: SettingsFile = None, format: FormatOption = Format.TABLE) -> None:
    """Clean all that was imported, choose settings by validation, and fit. JSON Lines also hold the counts."""
    from streamproc.jobs.collections.events import CollectionSettings
    from streamproc.jobs.collections.service import train

    with writing(context) as runner:
        counts, model = train(runner, settings_in(settings, CollectionSettings))
    rows = model.rows()
    show(format, (row | {"cleaning": counts._asdict()} for row in rows), list(rows[0]))
    _say_cleaned(counts)


@commands.command()
def recommend(
    context: typer.Context,
    user: Annotated[list[str] | None, typer.Option(metavar="U", help="By default, all but bots and the idle.")] = None,
    papers: Annotated[bool, typer.Option("--papers", help="Recommend papers instead of collections.")] = False,
    top: Top = 10,
    format: FormatOption = Format.JSONL,
) -> None:
    """Each reader's best collections or papers, leaving out what they already have."""
    from streamproc.jobs.collections.service import Suggestions
    from streamproc.jobs.records import with_progress

    columns: Columns[Suggestion] = {
        "user": lambda it: it.user,
        "score": lambda it: it.score,
        "basis": lambda it: it.basis,
        "paper_id" if papers else "collection": lambda it: it.paper.id if it.paper else it.collection,
    }
    with opened(context) as runner:
        adviser = Suggestions(runner)
        users = user or adviser.library.active_users
        found = adviser.suggest("papers" if papers else "collections", users, top)
        show_events(format, with_progress(runner, "Recommending", found, len(users) * top), columns)


@commands.command()
def evaluate(
    context: typer.Context,
    papers: Annotated[
        bool | None, typer.Option("--papers/--collections", help="By default, each that there is data for.")
    ] = None,
    top: Top = 10,
    settings: SettingsFile = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses what is hidden.")] = 0,
    format: FormatOption = Format.TABLE,
) -> None:
    """Hide a fifth of what readers liked, train on the rest, and give precision@K and recall@K. Nothing is stored."""
    from streamproc.jobs.collections.evaluation import Result, evaluate
    from streamproc.jobs.collections.events import CollectionSettings
    from streamproc.jobs.collections.service import library_of

    with opened(context) as runner:
        library = library_of(runner, settings_in(settings, CollectionSettings))
        targets: list[Target] = ["papers" if papers else "collections"]
        if papers is None and library.reading.nnz:
            targets = ["papers", "collections"] if library.collections else ["papers"]
        results = []
        for done, target in enumerate(targets):
            runner.observer.progressed("Evaluating", done, len(targets))
            results += evaluate(library, target, top, seed)
    show(format, (result._asdict() for result in results), Result._fields)
    _say_cleaned(library.counts)


@commands.command()
def titles(context: typer.Context, format: FormatOption = Format.TABLE) -> None:
    """Name each collection after its top MeSH terms by Tf-Idf."""
    from streamproc.jobs.collections.service import imported
    from streamproc.jobs.collections.titles import titles

    with opened(context) as runner:
        named = titles(imported(runner))
    if not named:
        raise UserError("There are no collections yet. Run `streamproc collections import FILE`.")
    show(format, ({"collection": name, "title": title} for name, title in named.items()), ["collection", "title"])


def _noting_no_kind(interactions: Iterable[Interaction]) -> Iterator[Interaction]:
    unsaid = 0
    for interaction in interactions:
        unsaid += "kind" not in interaction.model_fields_set
        yield interaction
    if unsaid:
        say(f"note: {unsaid:,} interactions have no `kind`, and count as saves.")


def _say_cleaned(counts: CleaningCounts) -> None:
    say(f"Readers: {counts.readers:,}. Left out: {counts.bots:,} bots, {counts.idle_readers:,} idle.")
    say(
        f"Interactions: {counts.interactions:,}. Left out: {counts.removed_interactions:,} of those readers. "
        f"Undated, and kept: {counts.undated_interactions_kept:,}."
    )
    say(
        f"Collections: {counts.collections:,}. "
        f"Left out: {counts.small_collections:,} small, {counts.stale_collections:,} stale."
    )
