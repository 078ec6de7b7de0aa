"""The HTTP API: what the pages do, as JSON. docs/http-api.md describes it."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import AwareDatetime, BaseModel, ConfigDict, SecretStr

from streamproc.desk.board import Stage
from streamproc.desk.desk import create_review, set_team
from streamproc.desk.progress import Batch, progress
from streamproc.desk.queue import Task
from streamproc.desk.report import freeze
from streamproc.desk.reviews import change_review, describe_review
from streamproc.desk.seat import Ballot, Context, NotFoundError, Sheet
from streamproc.desk.uploads import imported_decisions
from streamproc.errors import UserError
from streamproc.events.feed import FeedHealth
from streamproc.events.outputs import Alert
from streamproc.events.team import Stop, Team
from streamproc.feeds.managing import list_feeds, remove_feed
from streamproc.imports.receipts import Receipt
from streamproc.web.pages import feeds, imports, papers, report
from streamproc.web.sessions import Sessions
from streamproc.web.visit import Visit, address_of, token_of

router = APIRouter(prefix="/api")


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Credentials(Body):
    name: str
    password: SecretStr


class ReviewChange(Body):
    """The model's settings are left out: one of them names a folder to load code from."""

    title: str | None = None
    criteria: str | None = None
    archived: bool | None = None


class NewReview(Body):
    id: str
    title: str = ""
    criteria: str = ""
    team: Team = Team()


class Stopped(Body):
    first: AwareDatetime
    stopped: bool


class Summary(BaseModel):
    id: str
    title: str
    archived: bool
    counts: dict[Stage, int]
    alerts: list[Alert]


class BatchSummary(BaseModel):
    first: datetime
    pool: int
    screened: int
    p: float
    may_stop: bool
    too_small: bool
    curve: list[tuple[int, int]]
    rate_per_thousand: float
    advice: str
    methods: str
    stop: Stop | None


class Detail(BaseModel):
    id: str
    title: str
    criteria: str
    team: Team
    counts: dict[Stage, int]
    duties: list[dict[str, Any]]
    agreement: dict[str, Any]
    batches: list[BatchSummary]


class Imported(BaseModel):
    time: datetime
    decisions: int


class Offer(BaseModel):
    sheet: Sheet | None
    context: Context | None


@router.post("/session")
def sign_in(request: Request, credentials: Credentials) -> dict[str, str]:
    password = credentials.password.get_secret_value()
    return {"token": _sessions(request).sign_in(credentials.name, password, address_of(request))}


@router.delete("/session", status_code=204)
def sign_out(request: Request) -> None:
    _sessions(request).sign_out(token_of(request))


@router.get("/reviews")
def list_reviews(visit: Visit) -> list[Summary]:
    return [
        Summary(id=review.id, title=review.title, archived=review.archived, counts=counts, alerts=alerts)
        for review, counts, _, alerts in visit.desk.glances(visit.name)
    ]


@router.post("/reviews", status_code=201)
def add_review(visit: Visit, new: NewReview) -> dict[str, str]:
    with visit.desk.runner() as runner:
        create_review(runner, describe_review(new.id, title=new.title, criteria=new.criteria), new.team)
    return {"id": new.id}


@router.get("/reviews/{review_id}")
def show_review(visit: Visit, review_id: str) -> Detail:
    with visit.seat(review_id) as seat:
        figures = progress(seat.board)
    return Detail(
        **seat.review.model_dump(include={"id", "title", "criteria"}),
        team=figures.team,
        counts=figures.counts,
        duties=[duty._asdict() for duty in figures.duties],
        agreement=figures.agreement._asdict(),
        batches=[_summary(batch) for batch in figures.batches],
    )


@router.patch("/reviews/{review_id}", status_code=204)
def change(visit: Visit, review_id: str, change: ReviewChange) -> None:
    with visit.desk.runner() as runner:
        change_review(runner, describe_review(visit.desk.review(review_id).id, **change.model_dump()))


@router.put("/reviews/{review_id}/team", status_code=204)
def replace_team(visit: Visit, review_id: str, team: Team) -> None:
    with visit.desk.runner() as runner:
        set_team(runner, visit.desk.review(review_id).id, team)


@router.post("/reviews/{review_id}/imports")
def add_file(visit: Visit, review_id: str, file: imports.File, holding: imports.HoldingField = "search") -> Receipt:
    receipts, failures = imports.receive(visit, review_id, [file], holding)
    if failures:
        raise UserError(failures[0])
    return receipts[0]


@router.get("/reviews/{review_id}/imported-decisions")
def list_imported(visit: Visit, review_id: str) -> list[Imported]:
    return [Imported(time=time, decisions=count) for time, count in imported_decisions(visit.desk.cards(review_id))]


@router.delete("/reviews/{review_id}/imported-decisions", status_code=204)
def take_back(visit: Visit, review_id: str, time: AwareDatetime) -> None:
    imports.withdraw(visit, review_id, time)


@router.post("/reviews/{review_id}/next")
def next_paper(visit: Visit, review_id: str, task: Task = "screen") -> Offer:
    visit.desk.study(review_id)
    with visit.seat(review_id) as seat:
        sheet = seat.next(task)
        return Offer(sheet=sheet, context=seat.context(sheet) if sheet else None)


@router.post("/reviews/{review_id}/votes")
def vote(visit: Visit, review_id: str, ballot: Ballot) -> Sheet:
    with visit.seat(review_id) as seat:
        seat.vote(ballot)
        return seat.sheet(ballot.key)


@router.get("/reviews/{review_id}/papers")
def list_papers(
    visit: Visit,
    review_id: str,
    stage: Stage,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 100,
) -> list[Sheet]:
    with visit.seat(review_id) as seat:
        return seat.sheets(stage, offset, limit)


@router.get("/reviews/{review_id}/paper")
def show_paper(visit: Visit, review_id: str, key: str) -> Sheet:
    with visit.seat(review_id) as seat:
        return seat.sheet(key)


@router.put("/reviews/{review_id}/stop", status_code=204)
def set_stopped(visit: Visit, review_id: str, choice: Stopped) -> None:
    visit.desk.set_stopped(review_id, visit.name, choice.first, choice.stopped)


@router.post("/reviews/{review_id}/versions", status_code=201)
def add_version(visit: Visit, review_id: str) -> dict[str, int]:
    with visit.desk.runner() as runner:
        return {"number": freeze(runner, visit.desk.review(review_id).id).number}


@router.get("/feeds")
def show_feeds(visit: Visit) -> list[FeedHealth]:
    with visit.desk.runner() as runner:
        return list_feeds(runner)


@router.post("/feeds", status_code=201)
def add_feed(visit: Visit, new: feeds.NewFeed) -> dict[str, str]:
    return {"id": feeds.subscribe(visit, new).id}


@router.delete("/feeds/{feed_id}", status_code=204)
def delete_feed(visit: Visit, feed_id: str) -> None:
    with visit.desk.runner() as runner:
        remove_feed(runner, feed_id)


router.get("/reviews/{review_id}/export")(papers.export)
router.get("/reviews/{review_id}/report.html")(report.document)


def _sessions(request: Request) -> Sessions:
    sessions: Sessions | None = request.app.state.sessions
    if sessions is None:
        raise NotFoundError("This desk has no sign-in. Name yourself with ?reviewer=NAME.")
    return sessions


def _summary(batch: Batch) -> BatchSummary:
    fields = {
        name: getattr(batch if hasattr(batch, name) else batch.stopping, name) for name in BatchSummary.model_fields
    }
    return BatchSummary(**fields)
