"""Waits for the store to show what was just published. On Kafka, that goes by way of a worker."""

import time
from collections.abc import Callable

from streamproc.errors import UserError
from streamproc.runners.runner import Runner

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 30


def await_arrival(runner: Runner, has_arrived: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not has_arrived():
        if time.monotonic() > deadline:
            raise UserError("Your change is saved, but will not show until a worker has dealt with it. Is one running?")
        time.sleep(_POLL_SECONDS)
        runner.catch_up()
