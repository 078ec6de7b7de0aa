"""What a review may be missing."""

from fastapi import APIRouter

from streamproc.desk import recall
from streamproc.desk.papers import Explanation
from streamproc.desk.recall import RecallOverview, ShownBacktest
from streamproc.web.api.body import Body
from streamproc.web.pages import missing
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api/reviews/{review_id}")


class NearMissToPull(Body):
    key: str


@router.get("/recall")
def show_recall(visit: Visit, review_id: str) -> RecallOverview:
    return recall.overview(visit.desk, review_id, visit.name)


@router.post("/near-misses/pull", status_code=204)
@needs("reviewer")
def pull_near_miss(visit: Visit, review_id: str, near_miss: NearMissToPull) -> None:
    missing.pull_in(visit, review_id, near_miss.key)


@router.get("/explanation")
def explain_paper(visit: Visit, review_id: str, name: missing.PaperName) -> Explanation:
    return recall.explain(visit.desk, review_id, visit.name, name)


@router.get("/backtest")
def run_backtest(visit: Visit, review_id: str) -> ShownBacktest:
    return recall.backtest(visit.desk, review_id, visit.name)


@router.post("/look-back", status_code=204)
def look_back(visit: Visit, review_id: str) -> None:
    missing.ask_for_look_back(visit, review_id)
