"""A review's report and its versions."""

from fastapi import APIRouter

from streamproc.report.versions import freeze, numbers
from streamproc.web.pages import report
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api")


@router.get("/reviews/{review_id}/counts")
def show_counts(visit: Visit, review_id: str, version: int | None = None) -> dict[str, int]:
    with visit.desk.runner() as runner:
        return numbers(runner, review_id, version)


@router.post("/reviews/{review_id}/versions", status_code=201)
def add_version(visit: Visit, review_id: str) -> dict[str, int]:
    with visit.desk.runner() as runner:
        return {"number": freeze(runner, visit.desk.review(review_id).id).number}


router.get("/reviews/{review_id}/report.html")(report.document)
