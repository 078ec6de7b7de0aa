"""How a review stands, and the choice to stop."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import AwareDatetime, BaseModel

from streamproc.events.team import Stop, Team
from streamproc.review.batches import Batch
from streamproc.web.api.body import Body
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api")


class StopChoice(Body):
    first: AwareDatetime
    stopped: bool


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


@router.put("/reviews/{review_id}/stop", status_code=204)
@needs("reviewer")
def set_stopped(visit: Visit, review_id: str, choice: StopChoice) -> None:
    visit.desk.set_stopped(review_id, visit.name, choice.first, choice.stopped)


def _summary(batch: Batch) -> BatchSummary:
    fields = {
        name: getattr(batch if hasattr(batch, name) else batch.stopping, name) for name in BatchSummary.model_fields
    }
    return BatchSummary(**fields)
