"""The jobs that run beside the reviews."""

import typer

from streamproc.jobs.collections.commands import commands as collections
from streamproc.jobs.grants.commands import commands as grants
from streamproc.jobs.triage.commands import commands as triage

commands = typer.Typer()
commands.add_typer(triage, name="triage")
commands.add_typer(collections, name="collections")
commands.add_typer(grants, name="grants")
