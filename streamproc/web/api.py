"""The HTTP API: what the pages do, as JSON. docs/http-api.md describes it."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, SecretStr

from streamproc.desk.access import Ballot, PaperContext, ShownPaper, Task
from streamproc.desk.reviews import change_review, create_review, describe_review
from streamproc.desk.teams import set_team
from streamproc.errors import NotFoundError
from streamproc.events.decision import Phase
from streamproc.events.entries import DatedMethod, Stage
from streamproc.events.outputs import Alert
from streamproc.events.source import SearchDetails
from streamproc.events.team import Stop, Team
from streamproc.imports.receipts import Receipt
from streamproc.imports.sources import list_sources, source_row
from streamproc.report.versions import freeze, numbers
from streamproc.review.batches import Batch
from streamproc.web.pages import imports, new_review, papers, report, settings, sources
from streamproc.web.permissions import needs
from streamproc.web.sessions import Sessions
from streamproc.web.visit import Text, Visit, address_of, token_of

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
    follow: bool | None = None
    full_text: bool | None = None


class NewReview(Body):
    id: str
    title: str = ""
    criteria: str = ""
    team: Team = Team()
    follow: bool = True
    full_text: bool = False


class Renaming(Body):
    old: str
    new: str


class SourceChange(Body):
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    search: SearchDetails | None = None


class StopChoice(Body):
    first: AwareDatetime
    stopped: bool


class Summary(BaseModel):
    id: str
    title: str
    archived: bool
    counts: dict[str, int]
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
    follow: bool
    full_text: bool
    team: Team
    counts: dict[str, int]
    duties: list[dict[str, Any]]
    agreement: dict[str, Any]
    batches: list[BatchSummary]


class Offer(BaseModel):
    sheet: ShownPaper | None
    context: PaperContext | None


@router.post("/session")
@needs("user")
def sign_in(request: Request, credentials: Credentials) -> dict[str, str]:
    password = credentials.password.get_secret_value()
    return {"token": _sessions(request).sign_in(credentials.name, password, address_of(request))}


@router.delete("/session", status_code=204)
@needs("user")
def sign_out(request: Request) -> None:
    _sessions(request).sign_out(token_of(request))


@router.get("/reviews")
def list_reviews(visit: Visit) -> list[Summary]:
    return [
        Summary(id=review.id, title=review.title, archived=review.archived, counts=counts, alerts=alerts)
        for review, counts, _, alerts in visit.desk.summaries(visit.reviews(), visit.name)
    ]


@router.post("/reviews", status_code=201)
@needs("user")
def add_review(visit: Visit, new: NewReview) -> dict[str, str]:
    with visit.desk.runner() as runner:
        review = describe_review(new.id, changed_by=visit.name, **new.model_dump(exclude={"id", "team"}))
        create_review(runner, review, new_review.first_team(visit, new.team))
    return {"id": new.id}


@router.get("/reviews/{review_id}")
def show_review(visit: Visit, review_id: str) -> Detail:
    with visit.access(review_id) as access:
        figures = access.progress()
    return Detail(
        **access.review.model_dump(include={"id", "title", "criteria", "follow", "full_text"}),
        team=figures.team,
        counts=figures.counts,
        duties=[duty._asdict() for duty in figures.duties],
        agreement=figures.agreement._asdict(),
        batches=[_summary(batch) for batch in figures.batches],
    )


@router.patch("/reviews/{review_id}", status_code=204)
def change(visit: Visit, review_id: str, change: ReviewChange) -> None:
    with visit.desk.runner() as runner:
        change_review(
            runner, describe_review(visit.desk.review(review_id).id, changed_by=visit.name, **change.model_dump())
        )


@router.put("/reviews/{review_id}/team", status_code=204)
def replace_team(visit: Visit, review_id: str, team: Team) -> None:
    with visit.desk.runner() as runner:
        set_team(runner, review_id, settings.as_users_spell(visit, team), visit.name, visit.users)


@router.post("/reviews/{review_id}/team/rename", status_code=204)
def rename(visit: Visit, review_id: str, names: Renaming) -> None:
    settings.rename(visit, review_id, names.old, names.new)


@router.get("/reviews/{review_id}/methods")
def list_methods(visit: Visit, review_id: str) -> list[DatedMethod]:
    with visit.desk.runner() as runner:
        return runner.store.ledgers.methods(visit.desk.review(review_id).id)


@router.delete("/reviews/{review_id}", status_code=204)
def delete_review(visit: Visit, review_id: str, confirm: str = "") -> None:
    settings.delete_confirmed(visit, review_id, confirm)


@router.post("/reviews/{review_id}/imports")
def add_file(
    visit: Visit,
    review_id: str,
    file: imports.File,
    search: imports.SearchFields,
    holding: imports.HoldingField = "search",
    only_likely: imports.Switch = False,
    encoding: Text = "",
) -> Receipt:
    return imports.receive(visit, review_id, [file], holding, only_likely, search, encoding)[0]


@router.get("/reviews/{review_id}/sources")
def show_sources(visit: Visit, review_id: str) -> list[dict[str, Any]]:
    with visit.desk.runner() as runner:
        return list(map(source_row, list_sources(runner.store, visit.desk.review(review_id))))


@router.patch("/reviews/{review_id}/sources/{source_id}", status_code=204)
def change_source(visit: Visit, review_id: str, source_id: str, change: SourceChange) -> None:
    sources.describe(visit, review_id, source_id, name=change.name, search=change.search)


@router.delete("/reviews/{review_id}/sources/{source_id}")
def remove_source(visit: Visit, review_id: str, source_id: str) -> dict[str, str]:
    return {"message": sources.set_removed(visit, review_id, source_id, True)}


@router.post("/reviews/{review_id}/sources/{source_id}/restore")
def restore_source(visit: Visit, review_id: str, source_id: str) -> dict[str, str]:
    return {"message": sources.set_removed(visit, review_id, source_id, False)}


@router.post("/reviews/{review_id}/sources/{source_id}/replace")
def replace_source(visit: Visit, review_id: str, source_id: str, file: imports.File, encoding: Text = "") -> Receipt:
    return sources.replaced(visit, review_id, source_id, file, encoding)


@router.get("/reviews/{review_id}/counts")
def show_counts(visit: Visit, review_id: str, version: int | None = None) -> dict[str, int]:
    with visit.desk.runner() as runner:
        return numbers(runner, review_id, version)


@router.post("/reviews/{review_id}/next")
@needs("reviewer")
def next_paper(visit: Visit, review_id: str, task: Task = "screen", phase: Phase = "abstract") -> Offer:
    visit.desk.keep_in_order(review_id)
    with visit.access(review_id) as access:
        sheet = access.next(task, phase)
        return Offer(sheet=sheet, context=access.context(sheet) if sheet else None)


@router.post("/reviews/{review_id}/votes")
@needs("reviewer")
def vote(visit: Visit, review_id: str, ballot: Ballot) -> ShownPaper:
    with visit.access(review_id) as access:
        access.vote(ballot)
        return access.paper(ballot.key)


@router.get("/reviews/{review_id}/papers")
def list_papers(
    visit: Visit,
    review_id: str,
    stage: Stage,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 100,
    phase: Phase | None = None,
) -> list[ShownPaper]:
    with visit.access(review_id) as access:
        return access.papers(stage, offset, limit, phase)


@router.get("/reviews/{review_id}/paper")
def show_paper(visit: Visit, review_id: str, key: str) -> ShownPaper:
    with visit.access(review_id) as access:
        return access.paper(key)


@router.put("/reviews/{review_id}/stop", status_code=204)
@needs("reviewer")
def set_stopped(visit: Visit, review_id: str, choice: StopChoice) -> None:
    visit.desk.set_stopped(review_id, visit.name, choice.first, choice.stopped)


@router.post("/reviews/{review_id}/versions", status_code=201)
def add_version(visit: Visit, review_id: str) -> dict[str, int]:
    with visit.desk.runner() as runner:
        return {"number": freeze(runner, visit.desk.review(review_id).id).number}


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
