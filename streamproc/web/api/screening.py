"""A review's papers, and votes on them."""

from fastapi import APIRouter
from pydantic import BaseModel

from streamproc.desk.access import Ballot, PaperContext, ShownPaper, Task
from streamproc.events.decision import Phase
from streamproc.events.entries import Stage
from streamproc.web.api.paging import Limit, Offset
from streamproc.web.pages import papers
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api")


class NextPaper(BaseModel):
    sheet: ShownPaper | None
    context: PaperContext | None


@router.post("/reviews/{review_id}/next")
@needs("reviewer")
def next_paper(visit: Visit, review_id: str, task: Task = "screen", phase: Phase = "abstract") -> NextPaper:
    visit.desk.keep_in_order(review_id)
    with visit.access(review_id) as access:
        sheet = access.next(task, phase)
        return NextPaper(sheet=sheet, context=access.context(sheet) if sheet else None)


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
    offset: Offset = 0,
    limit: Limit = 100,
    phase: Phase | None = None,
) -> list[ShownPaper]:
    with visit.access(review_id) as access:
        return access.papers(stage, offset, limit, phase)


@router.get("/reviews/{review_id}/paper")
def show_paper(visit: Visit, review_id: str, key: str) -> ShownPaper:
    with visit.access(review_id) as access:
        return access.paper(key)


router.get("/reviews/{review_id}/export")(papers.export)
