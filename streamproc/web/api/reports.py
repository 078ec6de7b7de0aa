"""A review's report and its versions."""

from fastapi import APIRouter

from streamproc.report.page import Version
from streamproc.report.versions import freeze, numbers, versions
from streamproc.web.api.body import Body
from streamproc.web.pages import report
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api")


class NewVersion(Body):
    number: int | None = None
    """If given, and that version exists, the request is refused."""
    reason: str = ""


@router.get("/reviews/{review_id}/versions")
def list_versions(visit: Visit, review_id: str) -> list[Version]:
    with visit.desk.runner() as runner:
        return versions(runner.store, review_id)


@router.get("/reviews/{review_id}/counts")
def show_counts(visit: Visit, review_id: str, version: int | None = None) -> dict[str, int]:
    with visit.desk.runner() as runner:
        return numbers(runner, review_id, version)


@router.post("/reviews/{review_id}/versions", status_code=201)
def add_version(visit: Visit, review_id: str, version: NewVersion | None = None) -> dict[str, int]:
    version = version or NewVersion()
    with visit.desk.runner() as runner:
        return {
            "number": freeze(runner, visit.desk.review(review_id).id, version.number, visit.name, version.reason).number
        }


router.get("/reviews/{review_id}/report.{format}")(report.document)
