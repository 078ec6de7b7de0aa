"""How a review stands, its plan, and the choice to stop."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import AwareDatetime, BaseModel

from streamproc.desk.living import change_plan, living_status
from streamproc.events.entries import Stage
from streamproc.events.plan import LivingPlan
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
    number: int
    first: datetime
    pool: int
    screened: int
    p: float
    may_stop: bool
    too_small: bool
    curve: list[tuple[int, int]]
    rate_per_thousand: float
    lately: tuple[int, int]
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
    owed: list[dict[str, Any]]
    agreement: dict[str, Any]
    full_text_counts: dict[Stage, int] | None
    full_text_agreement: dict[str, Any] | None
    batches: list[BatchSummary]


class LivingDetail(BaseModel):
    plan: LivingPlan
    months: list[dict[str, Any]]
    searches: list[dict[str, Any]]
    republishing: dict[str, Any]
    included: dict[str, int]


@router.get("/reviews/{review_id}")
def show_review(visit: Visit, review_id: str) -> Detail:
    with visit.access(review_id) as access:
        figures = access.progress()
    full_text = figures.full_text
    return Detail(
        **access.review.model_dump(include={"id", "title", "criteria", "follow", "full_text"}),
        team=figures.team,
        counts=figures.counts,
        duties=[duty._asdict() for duty in figures.duties],
        owed=[owed._asdict() for owed in figures.owed],
        full_text_counts=full_text.counts if full_text else None,
        full_text_agreement=full_text.agreement._asdict() if full_text else None,
        agreement=figures.agreement._asdict(),
        batches=[_summary(batch) for batch in figures.batches],
    )


@router.get("/reviews/{review_id}/living")
def show_living(visit: Visit, review_id: str) -> LivingDetail:
    with visit.desk.runner() as runner:
        status = living_status(runner, review_id)
    return LivingDetail(
        plan=status.plan,
        months=[month._asdict() for month in status.months],
        searches=[search._asdict() for search in status.searches],
        republishing=status.republishing._asdict(),
        included=status.included._asdict(),
    )


@router.patch("/reviews/{review_id}/plan", status_code=204)
def set_plan(visit: Visit, review_id: str, plan: LivingPlan) -> None:
    with visit.desk.runner() as runner:
        change_plan(runner, review_id, plan.model_dump(exclude_unset=True), visit.name)


@router.put("/reviews/{review_id}/stop", status_code=204)
@needs("reviewer")
def set_stopped(visit: Visit, review_id: str, choice: StopChoice) -> None:
    visit.desk.set_stopped(review_id, visit.name, choice.first, choice.stopped)


def _summary(batch: Batch) -> BatchSummary:
    fields = {
        name: getattr(batch if hasattr(batch, name) else batch.stopping, name) for name in BatchSummary.model_fields
    }
    return BatchSummary(**fields)
