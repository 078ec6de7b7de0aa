"""Reviews, with their settings and teams."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import StringConstraints

from streamproc.desk.overview import ReviewSummary
from streamproc.desk.reviews import change_review, create_review, describe_review
from streamproc.desk.teams import set_team
from streamproc.events.entries import DatedMethod
from streamproc.events.team import Team
from streamproc.web.api.body import Body
from streamproc.web.pages import new_review, settings
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api")


class ReviewChange(Body):
    """The model's other settings are left out: one of them names a folder to load code from."""

    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] | None = None
    criteria: str | None = None
    archived: bool | None = None
    follow: bool | None = None
    full_text: bool | None = None
    recall_target: float | None = None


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


@router.get("/reviews")
def list_reviews(visit: Visit) -> list[ReviewSummary]:
    return list(visit.desk.summaries(visit.reviews(), visit.name))


@router.post("/sample", status_code=201)
@needs("user")
def add_sample(visit: Visit) -> dict[str, str]:
    return {"id": new_review.sample_for(visit)}


@router.post("/reviews", status_code=201)
@needs("user")
def add_review(visit: Visit, new: NewReview) -> dict[str, str]:
    with visit.desk.runner() as runner:
        review = describe_review(new.id, changed_by=visit.name, **new.model_dump(exclude={"id", "team"}))
        create_review(runner, review, new_review.first_team(visit, new.team))
    return {"id": new.id}


@router.patch("/reviews/{review_id}", status_code=204)
def change(visit: Visit, review_id: str, change: ReviewChange) -> None:
    fields = change.model_dump(exclude={"recall_target"}) | {"settings": {"recall_target": change.recall_target}}
    with visit.desk.runner() as runner:
        change_review(runner, describe_review(visit.desk.review(review_id).id, changed_by=visit.name, **fields))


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
