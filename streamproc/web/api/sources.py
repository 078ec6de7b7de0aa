"""Adding files to a review, and taking sources back."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from streamproc.events.source import SearchDetails
from streamproc.imports.receipts import Receipt
from streamproc.imports.sources import list_sources, source_row
from streamproc.web.api.body import Body
from streamproc.web.pages import imports, sources
from streamproc.web.visit import Text, Visit

router = APIRouter(prefix="/api")


class SourceChange(Body):
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    search: SearchDetails | None = None


@router.post("/reviews/{review_id}/imports")
def add_file(
    visit: Visit,
    review_id: str,
    file: imports.File,
    search: imports.SearchFields,
    holding: imports.HoldingField = "search",
    only_likely: imports.Switch = False,
    encoding: Text = "",
) -> Receipt:
    return imports.receive(visit, review_id, [file], holding, only_likely, search, encoding)[0]


@router.get("/reviews/{review_id}/sources")
def show_sources(visit: Visit, review_id: str) -> list[dict[str, Any]]:
    with visit.desk.runner() as runner:
        return list(map(source_row, list_sources(runner.store, visit.desk.review(review_id))))


@router.patch("/reviews/{review_id}/sources/{source_id}", status_code=204)
def change_source(visit: Visit, review_id: str, source_id: str, change: SourceChange) -> None:
    sources.describe(visit, review_id, source_id, name=change.name, search=change.search)


@router.delete("/reviews/{review_id}/sources/{source_id}")
def remove_source(visit: Visit, review_id: str, source_id: str) -> dict[str, str]:
    return {"message": sources.set_removed(visit, review_id, source_id, True)}


@router.post("/reviews/{review_id}/sources/{source_id}/restore")
def restore_source(visit: Visit, review_id: str, source_id: str) -> dict[str, str]:
    return {"message": sources.set_removed(visit, review_id, source_id, False)}


@router.post("/reviews/{review_id}/sources/{source_id}/replace")
def replace_source(visit: Visit, review_id: str, source_id: str, file: imports.File, encoding: Text = "") -> Receipt:
    return sources.replaced(visit, review_id, source_id, file, encoding)
