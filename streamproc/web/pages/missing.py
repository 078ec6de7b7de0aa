"""What might we be missing? A review's recall, its near misses, and its recall target."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Response

from streamproc.desk import missing, recall
from streamproc.desk.reviews import change_review, describe_review
from streamproc.errors import UserError
from streamproc.operations.waiting import await_arrival
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect

router = APIRouter(prefix="/reviews/{review_id}/missing")

PaperName = Annotated[str, Query(max_length=500)]

_DONE = {
    "pulled": "The paper is in the queue.",
    "target": "The target is saved. The model is being rebuilt, and any papers that now pass will join the queue.",
    "look-back": "The model is being rebuilt, and any papers that now pass will join the queue.",
}


@router.get("")
def show(visit: Visit, review_id: str, name: PaperName = "", done: str = "") -> Response:
    why = recall.explain(visit.desk, review_id, visit.name, name) if name.strip() else None
    return _page(visit, review_id, name=name, why=why, message=_DONE.get(done, ""))


@router.get("/backtest")
def backtest(visit: Visit, review_id: str) -> Response:
    visit.desk.review(review_id)
    try:
        return _page(visit, review_id, backtest=recall.backtest(visit.desk, review_id, visit.name))
    except UserError as error:  # such as too few includes
        return _page(visit, review_id, no_backtest=str(error))


@router.post("/pull")
@needs("reviewer")
def pull(visit: Visit, review_id: str, key: Text = "") -> Response:
    pull_in(visit, review_id, key)
    return redirect(review_url(review_id, "missing", done="pulled"))


@router.post("/target")
def set_target(visit: Visit, review_id: str, percent: Annotated[float, Form(gt=0, lt=100)]) -> Response:
    target = round(percent / 100, 8)
    with visit.desk.runner() as runner:
        change_review(runner, describe_review(review_id, changed_by=visit.name, settings={"recall_target": target}))
        await_arrival(runner, lambda: visit.desk.review(review_id).settings.recall_target == target)
    return redirect(review_url(review_id, "missing", done="target"))


@router.post("/look-back")
def look_back(visit: Visit, review_id: str) -> Response:
    ask_for_look_back(visit, review_id)
    return redirect(review_url(review_id, "missing", done="look-back"))


def pull_in(visit: Visitor, review_id: str, key: str) -> None:
    with visit.desk.runner() as runner:
        paper = missing.pull_in(runner, review_id, key).paper
        await_arrival(runner, lambda: runner.store.ledgers.find(review_id, paper))


def ask_for_look_back(visit: Visitor, review_id: str) -> None:
    with visit.desk.runner() as runner:
        change_review(runner, describe_review(review_id, look_back=True))


def _page(visit: Visitor, review_id: str, **shown: Any) -> Response:
    overview = recall.overview(visit.desk, review_id, visit.name)
    context = {"name": "", "why": None, "message": "", "backtest": None, "no_backtest": "", **shown}
    measured = missing.recall_in_words(overview.measured) if overview.measured else ""
    return visit.page(
        "missing.html", review=visit.desk.review(review_id), overview=overview, measured=measured, **context
    )
