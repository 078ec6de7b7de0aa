"""What changes to a site's users mean for its reviews. The command line and the pages both do these."""

from streamproc.desk.teams import leave_all_teams, own_older_reviews
from streamproc.events.topics import Topic
from streamproc.runners.runner import Runner
from streamproc.web.accounts import Accounts


def remove_user(runner: Runner, accounts: Accounts, name: str) -> tuple[str, list[str]]:
    """Return their name as their account had it, and the ids of the reviews that they have left."""
    name = accounts.remove(name)
    runner.catch_up()
    return name, leave_all_teams(runner, name, accounts.all().keys(), successors=accounts.administrators())


def pass_on_older_reviews(runner: Runner, accounts: Accounts) -> None:
    """Before there were roles every user could change every review, so those users become those reviews' owners."""
    if heirs := [name for name, account in accounts.all().items() if account.inherits]:
        is_complete = not runner.lag()[Topic.INBOX]  # or a restore may still be bringing reviews
        runner.catch_up()
        own_older_reviews(runner, heirs)
        if is_complete:
            accounts.end_inheritance()
