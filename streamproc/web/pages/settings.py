"""A review's question, its team, and how they screen."""

from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import AfterValidator, BaseModel

from streamproc.desk.board import team_of
from streamproc.desk.desk import await_arrival, set_team
from streamproc.desk.reviews import change_review, describe_review
from streamproc.events.team import Team
from streamproc.events.wire import validate
from streamproc.web.rendering import review_url
from streamproc.web.visit import Visit, redirect

router = APIRouter(prefix="/reviews/{review_id}")

_LISTS = {"reviewers", "reasons", "terms_for", "terms_against"}
_PERCENTAGES = {"check_share", "stop_recall", "stop_confidence"}


class Entered(BaseModel):
    """Lists come one item a line, and shares as percentages."""

    title: str = ""
    # Browsers end lines with CR LF, which would look like new criteria and call for a new model.
    criteria: Annotated[str, AfterValidator(lambda text: text.replace("\r\n", "\n"))] = ""
    archived: bool = False
    reviewers: str = ""
    reasons: str = ""
    terms_for: str = ""
    terms_against: str = ""
    screening: str
    ranker: str
    order: str
    check_share: float
    stop_recall: float
    stop_confidence: float

    def team(self) -> Team:
        fields = self.model_dump(include=set(Team.model_fields))
        fields |= {name: lines(fields[name]) for name in _LISTS} | {name: fields[name] / 100 for name in _PERCENTAGES}
        return validate(Team, fields)


def lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


@router.get("/settings")
def form(visit: Visit, review_id: str, saved: bool = False) -> Response:
    with visit.desk.runner() as runner:
        team = team_of(runner.store, review_id)
    return visit.page("settings.html", review=visit.desk.review(review_id), team=team, saved=saved)


@router.post("/settings")
def save(visit: Visit, review_id: str, entered: Annotated[Entered, Form()]) -> Response:
    team, shown = entered.team(), {"title", "criteria", "archived"}
    change = describe_review(visit.desk.review(review_id).id, **entered.model_dump(include=shown))
    with visit.desk.runner() as runner:
        change_review(runner, change)
        set_team(runner, review_id, team)
        wanted = change.model_dump(include=shown)
        await_arrival(runner, lambda: visit.desk.review(review_id).model_dump(include=shown) == wanted)
    return redirect(review_url(review_id, "settings", saved=1))


@router.post("/join")
def join(visit: Visit, review_id: str) -> Response:
    with visit.desk.runner() as runner:
        team = team_of(runner.store, visit.desk.review(review_id).id)
        set_team(runner, review_id, validate(Team, team.model_dump() | {"reviewers": (*team.reviewers, visit.name)}))
    return redirect(review_url(review_id, "screen"))
