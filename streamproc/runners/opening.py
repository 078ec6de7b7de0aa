"""Chooses the runner that the settings ask for."""

import logging
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from streamproc.errors import UserError
from streamproc.runners.runner import Clock, Observer, Runner, system_clock
from streamproc.settings import Settings

if TYPE_CHECKING:
    from streamproc.runners.worker import Worker


def open_runner(settings: Settings, observer: Observer | None = None, clock: Clock = system_clock) -> Runner:
    # Each is imported on demand: a laptop should not pay for loading a Kafka client.
    if settings.broker:
        from streamproc.runners.kafka.client import KafkaRunner

        return KafkaRunner(settings, observer or Observer(), clock)

    from streamproc.runners.embedded import EmbeddedRunner

    return EmbeddedRunner(settings, observer or Observer(), clock)


def open_worker(settings: Settings, stages: Collection[str] = ()) -> Worker[Any]:
    from streamproc.runners.logs import log_as_json
    from streamproc.runners.worker import EmbeddedWorker

    if settings.broker:
        from streamproc.runners.kafka.worker import KafkaWorker
    elif stages:
        raise UserError("--stages needs --broker. Without Kafka, one worker runs them all.")

    logging.disable()  # until the broker answers, since a failure to reach it is reported in one line
    worker: Worker[Any] = KafkaWorker(settings, stages) if settings.broker else EmbeddedWorker(settings)
    logging.disable(logging.NOTSET)
    log_as_json()
    return worker
