"""`streamproc review team`"""

from typing import Annotated

import typer

from streamproc.cli.opening import writing
from streamproc.cli.output import Format, FormatOption, show, show_fields
from streamproc.cli.review import Id, review
from streamproc.errors import UserError

commands = typer.Typer()


@review.command()
def team(
    context: typer.Context,
    review_id: Id,
    add: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A reviewer who joins.")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="NAME", help="One who leaves. Their votes stay.")] = None,
    rename: Annotated[
        tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="The same person, with their votes.")
    ] = None,
    owner: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Each owner, in place of those now.")] = None,
    viewer: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Each viewer, likewise.")] = None,
    screening: Annotated[str | None, typer.Option(help="single or double.")] = None,
    check_share: Annotated[float | None, typer.Option(help="In single screening, the share to check blind.")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show or change who screens a review, and how. New rules apply to papers that have no vote yet."""
    from streamproc.desk.teams import change_team, rename_reviewer
    from streamproc.events.inbox import TeamChanged
    from streamproc.events.team import Team
    from streamproc.events.wire import InvalidEventError, validate

    options = {"screening": screening, "check_share": check_share, "owners": owner or None, "viewers": viewer or None}
    given = {name: value for name, value in options.items() if value is not None}
    try:
        wanted = validate(Team, given | {"reviewers": add or ()})
    except InvalidEventError as error:
        raise UserError(str(error)) from None
    with writing(context) as runner:
        runner.catch_up()
        if strangers := set(remove or ()) - set(runner.store.ledgers.review(review_id).team.reviewers):
            raise UserError(f"{min(strangers)!r} is not on this review's team.")
        if rename:
            rename_reviewer(runner, review_id, *rename)
        change = TeamChanged(
            review_id=review_id, team=wanted, fields=tuple(given), joined=wanted.reviewers, left=tuple(remove or ())
        )
        change_team(runner, change)
        row = runner.store.ledgers.review(review_id).team.model_dump(include={"reviewers", *options})
    if format is Format.TABLE:
        nobody = {"reviewers": "anyone", "owners": "none", "viewers": "none"}
        show_fields(row | {role: ", ".join(row[role]) or words for role, words in nobody.items()})
    else:
        show(format, [row], list(row))
