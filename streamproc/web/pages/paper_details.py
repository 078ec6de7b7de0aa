"""What a paper's own page adds to its abstract: its copies, its tags, its full text's address and its study."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from streamproc.desk import bulk, provenance, studies
from streamproc.desk.access import ShownPaper
from streamproc.events.mark import MarkKind
from streamproc.review.filters import PaperFilter
from streamproc.review.stages import is_kept
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect

router = APIRouter(prefix="/reviews/{review_id}")

_ALIKE = 8


@router.post("/marks")
@needs("reviewer")
def mark(
    visit: Visit,
    review_id: str,
    key: str,
    kind: Annotated[MarkKind, Form()],
    value: Text = "",
    place: Literal["paper", "full-text", "settle"] = "paper",
) -> Response:
    with visit.access(review_id) as access:
        access.listing(key)
    bulk.mark(visit.desk, review_id, visit.name, [key], kind, value)
    return _back_to(review_id, key) if place == "paper" else redirect(review_url(review_id, place))


@router.post("/merge")
@needs("reviewer")
def merge(visit: Visit, review_id: str, key: str, duplicate: Text) -> Response:
    provenance.merge(visit.desk, review_id, visit.name, key, duplicate)
    return _back_to(review_id, key, "copies")


@router.post("/split")
@needs("reviewer")
def split(visit: Visit, review_id: str, key: str, copy_id: Text) -> Response:
    """It leads to the new paper, which may need a vote."""
    return _back_to(review_id, provenance.split(visit.desk, review_id, visit.name, key, copy_id))


@router.post("/study/link")
@needs("reviewer")
def link(
    visit: Visit,
    review_id: str,
    key: str,
    others: Annotated[list[str], Form()],
    place: Literal["paper", "studies"] = "paper",
) -> Response:
    with visit.desk.runner() as runner:
        studies.link(runner, review_id, [key, *others], _member(visit, review_id))
    return _back_to(review_id, key, "study") if place == "paper" else redirect(review_url(review_id, place))


@router.post("/study/unlink")
@needs("reviewer")
def unlink(visit: Visit, review_id: str, key: str) -> Response:
    with visit.desk.runner() as runner:
        studies.unlink(runner, review_id, key, _member(visit, review_id))
    return _back_to(review_id, key, "study")


@router.post("/study")
@needs("reviewer")
def describe(
    visit: Visit, review_id: str, key: str, name: Text = "", shown_name: Text = "", status: Text = ""
) -> Response:
    """A name that is left as it was shown goes on following the study's first paper."""
    changed = {"name": None if name == shown_name else name, "status": status or None}
    with visit.desk.runner() as runner:
        studies.describe_study(runner, review_id, key, _member(visit, review_id), **changed)
    return _back_to(review_id, key, "study")


def _member(visit: Visitor, review_id: str) -> str:
    """The visitor's name, if they are on the review's team."""
    with visit.access(review_id) as access:
        access.check_member()
        return access.reviewer


def details(visit: Visitor, review_id: str, key: str) -> dict[str, object]:
    with visit.desk.runner() as runner:
        ledgers = runner.store.ledgers
        with visit.access(review_id) as access:  # not for the suggestions, which read every paper that is kept
            origin, has_study = provenance.provenance(ledgers, access, key), is_kept(access.listing(key))
        study = studies.study_of(ledgers, review_id, key)
        return {
            "provenance": origin,
            "study": study if has_study or len(study.papers) > 1 else None,
            "suggested": studies.suggested_studies(ledgers, review_id, key) if has_study else [],
            "known_tags": runner.store.lookups.tags(review_id),
            "like": "",
            "alike": [],
        }


def papers_like(visit: Visitor, review_id: str, key: str, words: str) -> list[ShownPaper]:
    if not words.strip():
        return []
    keys = [other for other in visit.desk.find(review_id, visit.name, PaperFilter(words=words)) if other != key]
    with visit.access(review_id) as access:
        return list(map(access.shown, access.standing.listings(keys[:_ALIKE])))


def _back_to(review_id: str, key: str, part: str = "") -> Response:
    return redirect(review_url(review_id, "paper", key=key) + (f"#{part}" if part else ""))
