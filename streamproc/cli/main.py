"""The `streamproc` command: its global options, its subcommands, and how it fails."""

import atexit
import gc
import io
import os
import sqlite3
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from streamproc.cli import (
    backup,
    demo,
    desk,
    evaluate,
    feeds,
    files,
    notify,
    operations,
    papers,
    report,
    review,
    sources,
    studies,
    team,
)
from streamproc.cli.output import say
from streamproc.errors import UserError
from streamproc.jobs import commands as jobs

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in (
    demo,
    review,
    team,
    sources,
    studies,
    papers,
    desk,
    notify,
    report,
    evaluate,
    feeds,
    jobs,
    files,
    operations,
    backup,
):
    app.add_typer(module.commands)

_GLOBAL_OPTIONS = ("--home", "--broker", "--prefix")


@app.callback()
def main(
    context: typer.Context,
    home: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where data is kept. [default: ~/.streamproc]")
    ] = None,
    broker: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Run on this Kafka, not embedded.")] = None,
    prefix: Annotated[str | None, typer.Option(help="Of Kafka topics' names. [default: streamproc.]")] = None,
) -> None:
    """Keep systematic reviews up to date: papers in, recommendations out."""
    context.obj = {"home": home, "broker": broker, "prefix": prefix}


def run() -> None:
    # Batches make millions of short-lived objects and next to no cycles; the default would look for them constantly.
    gc.set_threshold(200_000, 20, 50)
    # The matrices here are small, and BLAS threads would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Not every terminal can show every script. And no line may be left in the buffer for the quick exit below.
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    succeeded = False
    # Python takes a quarter of a second to dismantle numba. Handlers that a command adds run before this one.
    atexit.register(lambda: os._exit(0) if succeeded else None)
    try:
        app(_global_options_first(sys.argv[1:]), prog_name="streamproc")
    except SystemExit as stop:
        succeeded = not stop.code
        raise
    except UserError as error:
        _fail(str(error))
    except sqlite3.DatabaseError as error:
        _fail(f"The store in the home folder cannot be used: {error}.")
    except UnicodeEncodeError:
        _fail("A name on the command line is not valid text in this terminal's encoding.")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _global_options_first(arguments: list[str]) -> list[str]:
    """People write `--home` after the command as often as before it."""
    first, rest, remaining = [], [], iter(arguments)
    for argument in remaining:
        if argument == "--":
            rest += [argument, *remaining]
        elif argument.partition("=")[0] in _GLOBAL_OPTIONS:
            first += [argument] if "=" in argument else [argument, next(remaining, "")]
        else:
            rest.append(argument)
    return first + rest


def _fail(message: str) -> NoReturn:
    say(f"error: {message}")
    sys.exit(1)
