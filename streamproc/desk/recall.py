"""What one person is told of the papers that their review may be missing.

Models learn from blind votes, so their figures and scores are left out while any vote is hidden from that person.
"""

from datetime import datetime

from streamproc.desk import missing, papers
from streamproc.desk.desk import Desk
from streamproc.desk.papers import Explanation
from streamproc.desk.provenance import provenance
from streamproc.errors import NotAllowedError
from streamproc.events.model import MeasuredRecall, Outlook
from streamproc.events.paper import Notice, Paper
from streamproc.events.wire import Event
from streamproc.review.notices import standing_notices_of_unlisted

SHOWN_NEAR_MISSES = 50

_WITHHELD = "Its score is shown once you have cast the second votes that you owe."


class ShownNearMiss(Event):
    key: str
    paper: Paper
    time: datetime
    chance: float | None
    """Of its being included."""
    notices: list[Notice]


class RecallOverview(Event):
    recall_target: float
    is_withheld: bool
    expected: Outlook | None
    measured: MeasuredRecall | None
    near_misses: list[ShownNearMiss]


class BacktestPoint(Event):
    recall_target: float
    recall: float
    missed: int
    reading: int
    """How many of the review's later papers would have been sent."""
    sent_per_thousand: float | None
    """Of the shared stream's other papers."""


class ShownBacktest(Event):
    cut: str
    """The day from which papers were replayed, or "" if they were drawn at random."""
    includes: int
    papers: int
    found_by_model: int
    """The later includes that are in the review because its model sent them, and so are no fair test."""
    curve: list[BacktestPoint]
    missed: list[Paper]
    """At the review's own target."""
    notices: dict[str, list[Notice]]
    """Those that stand against any of the missed papers, by its id."""


def overview(desk: Desk, review_id: str, viewer: str) -> RecallOverview:
    with desk.access(review_id, viewer) as access:
        review, is_withheld = access.review, access.has_hidden_votes
    with desk.runner() as runner:
        card = None if is_withheld else runner.store.models.cards().get(review.id)
        near = missing.near_misses(runner.store, review.id, SHOWN_NEAR_MISSES)
        return RecallOverview(
            recall_target=review.settings.recall_target,
            is_withheld=is_withheld,
            expected=card.outlook if card else None,
            measured=None if is_withheld else missing.measured_recall(runner.store, review.id),
            near_misses=[
                ShownNearMiss(
                    key=one.key,
                    paper=one.paper,
                    time=one.time,
                    chance=None if is_withheld else one.score.chance,
                    notices=standing_notices_of_unlisted(runner.store.ledgers, one.paper),
                )
                for one in near
            ],
        )


def explain(desk: Desk, review_id: str, viewer: str, name: str) -> Explanation:
    """Why the paper with this id, DOI or title was or was not sent."""
    with desk.runner() as runner:
        why = papers.explain(runner, review_id, name.strip())
    with desk.access(review_id, viewer) as access, desk.runner() as runner:
        if why.stage and why.paper:
            told = provenance(runner.store.ledgers, access, why.paper.id)
            return why.model_copy(update={"summary": told.why, "score": told.score})
        if why.score and access.has_hidden_votes:
            return why.model_copy(update={"summary": f"It arrived and was not sent. {_WITHHELD}", "score": None})
    return why


def backtest(desk: Desk, review_id: str, viewer: str) -> ShownBacktest:
    """It takes some seconds."""
    from streamproc.desk.backtest import backtest, notices_on_missed  # loads numba
    from streamproc.evaluation.account import curve_rows

    with desk.access(review_id, viewer) as access:
        if access.has_hidden_votes:
            raise NotAllowedError(
                "A backtest would give away votes that are hidden from you. Cast your second votes first."
            )
    with desk.runner() as runner:
        result = backtest(runner, review_id, None, {})
        notices = notices_on_missed(runner.store, result)
    trial = result.chosen.trial
    return ShownBacktest(
        cut=str(trial.cut.day or ""),
        includes=len(trial.includes),
        papers=len(trial.includes) + len(trial.excludes),
        found_by_model=len(trial.includes) - result.chosen.independent[1],
        curve=[BacktestPoint.model_validate(row) for row in curve_rows(result)],
        missed=[miss.paper for miss in result.chosen.missed],
        notices=notices,
    )
