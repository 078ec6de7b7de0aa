"""The API for finding papers, acting on many at once, and a paper's copies and marks."""

from fastapi import APIRouter
from pydantic import BaseModel

from streamproc.desk import bulk, provenance
from streamproc.desk.access import ShownPaper
from streamproc.events.mark import MarkKind
from streamproc.web.api.body import Body
from streamproc.web.api.paging import Limit, Offset
from streamproc.web.pages.papers import Wanted, sheets_of
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api/reviews/{review_id}")


class OnePaper(Body):
    key: str


class NewMark(OnePaper):
    kind: MarkKind
    value: str


class Merging(OnePaper):
    duplicate: str


class Splitting(OnePaper):
    copy_id: str


class SearchResults(BaseModel):
    total: int
    sheets: list[ShownPaper]


@router.get("/search")
def search(
    visit: Visit,
    review_id: str,
    wanted: Wanted,
    offset: Offset = 0,
    limit: Limit = 100,
) -> SearchResults:
    keys = visit.desk.find(review_id, visit.name, wanted)
    return SearchResults(total=len(keys), sheets=sheets_of(visit, review_id, keys[offset : offset + limit]))


@router.get("/tags")
def list_tags(visit: Visit, review_id: str) -> dict[str, int]:
    with visit.desk.runner() as runner:
        return runner.store.lookups.tags(visit.desk.review(review_id).id)


@router.post("/marks")
@needs("reviewer")
def add_mark(visit: Visit, review_id: str, mark: NewMark) -> ShownPaper:
    bulk.mark(visit.desk, review_id, visit.name, [mark.key], mark.kind, mark.value)
    return _sheet(visit, review_id, mark.key)


@router.post("/bulk")
@needs("reviewer")
def act_in_bulk(visit: Visit, review_id: str, request: bulk.BulkRequest) -> bulk.BulkResult:
    return bulk.act(visit.desk, review_id, visit.name, request)


@router.get("/bulk")
def list_bulk_actions(visit: Visit, review_id: str) -> list[bulk.BulkAction]:
    return bulk.actions_of(visit.desk, review_id, visit.name)


@router.delete("/bulk/{action_id}")
@needs("reviewer")
def take_back(visit: Visit, review_id: str, action_id: str) -> dict[str, int]:
    return {"changed": bulk.take_back(visit.desk, review_id, visit.name, action_id)}


@router.get("/provenance")
def show_provenance(visit: Visit, review_id: str, key: str) -> provenance.Provenance:
    with visit.access(review_id) as access, visit.desk.runner() as runner:
        return provenance.provenance(runner.store.ledgers, access, key)


@router.post("/merge")
@needs("reviewer")
def merge(visit: Visit, review_id: str, pair: Merging) -> ShownPaper:
    provenance.merge(visit.desk, review_id, visit.name, pair.key, pair.duplicate)
    return _sheet(visit, review_id, pair.key)


@router.post("/split")
@needs("reviewer")
def split(visit: Visit, review_id: str, part: Splitting) -> ShownPaper:
    return _sheet(visit, review_id, provenance.split(visit.desk, review_id, visit.name, part.key, part.copy_id))


def _sheet(visit: Visit, review_id: str, key: str) -> ShownPaper:
    with visit.access(review_id) as access:
        return access.paper(key)
