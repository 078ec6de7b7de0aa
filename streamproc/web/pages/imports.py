"""Where a review's papers come from: files, with their receipts, and feeds."""

from datetime import date
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Depends, Form, Response, UploadFile

from streamproc.desk.doubts import pairs_of
from streamproc.events.source import Holding, SearchDetails
from streamproc.events.topics import Topic
from streamproc.events.wire import validate
from streamproc.feeds.managing import list_feeds
from streamproc.formats.reading import read_bytes
from streamproc.imports.own_files import Importer, OwnFile
from streamproc.imports.receipts import IncompleteImportError, InputFile, Receipt
from streamproc.imports.sources import add_files, list_sources
from streamproc.runners.runner import Runner
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor

router = APIRouter(prefix="/reviews/{review_id}")

File = Annotated[UploadFile, fastapi.File()]
HoldingField = Annotated[Holding, Form()]
Switch = Annotated[bool, Form()]


def _search_details(
    method: Text = "database",
    database: Text = "",
    platform: Text = "",
    strategy: Text = "",
    searched: Annotated[date | None, Form()] = None,
) -> SearchDetails:
    fields = {"method": method, "database": database, "platform": platform, "searched": searched}
    return validate(SearchDetails, fields | {"strategy": strategy.replace("\r\n", "\n")})


SearchFields = Annotated[SearchDetails, Depends(_search_details)]


@router.get("/imports")
def form(visit: Visit, review_id: str) -> Response:
    review = visit.desk.review(review_id)
    with visit.desk.runner() as runner:
        sources = list_sources(runner.store, review)
        feeds = [health for health in list_feeds(runner) if health.feed.review_id in (review_id, None)]
        doubtful = sum(pair.ruling == "open" for pair in pairs_of(runner, review_id))
    outcome = {"receipts": [], "failures": [], "message": "", **visit.outcome()}
    status = 400 if outcome["failures"] else 200
    return visit.page(
        "imports.html", status, review=review, sources=sources, feeds=feeds, doubtful_pairs=doubtful, **outcome
    )


@router.post("/imports")
def add(
    visit: Visit,
    review_id: str,
    files: list[UploadFile],
    search: SearchFields,
    holding: HoldingField = "search",
    only_likely: Switch = False,
    encoding: Text = "",
) -> Response:
    try:
        receipts = receive(visit, review_id, files, holding, only_likely, search, encoding)
    except IncompleteImportError as error:
        return report(visit, review_id, receipts=[one for one in error.receipts if one.read], failures=error.causes)
    return report(visit, review_id, receipts=receipts)


def receive(
    visit: Visitor,
    review_id: str,
    files: list[UploadFile],
    holding: Holding,
    only_likely: bool,
    search: SearchDetails,
    encoding: str,
) -> list[Receipt]:
    own = [OwnFile(uploaded(file, encoding), holding, only_likely, search) for file in files]
    with visit.desk.runner() as runner:
        return add_files(settled(runner), visit.desk.review(review_id).id, own, importer(visit))


def uploaded(file: UploadFile, encoding: str) -> InputFile:
    name = (file.filename or "upload")[:200]
    records = read_bytes(file.file.read(), name, encoding or None)
    return InputFile(name, records, records.summary)


def importer(visit: Visitor) -> Importer:
    return Importer(visit.name, visit.has_sign_in, "as papers with their decisions")


def settled(runner: Runner) -> Runner:
    """Or the papers of an upload a moment ago would be missing from what is said of this one."""
    if runner.lag()[Topic.PAPERS]:
        runner.settle()
    return runner


def report(visit: Visitor, review_id: str, **outcome: Any) -> Response:
    """Lead to the page, which shows the `receipts`, `failures` or `message`."""
    return visit.report_at(review_url(review_id, "imports"), **outcome)
