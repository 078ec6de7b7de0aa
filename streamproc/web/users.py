"""What a site's accounts mean for its reviews and its notifications."""

from streamproc.desk.teams import leave_all_teams, own_older_reviews
from streamproc.events.topics import Topic
from streamproc.notifications.recipients import Recipient
from streamproc.review.roles import User
from streamproc.runners.runner import Runner
from streamproc.settings import Settings
from streamproc.web.accounts import Accounts, spelt_as


def pass_on_duties(runner: Runner, accounts: Accounts, name: str) -> list[str]:
    """Of a user who has been removed. Return the ids of the reviews that they have left."""
    runner.catch_up()
    return leave_all_teams(runner, name, accounts.all().keys(), successors=accounts.administrators())


def pass_on_older_reviews(runner: Runner, accounts: Accounts) -> None:
    """Before there were roles every user could change every review, so those users become those reviews' owners."""
    if heirs := [name for name, account in accounts.all().items() if account.inherits]:
        is_complete = not runner.lag()[Topic.INBOX]  # or a restore may still be bringing reviews
        runner.catch_up()
        own_older_reviews(runner, heirs)
        if is_complete:
            accounts.end_inheritance()


def recipient_named(accounts: Accounts, name: str) -> Recipient | None:
    """Once a site has had users, someone who is not one of them is told nothing."""
    if not accounts.are_in_use:
        return Recipient(name, None)
    users = accounts.all()
    name = spelt_as(name, users)
    return Recipient(name, User(name, users[name].is_admin, users.keys())) if name in users else None


def unknown_recipients(accounts: Accounts, settings: Settings) -> list[str]:
    """A warning for each name in the setting `notify` that is no user's."""
    names = (name for name in settings.notify if not recipient_named(accounts, name))
    return [f"warning: {name} is not a user, and so is sent no notifications." for name in names]
