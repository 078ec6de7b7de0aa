"""The made-up review that an empty desk offers, so that there is something to try."""

from pathlib import Path

from streamproc.desk.reviews import create_review, describe_review
from streamproc.events.source import SearchDetails
from streamproc.events.team import Team
from streamproc.imports.own_files import OwnFile
from streamproc.imports.receipts import InputFile
from streamproc.imports.sources import add_files
from streamproc.runners.runner import Runner

SAMPLE = Path(__file__).parents[1] / "cli" / "sample"
TITLE = "Exercise to prevent falls in older people (a made-up sample)"

_CRITERIA = """Include trials of exercise to prevent falls in older people.
Exclude other interventions and other outcomes.

Every paper here is made up. Delete this review in its Settings when you have seen enough."""


def create_sample(runner: Runner, review_id: str, team: Team, by: str) -> None:
    """With some earlier decisions, and two searches to screen. It takes nothing from the shared stream."""

    def file(name: str) -> InputFile:
        return InputFile.at(SAMPLE / f"made-up-{name}.csv", runner.observer)

    review = describe_review(review_id, title=TITLE, criteria=_CRITERIA, follow=False, full_text=True, changed_by=by)
    create_review(runner, review, team)
    search = SearchDetails(database="A made-up database")
    searches = [OwnFile(file(month), search=search) for month in ("january", "february")]
    add_files(runner, review_id, [OwnFile(file("falls"), "decisions"), *searches])
