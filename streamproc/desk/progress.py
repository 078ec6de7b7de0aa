"""How a review's screening is going: what is left, who owes votes, how well they agree, and whether they may stop."""

from typing import NamedTuple

from streamproc.desk.standing import Duty, Standing
from streamproc.events.team import Team
from streamproc.review.agreement import Agreement
from streamproc.review.batches import Batch, batches
from streamproc.review.summary import agreement_of
from streamproc.store.ledgers import Ledgers


class Progress(NamedTuple):
    team: Team
    counts: dict[str, int]
    duties: list[Duty]
    agreement: Agreement
    batches: list[Batch]
    """Oldest first."""


def progress(ledgers: Ledgers, standing: Standing) -> Progress:
    papers = standing.summaries()
    tested = batches(papers, standing.team, ledgers.stops(standing.review.id))
    return Progress(standing.team, standing.counts.overall(), standing.duties(), agreement_of(papers), tested)
