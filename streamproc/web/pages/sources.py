"""One source of a review: its line in the search log, and the ways to take it back."""

from fastapi import APIRouter, Response

from streamproc.events.source import Source
from streamproc.imports.receipts import Receipt
from streamproc.imports.sources import (
    describe_removal,
    describe_source,
    find_source,
    remove_source,
    replace_source,
    restore_source,
)
from streamproc.operations.waiting import await_arrival
from streamproc.web.pages import imports
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect

router = APIRouter(prefix="/reviews/{review_id}/sources/{source_id}")


@router.get("")
def show(visit: Visit, review_id: str, source_id: str, saved: bool = False) -> Response:
    with visit.desk.runner() as runner:
        source = find_source(runner.store, review_id, source_id)
        effect = "" if source.removed else describe_removal(runner.store, source)
    return visit.page("source.html", review=visit.desk.review(review_id), source=source, effect=effect, saved=saved)


@router.post("")
def save(visit: Visit, review_id: str, source_id: str, search: imports.SearchFields, name: Text = "") -> Response:
    describe(visit, review_id, source_id, name=name.strip()[:200] or None, search=search)
    return redirect(review_url(review_id, f"sources/{source_id}", saved=1))


@router.post("/remove")
def remove(visit: Visit, review_id: str, source_id: str) -> Response:
    return imports.report(visit, review_id, message=set_removed(visit, review_id, source_id, True))


@router.post("/restore")
def restore(visit: Visit, review_id: str, source_id: str) -> Response:
    return imports.report(visit, review_id, message=set_removed(visit, review_id, source_id, False))


@router.post("/replace")
def replace(visit: Visit, review_id: str, source_id: str, file: imports.File, encoding: Text = "") -> Response:
    return imports.report(visit, review_id, receipts=[replaced(visit, review_id, source_id, file, encoding)])


def set_removed(visit: Visitor, review_id: str, source_id: str, removed: bool) -> str:
    """Return once it shows, with what it did in words."""
    with visit.desk.runner() as runner:
        words = (remove_source if removed else restore_source)(
            imports.settled(runner), review_id, source_id, visit.name
        )
        await_arrival(runner, lambda: bool(find_source(runner.store, review_id, source_id).removed) == removed)
    return words


def replaced(visit: Visitor, review_id: str, source_id: str, file: imports.File, encoding: str) -> Receipt:
    with visit.desk.runner() as runner:
        return replace_source(
            imports.settled(runner), review_id, source_id, imports.uploaded(file, encoding), imports.importer(visit)
        )


def describe(visit: Visitor, review_id: str, source_id: str, **fields: object) -> None:
    def shows(source: Source) -> bool:
        return all(value is None or getattr(source, name) == value for name, value in fields.items())

    with visit.desk.runner() as runner:
        describe_source(runner, review_id, source_id, visit.name, **fields)
        await_arrival(runner, lambda: shows(find_source(runner.store, review_id, source_id)))
