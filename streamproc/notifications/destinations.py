"""Where messages go. Apprise speaks to mail servers, chat services and webhooks."""

import hashlib

from streamproc.errors import UserError
from streamproc.extras import needs_extra
from streamproc.notifications.messages import Notification
from streamproc.settings import Settings


class Destination:
    """One address of one person. The address may hold a password, so it is never shown or stored."""

    def __init__(self, name: str, number: int, url: str) -> None:
        with needs_extra("notifications", "The setting `notify`"):
            from apprise import Apprise

        self.name = name
        self.label = f"{name}'s address {number}"
        self.key = hashlib.sha256(f"{name}\n{url}".encode()).hexdigest()
        self._service = Apprise()
        if not self._service.add(url):
            raise UserError(f"Bad setting: notify: Apprise cannot read {self.label}. Check it against its manual.")

    def send(self, message: Notification) -> bool:
        """Whether the service took it."""
        return bool(self._service.notify(title=message.subject, body=message.body, body_format="text"))


def destinations(settings: Settings) -> list[Destination]:
    return [
        Destination(name, number, url.get_secret_value())
        for name, urls in settings.notify.items()
        for number, url in enumerate(urls, 1)
    ]
