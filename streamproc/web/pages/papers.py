"""A review's papers by stage, and their export."""

from collections.abc import Iterator
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from streamproc.desk.exports import export_rows
from streamproc.desk.papers import look_up, titled
from streamproc.events.entries import Stage
from streamproc.formats.writing import write_papers
from streamproc.review.stages import is_among
from streamproc.web.rendering import review_url
from streamproc.web.visit import Visit, redirect

router = APIRouter(prefix="/reviews/{review_id}")

_PAGE = 50


@router.get("/papers")
def papers(
    visit: Visit, review_id: str, stage: Stage = "included", page: Annotated[int, Query(ge=1, le=10**6)] = 1
) -> Response:
    with visit.access(review_id) as access:
        sheets, counts = access.papers(stage, (page - 1) * _PAGE, _PAGE), access.standing.counts.overall()
    context = {"sought": "", "stage": stage, "page": page, "has_more": page * _PAGE < counts[stage]}
    return visit.page("papers.html", review=access.review, sheets=sheets, counts=counts, **context)


@router.get("/find")
def find(visit: Visit, review_id: str, name: str) -> Response:
    """By id, DOI or PubMed id, or else by words of the title, authors and year."""
    with visit.desk.runner() as runner:
        if found := look_up(runner, visit.desk.review(review_id).id, name.strip()):
            return redirect(review_url(review_id, "paper", key=found.listing.key))
        keys = list(islice(titled(runner.store.ledgers, review_id, name), _PAGE + 1))
    with visit.access(review_id) as access:
        sheets, counts = (
            list(map(access.shown, access.standing.listings(keys[:_PAGE]))),
            access.standing.counts.overall(),
        )
    context = {"sought": name, "stage": None, "page": 1, "has_more": len(keys) > _PAGE}
    return visit.page("papers.html", review=access.review, sheets=sheets, counts=counts, **context)


@router.get("/export")
def export(
    visit: Visit,
    review_id: str,
    format: Literal["ris", "csv", "xlsx", "jsonl"] = "ris",
    stage: Stage | Literal["all", "full_text"] = "all",
) -> Response:
    with visit.access(review_id) as access:
        standing, is_blind = access.standing, access.has_hidden_votes
        ahead, viewer = {one.key: one for one in standing.listings(standing.in_transit())}, access.reviewer
    # Whole before the first byte is sent, so that a failure is an error and not a short file.
    file: Any = TemporaryFile()  # noqa: SIM115
    with visit.desk.runner() as runner:
        ledgers = runner.store.ledgers
        listings = (ahead.get(one.key, one) for one in ledgers.listings(review_id))
        listed = ((one, ledgers.paper(one.text)) for one in listings if is_among(one, [stage]))
        has_audit = any(paper.is_audit for paper in ledgers.summaries(review_id))
        write_papers(export_rows(listed, viewer, with_scores=not is_blind, has_audit=has_audit), format, file)
    headers = attachment(f"{review_id}-{stage}.{format}")
    return StreamingResponse(_drain(file), headers=headers, media_type="application/octet-stream")


def attachment(name: str) -> dict[str, str]:
    return {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def _drain(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")
