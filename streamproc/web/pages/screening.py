"""One paper at a time: the next to screen, the next conflict to settle, or one that was looked up."""

from typing import Literal

from fastapi import APIRouter, Response

from streamproc.desk.access import Access, Ballot, ShownPaper, Task
from streamproc.events.wire import validate
from streamproc.web.highlighting import Highlighter
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect, sign_in_first

router = APIRouter(prefix="/reviews/{review_id}")

Place = Literal["screen", "settle", "paper"]


@router.get("/screen")
@needs("reviewer")
def screen(visit: Visit, review_id: str) -> Response:
    return _next(visit, review_id, "screen")


@router.get("/settle")
@needs("reviewer")
def settle(visit: Visit, review_id: str) -> Response:
    return _next(visit, review_id, "settle")


@router.get("/paper")
def paper(visit: Visit, review_id: str, key: str) -> Response:
    with visit.access(review_id) as access:
        return _page(visit, access, access.paper(key), "paper")


@router.post("/votes")
@needs("reviewer")
def vote(
    visit: Visit,
    review_id: str,
    key: str,
    place: Place,
    settles: bool = False,
    decision: Text = "",
    reason: Text = "",
    note: Text = "",
) -> Response:
    """A reason's button sends the reason alone."""
    fields = {"key": key, "decision": decision or (reason and "exclude"), "reason": reason, "settles": settles}
    ballot = validate(Ballot, fields | {"note": note.strip()})
    with visit.access(review_id) as access:
        access.vote(ballot)
    return redirect(review_url(review_id, place, key=key) if place == "paper" else review_url(review_id, place))


def _next(visit: Visitor, review_id: str, task: Task) -> Response:
    if not visit.name:
        return sign_in_first(visit.request)
    visit.desk.keep_in_order(review_id)
    with visit.access(review_id) as access:
        if not access.may_vote:
            return visit.page("join.html", review=access.review, reviewers=access.review.team.reviewers)
        if sheet := access.next(task):
            return _page(visit, access, sheet, task)
        context = {
            "counts": access.standing.counts.overall(),
            "left": access.left(),
            "last": access.last_vote(),
            "place": task,
        }
    return visit.page("cleared.html", review=access.review, is_arriving=visit.desk.papers_on_the_way(), **context)


def _page(visit: Visitor, access: Access, sheet: ShownPaper, place: Place) -> Response:
    team, context, ranking = access.review.team, access.context(sheet), access.queue.ranking
    settles = place != "screen" and access.may_settle(sheet.key)
    is_for_a_third = sheet.stage == "conflict" or any(vote.settles for vote in sheet.votes)
    return visit.page(
        "paper.html",
        review=access.review,
        place=place,
        sheet=sheet,
        context=context,
        highlight=Highlighter(against=team.terms_against, favour=team.terms_for, typical=context.terms),
        reasons=team.reasons,
        settles=settles,
        may_vote=settles or (access.may_vote and not is_for_a_third),
        last=access.last_vote(),
        left=access.left() if place == "screen" else access.standing.counts["abstract", "conflict"],
        is_ordered=ranking is not None,
        may_stop=ranking is not None and ranking.may_stop,
    )
