"""One paper at a time: the next abstract, full text or conflict, or a paper that was looked up."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from streamproc.desk.access import Access, Ballot, ShownPaper, Task
from streamproc.errors import ConflictError, NotAllowedError, NotFoundError, UnconfirmedError, UserError
from streamproc.events.decision import Phase
from streamproc.events.wire import validate
from streamproc.web.highlighting import Highlighter
from streamproc.web.pages.paper_details import details, papers_like
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect, sign_in_first

router = APIRouter(prefix="/reviews/{review_id}")

Place = Literal["screen", "full-text", "settle", "paper"]

_STATUSES: dict[type, int] = {NotAllowedError: 403, ConflictError: 409}


@router.get("/screen")
@needs("reviewer")
def screen(visit: Visit, review_id: str, repeat: bool = False) -> Response:
    return _next(visit, review_id, "screen", ["abstract"], repeat)


@router.get("/full-text")
@needs("reviewer")
def full_text(visit: Visit, review_id: str, repeat: bool = False) -> Response:
    if not visit.desk.review(review_id).full_text:
        raise NotFoundError("This review has no full-text phase. Turn it on in the review's settings.")
    return _next(visit, review_id, "full-text", ["full-text"], repeat)


@router.get("/settle")
@needs("reviewer")
def settle(visit: Visit, review_id: str, phase: Phase = "abstract", repeat: bool = False) -> Response:
    """The conflicts of both phases, those of `phase` first."""
    return _next(visit, review_id, "settle", [phase, "full-text" if phase == "abstract" else "abstract"], repeat)


@router.get("/paper")
def paper(
    visit: Visit, review_id: str, key: str, like: Annotated[str, Query(max_length=2_000)] = "", repeat: bool = False
) -> Response:
    """`like` are words by which to find another paper, to merge or link with this one."""
    return _paper(
        visit, review_id, key, "paper", repeat=repeat, like=like, alike=papers_like(visit, review_id, key, like)
    )


@router.post("/votes")
@needs("reviewer")
def vote(
    visit: Visit,
    review_id: str,
    key: str,
    place: Place,
    settles: bool = False,
    phase: Phase = "abstract",
    after: str | None = None,
    decision: Text = "",
    reason: Text = "",
    other_reason: Text = "",
    note: Text = "",
) -> Response:
    """A reason's button sends the reason alone. If the vote is refused, its paper comes back with what was typed."""
    typed = {"note": note.replace("\r\n", "\n").strip(), "other_reason": " ".join(other_reason.split())}
    fields = {"key": key, "settles": settles, "phase": phase, "after": after, "note": typed["note"]}
    fields |= {"decision": decision or (reason and "exclude"), "reason": reason or typed["other_reason"]}
    ballot = validate(Ballot, fields)
    try:
        with visit.access(review_id) as access:
            is_new = access.vote(ballot)
    except UnconfirmedError, NotFoundError:
        raise
    except UserError as error:
        return _paper(visit, review_id, key, place, _STATUSES.get(type(error), 400), refusal=str(error), typed=typed)
    query = {"key": key} if place == "paper" else {"phase": phase} if place == "settle" else {}
    return redirect(review_url(review_id, place, **query, **({} if is_new else {"repeat": "1"})))


def _next(visit: Visitor, review_id: str, place: Place, phases: list[Phase], repeat: bool) -> Response:
    if not visit.name:
        return sign_in_first(visit.request)
    task: Task = "settle" if place == "settle" else "screen"
    visit.desk.keep_in_order(review_id, for_a_page=True)
    with visit.access(review_id) as access:
        if not access.may_vote:
            return visit.page("join.html", review=access.review, reviewers=access.review.team.reviewers)
        if sheet := next(filter(None, (access.next(task, phase) for phase in phases)), None):
            return _page(visit, access, sheet, place, repeat=repeat)
        counts, status = access.standing.counts, _status(access, place)
    context = {"counts": counts, "is_arriving": visit.desk.papers_on_the_way(), "repeat": repeat}
    return visit.page("cleared.html", review=access.review, **context, **status)


def _paper(visit: Visitor, review_id: str, key: str, place: Place, status: int = 200, /, **more: object) -> Response:
    below = details(visit, review_id, key) if place == "paper" else {}
    with visit.access(review_id) as access:
        return _page(visit, access, access.paper(key), place, status, **below | more)


def _status(access: Access, place: Place) -> dict[str, object]:
    """What the line above the paper says."""
    if place == "settle":
        lasts = filter(None, (access.last_vote("abstract"), access.last_vote("full-text")))
        last = max(lasts, key=lambda one: one[1].time or access.review.created, default=None)
        return {"place": place, "left": access.standing.counts.conflicts, "last": last}
    phase: Phase = "full-text" if place == "full-text" else "abstract"
    return {"place": place, "left": access.left(phase), "last": access.last_vote(phase)}


def _page(
    visit: Visitor, access: Access, sheet: ShownPaper, place: Place, status: int = 200, /, **more: object
) -> Response:
    team, context, ranking = access.review.team, access.context(sheet), access.queue.ranking
    settles = place in ("settle", "paper") and access.may_settle(sheet.key)
    # A paper that has moved to its next phase must not take a vote that was meant for the one before.
    is_in_place = place in ("settle", "paper") or (place == "full-text") == (sheet.phase == "full-text")
    shown = {
        "review": access.review,
        "sheet": sheet,
        "context": context,
        "highlight": Highlighter(against=team.terms_against, favour=team.terms_for, typical=context.terms),
        "notices_on": access.notices_on,
        "settles": settles,
        "may_vote": visit.may("reviewer") and is_in_place and (settles or access.may_cast(sheet.key)),
        "may_mark": visit.may("reviewer") and access.may_vote,
        "own_votes": access.own_votes(sheet.key),
        "is_ordered": ranking is not None,
        "may_stop": ranking is not None and ranking.may_stop,
        "repeat": False,
        "refusal": "",
        "typed": {"note": "", "other_reason": ""},
    }
    beside = {} if place == "paper" else _status(access, place)
    return visit.page("paper.html", status, **shown | beside | {"place": place} | more)
