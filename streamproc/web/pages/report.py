"""A review's report and its versions."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from streamproc.report import versions as report
from streamproc.web.pages.papers import attachment
from streamproc.web.rendering import review_url
from streamproc.web.visit import Visit, redirect

router = APIRouter(prefix="/reviews/{review_id}")

# The report is one file, so its styles are inside it. It has no scripts.
_POLICY = {"content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}


@router.get("/report")
def show(visit: Visit, review_id: str) -> Response:
    with visit.access(review_id) as access:
        owed, counts = access.standing.second_votes_owed(visit.name), access.standing.counts.overall()
    with visit.desk.runner() as runner:
        versions = report.versions(runner.store, review_id)
    return visit.page("report.html", review=access.review, owed=owed, counts=counts, versions=versions)


@router.get("/report.html")
def document(visit: Visit, review_id: str, version: int | None = None, download: bool = False) -> Response:
    with visit.desk.runner() as runner:
        html = report.render(runner, visit.desk.review(review_id).id, version)
    return HTMLResponse(html, headers=_POLICY | (attachment(f"{review_id}-report.html") if download else {}))


@router.post("/versions")
def freeze(visit: Visit, review_id: str) -> Response:
    with visit.desk.runner() as runner:
        report.freeze(runner, visit.desk.review(review_id).id)
    return redirect(review_url(review_id, "report"))
