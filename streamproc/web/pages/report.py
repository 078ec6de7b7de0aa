"""A review's report, its versions and its studies."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from streamproc.desk.studies import list_studies, suggested_studies
from streamproc.report import versions as report
from streamproc.report.files import MEDIA_TYPES, ReportFormat
from streamproc.review.searches import is_search
from streamproc.web.pages.papers import attachment
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, redirect

router = APIRouter(prefix="/reviews/{review_id}")

# The report is one file, so its styles are inside it. It has no scripts.
_POLICY = {"content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}


@router.get("/report")
def show(visit: Visit, review_id: str) -> Response:
    with visit.access(review_id) as access:
        owed, stages = access.standing.second_votes_owed(visit.name), access.standing.counts
    with visit.desk.runner() as runner:
        versions, sources = report.versions(runner.store, review_id), runner.store.ledgers.sources(access.review)
    searches = (source for source in sources if is_search(source) and source.kind == "file")
    return visit.page(
        "report.html",
        review=access.review,
        owed=owed,
        counts=stages.overall(),
        versions=versions,
        undescribed=[one for one in searches if one.search.lacking()],
    )


@router.get("/report.{format}")
def document(
    visit: Visit,
    review_id: str,
    format: ReportFormat,
    version: int | None = None,
    whole: bool = False,
    download: bool = False,
) -> Response:
    with visit.desk.runner() as runner:
        rendered = report.render(runner, visit.desk.review(review_id).id, version)
    name = f"{review_id}-{f'version-{version}' if version else 'draft'}{'-whole' * whole}.{format}"
    headers = _POLICY | (attachment(name) if download or format != "html" else {})
    return Response(rendered.to(format, whole=whole), headers=headers, media_type=MEDIA_TYPES[format])


@router.post("/versions")
def freeze(visit: Visit, review_id: str, number: Annotated[int, Form()], reason: Text = "") -> Response:
    with visit.desk.runner() as runner:
        report.freeze(runner, visit.desk.review(review_id).id, number, visit.name, reason)
    return redirect(review_url(review_id, "report"))


@router.get("/studies")
def show_studies(visit: Visit, review_id: str) -> Response:
    review = visit.desk.review(review_id)
    with visit.desk.runner() as runner:
        ledgers = runner.store.ledgers
        studies, suggested = list_studies(ledgers, review.id), suggested_studies(ledgers, review.id)
    return visit.page("studies.html", review=review, studies=studies, suggested=suggested)
