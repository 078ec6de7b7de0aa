"""One paper at a time: the next to screen, the next conflict to settle, or one that was looked up."""

from typing import Literal

from fastapi import APIRouter, Response

from streamproc.desk.queue import Task
from streamproc.desk.seat import Ballot, Seat, Sheet
from streamproc.events.wire import validate
from streamproc.web.highlighting import Highlighter
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect, sign_in_first

router = APIRouter(prefix="/reviews/{review_id}")

Place = Literal["screen", "settle", "paper"]


@router.get("/screen")
def screen(visit: Visit, review_id: str) -> Response:
    return _next(visit, review_id, "screen")


@router.get("/settle")
def settle(visit: Visit, review_id: str) -> Response:
    return _next(visit, review_id, "settle")


@router.get("/paper")
def paper(visit: Visit, review_id: str, key: str) -> Response:
    with visit.seat(review_id) as seat:
        return _page(visit, seat, seat.sheet(key), "paper")


@router.post("/votes")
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
    with visit.seat(review_id) as seat:
        seat.vote(ballot)
    return redirect(review_url(review_id, place, key=key) if place == "paper" else review_url(review_id, place))


def _next(visit: Visitor, review_id: str, task: Task) -> Response:
    if not visit.name:
        return sign_in_first(visit.request)
    visit.desk.study(review_id)
    with visit.seat(review_id) as seat:
        if not seat.may_vote:
            return visit.page("join.html", review=seat.review, reviewers=seat.board.team.reviewers)
        if sheet := seat.next(task):
            return _page(visit, seat, sheet, task)
        context = {"counts": seat.board.counts(), "left": seat.left, "last": seat.last_vote(), "place": task}
    return visit.page("cleared.html", review=seat.review, is_arriving=visit.desk.papers_on_the_way(), **context)


def _page(visit: Visitor, seat: Seat, sheet: Sheet, place: Place) -> Response:
    team, context, lesson = seat.board.team, seat.context(sheet), seat.queue.lesson
    settles = place != "screen" and seat.may_settle(sheet.key)
    is_for_a_third = sheet.stage == "conflict" or any(vote.settles for vote in sheet.votes)
    return visit.page(
        "paper.html",
        review=seat.review,
        place=place,
        sheet=sheet,
        context=context,
        highlight=Highlighter(against=team.terms_against, favour=team.terms_for, typical=context.terms),
        reasons=team.reasons,
        settles=settles,
        may_vote=settles or (seat.may_vote and not is_for_a_third),
        last=seat.last_vote(),
        left=seat.left if place == "screen" else len(seat.board.at["conflict"]),
        is_ordered=lesson is not None,
        may_stop=lesson is not None and lesson.may_stop,
    )
