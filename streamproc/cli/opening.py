"""Opens the runner for a command."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import typer

from streamproc.cli.output import say

if TYPE_CHECKING:
    from streamproc.runners.runner import Runner
    from streamproc.settings import Settings


def settings_of(context: typer.Context) -> Settings:
    from streamproc.settings import load_settings

    return load_settings(**context.obj)


@contextmanager
def opened(context: typer.Context, *, restoring: bool = False) -> Iterator[Runner]:
    from streamproc.cli.progress import ProgressBars
    from streamproc.operations.restore import unfinished_restore
    from streamproc.runners.opening import open_runner

    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # what matters reaches the user as one clear line
    with closing(ProgressBars()) as bars, closing(open_runner(settings_of(context), bars)) as runner:
        if not restoring and (restore := unfinished_restore(runner)):
            say(f"warning: {restore.remedy}")
        yield runner


@contextmanager
def reading(context: typer.Context) -> Iterator[Runner]:
    """For a command that reads: what an interrupted command left undone is done first."""
    with opened(context) as runner:
        runner.settle()
        runner.catch_up()
        for review in runner.store.ledgers.reviews():
            if review.importing:
                say(f"note: the import of {review.id!r} has not ended, so its papers wait. If cut off, repeat it.")
        yield runner


@contextmanager
def writing(context: typer.Context) -> Iterator[Runner]:
    """For a command that writes: on the embedded runner, all that follows from it is done before it returns."""
    with opened(context) as runner:
        yield runner
        runner.settle()
