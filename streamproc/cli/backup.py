"""`streamproc backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from streamproc.cli.opening import opened
from streamproc.cli.output import say

commands = typer.Typer()

File = Annotated[Path, typer.Argument(metavar="FILE")]


@commands.command()
def backup(context: typer.Context, file: File) -> None:
    """Copy everything into one file, this home's users included. Workers may keep running."""
    from streamproc.operations.backup import back_up
    from streamproc.web.accounts import Accounts

    with opened(context) as runner:
        back_up(runner, file, Accounts(runner.settings.home).backed_up())
    say(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@commands.command()
def restore(context: typer.Context, file: File) -> None:
    """Fill an empty home, or an unused prefix on Kafka, from a backup made on either. If it is cut off, repeat it."""
    from streamproc.operations.restore import begin, checked_users, restore
    from streamproc.web.accounts import Accounts

    users = checked_users(file)
    with opened(context, restoring=True) as runner:
        start = begin(runner, file)
        left_out = Accounts(runner.settings.home).restore(users)
        restore(runner, file, start)
        runner.settle()
    say(f"Restored {file}.")
    if left_out:
        say(f"note: this home keeps its own users. `streamproc user add` can bring back {', '.join(left_out)}.")
