"""Where a review's papers come from: files, with their receipts, and feeds."""

from datetime import datetime
from typing import Annotated

import fastapi
from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import AwareDatetime

from streamproc.desk.desk import await_arrival
from streamproc.desk.uploads import Holding, Upload, imported_decisions, take_back, take_in
from streamproc.events.review import Search
from streamproc.feeds.managing import list_feeds
from streamproc.formats.reading import read_bytes
from streamproc.imports.receipts import Source
from streamproc.web.pages.feeds import SERVICE_NAMES
from streamproc.web.rendering import review_url
from streamproc.web.visit import Visit, Visitor, redirect

router = APIRouter(prefix="/reviews/{review_id}")

File = Annotated[UploadFile, fastapi.File()]
HoldingField = Annotated[Holding, Form()]


@router.get("/imports")
def form(visit: Visit, review_id: str, taken_back: bool = False) -> Response:
    return _page(visit, review_id, Upload([], []), taken_back)


@router.post("/imports")
def add_files(visit: Visit, review_id: str, files: list[UploadFile], holding: HoldingField = "search") -> Response:
    return _page(visit, review_id, receive(visit, review_id, files, holding), False)


@router.post("/imports/take-back")
def take_back_decisions(visit: Visit, review_id: str, time: Annotated[AwareDatetime, Form()]) -> Response:
    withdraw(visit, review_id, time)
    return redirect(review_url(review_id, "imports", taken_back=1))


def receive(visit: Visitor, review_id: str, files: list[UploadFile], holding: Holding) -> Upload:
    review, names = visit.desk.review(review_id), [(file.filename or "upload")[:200] for file in files]
    sources = [Source(name, read_bytes(file.file.read(), name)) for name, file in zip(names, files, strict=True)]
    with visit.desk.runner() as runner:
        return take_in(runner, review.id, sources, holding, visit.signed_in)


def withdraw(visit: Visitor, review_id: str, time: datetime) -> None:
    with visit.desk.runner() as runner:
        take_back(runner, review_id, visit.desk.cards(review_id), time)
        await_arrival(runner, lambda: time not in dict(imported_decisions(visit.desk.cards(review_id))))


def _page(visit: Visitor, review_id: str, upload: Upload, taken_back: bool) -> Response:
    review, imported = visit.desk.review(review_id), imported_decisions(visit.desk.cards(review_id))
    with visit.desk.runner() as runner:
        searches = list(runner.store.documents(Search, f"{review_id}/").values())
        feeds = [health for health in list_feeds(runner) if health.feed.review_id in (review_id, None)]
    context = {"searches": searches, "feeds": feeds, "imported": imported, "taken_back": taken_back, **upload._asdict()}
    return visit.page("imports.html", 400 if upload.failures else 200, review=review, services=SERVICE_NAMES, **context)
