"""Sends what is due, and remembers it in the home folder so that nothing is sent twice."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from threading import Event
from typing import NamedTuple

from filelock import FileLock

from streamproc.desk.desk import Desk
from streamproc.notifications.destinations import Destination
from streamproc.notifications.messages import Notification, urgent_news, weekly_digest
from streamproc.notifications.recipients import Recipient
from streamproc.runners.runner import Clock, system_clock
from streamproc.store.database import Database

log = logging.getLogger(__name__)

RETRY = timedelta(minutes=5)

_PAUSE_SECONDS = 5
_SCHEMA = "CREATE TABLE IF NOT EXISTS sent (destination TEXT, item TEXT, PRIMARY KEY (destination, item)) WITHOUT ROWID"


class Delivery(NamedTuple):
    destination: Destination
    message: Notification
    succeeded: bool


class Notifier:
    """`recipient_named` is asked each time, and gives None for someone who may no longer be told anything."""

    def __init__(
        self,
        desk: Desk,
        destinations: Sequence[Destination],
        recipient_named: Callable[[str], Recipient | None],
        clock: Clock = system_clock,
    ) -> None:
        self._desk = desk
        self._destinations = destinations
        self._recipient_named = recipient_named
        self._clock = clock
        self._retries: dict[str, datetime] = {}

    def send_due(self) -> list[Delivery]:
        """A message counts as sent only once its service has taken it. One that fails holds up no other address."""
        path = self._desk.settings.home / "notifications.sqlite"
        deliveries: list[Delivery] = []
        with FileLock(path.with_suffix(".lock")), closing(Database(path, durable=True)) as sent:
            sent.execute(_SCHEMA)
            for destination in self._destinations:
                recipient, now = self._recipient_named(destination.name), self._clock()
                if recipient and self._retries.get(destination.key, now) <= now:
                    deliveries += self._send_to(destination, recipient, sent)
        return deliveries

    def keep_sending(self, stopping: Event) -> None:
        while True:
            try:
                for destination, _, succeeded in self.send_due():
                    if not succeeded:
                        log.warning("A message to %s could not be sent, and will be tried again.", destination.label)
            except Exception as error:  # no message is worth stopping the desk for
                log.error("Notifications could not be sent, and will be tried again: %s", error)
                stopping.wait(RETRY.total_seconds())
            if stopping.wait(_PAUSE_SECONDS):
                return

    def _send_to(self, destination: Destination, recipient: Recipient, sent: Database) -> Iterator[Delivery]:
        told = {item for (item,) in sent.execute("SELECT item FROM sent WHERE destination = ?", (destination.key,))}
        due: list[tuple[Notification | None, Sequence[str]]] = []
        if news := urgent_news(self._desk, recipient, told):
            due.append((news, news.alert_ids))
        if (week := f"digest {self._clock():%G-W%V}") not in told:
            due.append((weekly_digest(self._desk, recipient), [week]))
        for message, items in due:
            if message:
                yield (delivery := Delivery(destination, message, destination.send(message)))
                if not delivery.succeeded:
                    self._retries[destination.key] = self._clock() + RETRY
                    return
            with sent.transaction():
                sent.executemany("INSERT INTO sent VALUES (?, ?)", ((destination.key, item) for item in items))
