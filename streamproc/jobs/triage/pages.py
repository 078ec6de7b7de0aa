"""Triage: each group's classifier, and the recent papers that its editor may correct."""

from collections import Counter
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response

from streamproc.events.topics import Topic
from streamproc.jobs import models, stream
from streamproc.jobs.feedback import paper_key
from streamproc.jobs.triage import service as triage
from streamproc.jobs.triage.events import CORRECTIONS, Action, TriagedPaper
from streamproc.web.permissions import needs
from streamproc.web.visit import Text, Visit, redirect

router = APIRouter(prefix="/triage")

_PAGE = 50

Page = Annotated[int, Query(ge=1, le=10**6)]


@router.get("")
def groups(visit: Visit) -> Response:
    with visit.desk.runner() as runner:
        if not (card := models.card_of(runner, "triage")):
            return visit.page("templates/untrained.html", name="Triage", first_steps=models.FIRST_STEPS["triage"])
        counts = Counter((one.verdict.group, one.action) for one in triage.recently_sorted(runner))
        report, unlearnt = triage.model_of(runner).report, models.unlearnt(runner, card, CORRECTIONS)
    return visit.page("triage/templates/groups.html", card=card, report=report, counts=counts, unlearnt=unlearnt)


@router.get("/papers")
def papers(visit: Visit, group: str, action: Action = "consider", page: Page = 1, corrected: str = "") -> Response:
    """The paper that was just `corrected` stays in its place, though it may now belong on another list."""
    with visit.desk.runner() as runner:
        group = triage.group_named(runner, group)
        own = [one for one in triage.recently_sorted(runner) if one.verdict.group == group]
    listed = sorted(
        (one for one in own if one.action == action or one.key == corrected), key=lambda one: -one.verdict.score
    )
    return visit.page(
        "triage/templates/papers.html",
        group=group,
        action=action,
        counts=Counter(one.action for one in own),
        listed=listed[(page - 1) * _PAGE : page * _PAGE],
        page=page,
        corrected=corrected,
        has_more=page * _PAGE < len(listed),
    )


@router.post("/corrections")
@needs("user")
def correct(visit: Visit, group: str, action: Action, page: Page, output: str, said: Text) -> Response:
    with visit.desk.runner() as runner:
        paper = stream.recent_output(runner, Topic.TRIAGE, TriagedPaper, output).paper
        triage.correct(runner, paper, group, said, visit.name)
    query = {"group": group, "action": action, "page": page, "corrected": paper_key(paper)}
    return redirect(f"/triage/papers?{urlencode(query)}#{query['corrected']}")
