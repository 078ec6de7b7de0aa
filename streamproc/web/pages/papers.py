"""A review's papers: by stage or as a search finds them, actions on many at once, and their export."""

from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, Query, Response
from fastapi.responses import StreamingResponse

from streamproc.desk import bulk
from streamproc.desk.access import ShownPaper
from streamproc.desk.exports import export_rows
from streamproc.desk.papers import look_up
from streamproc.errors import ConflictError, UserError
from streamproc.events.wire import digest, plain, validate
from streamproc.formats.writing import write_papers
from streamproc.review.filters import PaperFilter
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect

router = APIRouter(prefix="/reviews/{review_id}")

_PAGE = 50


async def _wanted(wanted: Annotated[PaperFilter, Query()]) -> PaperFilter:
    return wanted


Wanted = Annotated[PaperFilter, Depends(_wanted)]
Count = Annotated[int | None, Query(ge=0)]


@router.get("/papers")
def papers(
    visit: Visit,
    review_id: str,
    wanted: Wanted,
    page: Annotated[int, Query(ge=1, le=10**6)] = 1,
    changed: Count = None,
    skipped: Count = None,
    taken_back: Count = None,
    action_id: str = "",
) -> Response:
    """The counts and `action_id` tell of the action in bulk that led here."""
    if not plain(wanted):
        wanted = PaperFilter(stage="all" if "words" in visit.request.query_params else "included")
    sheets, total, keys = _found(visit, review_id, wanted, (page - 1) * _PAGE)
    with visit.access(review_id) as access, visit.desk.runner() as runner:
        context = {
            "counts": access.standing.counts,
            "may_mark": visit.may("reviewer") and access.may_vote,
            "tags": runner.store.lookups.tags(review_id),
            "sources": [source for source in runner.store.ledgers.sources(access.review) if not source.removed],
        }
    return visit.page(
        "papers.html",
        review=access.review,
        wanted=wanted,
        query=plain(wanted),
        sheets=sheets,
        total=total,
        page=page,
        has_more=page * _PAGE < total,
        all_found=digest(*keys) if len(sheets) < total <= bulk.MAX_PAPERS else "",
        actions=bulk.actions_of(visit.desk, review_id, visit.name),
        receipt={"changed": changed, "skipped": skipped, "taken_back": taken_back, "id": action_id},
        **context,
    )


@router.get("/find")
def find(visit: Visit, review_id: str, name: str) -> Response:
    """The paper with this id, DOI or PubMed id, or else a search for these words."""
    with visit.desk.runner() as runner:
        found = look_up(runner, visit.desk.review(review_id).id, name.strip())
    if found:
        return redirect(review_url(review_id, "paper", key=found.listing.key))
    return redirect(review_url(review_id, "papers", words=name))


@router.post("/bulk")
@needs("reviewer")
def act(
    visit: Visit,
    review_id: str,
    wanted: Wanted,
    action: Text,
    keys: Annotated[list[str], Form(default_factory=list)],
    all_found: Text = "",
    new_tag: Text = "",
    new_reason: Text = "",
) -> Response:
    """On the papers that were ticked, or on all that were found, if the same are still found."""
    if all_found and digest(*(keys := _keys(visit, review_id, wanted))) != all_found:
        raise ConflictError("Nothing was changed: the papers that fit are no longer those that you saw. Look again.")
    if not keys:
        raise UserError("Tick the papers first.")
    fields = {"keys": keys, "action": action, "tag": new_tag, "reason": new_reason, "phase": wanted.voting_phase}
    request = validate(bulk.BulkRequest, fields)
    result = bulk.act(visit.desk, review_id, visit.name, request)
    receipt = {"action_id": result.id, "changed": result.changed, "skipped": result.skipped}
    return redirect(review_url(review_id, "papers", **plain(wanted), **receipt))


@router.post("/bulk/take-back")
@needs("reviewer")
def take_back(visit: Visit, review_id: str, wanted: Wanted, action_id: Text) -> Response:
    taken_back = bulk.take_back(visit.desk, review_id, visit.name, action_id)
    return redirect(review_url(review_id, "papers", **plain(wanted), taken_back=taken_back))


@router.get("/export")
def export(
    visit: Visit, review_id: str, wanted: Wanted, format: Literal["ris", "csv", "xlsx", "jsonl"] = "ris"
) -> Response:
    wanted = wanted if plain(wanted) else PaperFilter(stage="all")
    keys = visit.desk.find(review_id, visit.name, wanted)
    with visit.access(review_id) as access:
        ahead, is_blind = {one.key: one for one in access.standing.ahead()}, access.has_hidden_votes
    # Whole before the first byte is sent, so that a failure is an error and not a short file.
    file: Any = TemporaryFile()  # noqa: SIM115
    with visit.desk.runner() as runner:
        ledgers = runner.store.ledgers
        listings = filter(None, (ahead.get(key) or ledgers.listing(review_id, key) for key in keys))
        listed = ((one, ledgers.paper(one.text)) for one in listings)
        has_audit = any(paper.is_audit for paper in ledgers.summaries(review_id))
        rows = export_rows(ledgers, listed, access.reviewer, with_scores=not is_blind, has_audit=has_audit)
        write_papers(rows, format, file)
    headers = attachment(
        f"{review_id}-{wanted.stage if wanted.is_by_stage_alone and wanted.stage else 'found'}.{format}"
    )
    return StreamingResponse(_drain(file), headers=headers, media_type="application/octet-stream")


def attachment(name: str) -> dict[str, str]:
    return {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def _found(visit: Visitor, review_id: str, wanted: PaperFilter, offset: int) -> tuple[list[ShownPaper], int, list[str]]:
    """One page of papers, how many there are, and their keys unless they are too many to act on."""
    with visit.access(review_id) as access:
        total = sum(access.standing.counts[place] for place in wanted.places())
        is_one_stage = wanted.is_by_stage_alone and wanted.stage not in (None, "all", "full_text")
        sheets = access.papers(wanted.places()[0][1], offset, _PAGE, wanted.phase) if is_one_stage else None
    if sheets is not None:
        return sheets, total, _keys(visit, review_id, wanted) if len(sheets) < total <= bulk.MAX_PAPERS else []
    keys = visit.desk.find(review_id, visit.name, wanted)
    return sheets_of(visit, review_id, keys[offset : offset + _PAGE]), len(keys), sorted(keys)


def sheets_of(visit: Visitor, review_id: str, keys: Sequence[str]) -> list[ShownPaper]:
    with visit.access(review_id) as access:
        return list(map(access.shown, access.standing.listings(keys)))


def _keys(visit: Visitor, review_id: str, wanted: PaperFilter) -> list[str]:
    return sorted(visit.desk.find(review_id, visit.name, wanted))


def _drain(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")
