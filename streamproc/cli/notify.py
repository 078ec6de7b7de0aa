"""`streamproc notify`"""

from contextlib import closing
from functools import partial
from typing import Annotated

import typer

from streamproc.cli.opening import reading, settings_of
from streamproc.cli.output import say
from streamproc.errors import UserError

commands = typer.Typer()


@commands.command()
def notify(
    context: typer.Context,
    test: Annotated[bool, typer.Option("--test", help="Send a test message to every address instead.")] = False,
) -> None:
    """Send the notifications that are due. A desk that is running does this by itself."""
    from streamproc.desk.desk import Desk
    from streamproc.feeds.managing import list_feeds
    from streamproc.notifications.destinations import destinations
    from streamproc.notifications.messages import Notification
    from streamproc.notifications.sending import Delivery, Notifier
    from streamproc.web.accounts import Accounts
    from streamproc.web.users import recipient_named, unknown_recipients

    settings = settings_of(context)
    accounts, addresses = Accounts(settings.home), destinations(settings)
    if not addresses:
        raise UserError("Nobody is to be notified. Give each person's address in the setting `notify`.")
    for warning in unknown_recipients(accounts, settings):
        say(warning)
    if test:
        message = Notification("streamproc: a test", "Notifications will reach you here.")
        deliveries = [Delivery(address, message, address.send(message)) for address in addresses]
    else:
        with reading(context) as runner:
            list_feeds(runner)  # raises and closes their alerts
        with closing(Desk(settings)) as desk:
            deliveries = Notifier(desk, addresses, partial(recipient_named, accounts)).send_due()
    say(f"Sent {sum(delivery.succeeded for delivery in deliveries):,}.")
    if failed := [delivery.destination.label for delivery in deliveries if not delivery.succeeded]:
        raise UserError(f"Nothing could be sent to {', '.join(failed)}. Check each address, and that its server is up.")
