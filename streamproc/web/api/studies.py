"""The HTTP API for a review's studies."""

from fastapi import APIRouter

from streamproc.desk import studies
from streamproc.desk.papers import listed
from streamproc.desk.studies import ShownStudy, SuggestedStudy
from streamproc.events.study import StudyName, StudyStatus
from streamproc.web.api.body import Body
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api/reviews/{review_id}")


class PapersToLink(Body):
    keys: list[str]


class PaperToUnlink(Body):
    key: str


class StudyDescription(Body):
    key: str
    name: StudyName | None = None
    status: StudyStatus | None = None


@router.get("/studies")
def list_studies(visit: Visit, review_id: str) -> list[ShownStudy]:
    with visit.desk.runner() as runner:
        return studies.list_studies(runner.store.ledgers, review_id)


@router.get("/studies/suggested")
def suggest_studies(visit: Visit, review_id: str, key: str | None = None) -> list[SuggestedStudy]:
    with visit.desk.runner() as runner:
        return studies.suggested_studies(runner.store.ledgers, review_id, key)


@router.get("/study")
def show_study(visit: Visit, review_id: str, key: str) -> ShownStudy:
    with visit.desk.runner() as runner:
        return studies.study_of(runner.store.ledgers, review_id, listed(runner, review_id, key).listing.key)


@router.post("/studies/link")
@needs("reviewer")
def link_papers(visit: Visit, review_id: str, papers: PapersToLink) -> ShownStudy:
    with visit.desk.runner() as runner:
        studies.link(runner, review_id, papers.keys, visit.name)
    return show_study(visit, review_id, papers.keys[0])


@router.post("/studies/unlink")
@needs("reviewer")
def unlink_paper(visit: Visit, review_id: str, paper: PaperToUnlink) -> ShownStudy:
    with visit.desk.runner() as runner:
        studies.unlink(runner, review_id, paper.key, visit.name)
    return show_study(visit, review_id, paper.key)


@router.patch("/study")
@needs("reviewer")
def describe_study(visit: Visit, review_id: str, study: StudyDescription) -> ShownStudy:
    with visit.desk.runner() as runner:
        studies.describe_study(runner, review_id, study.key, visit.name, name=study.name, status=study.status)
    return show_study(visit, review_id, study.key)
