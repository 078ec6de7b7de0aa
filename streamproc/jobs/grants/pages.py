"""Grant links: the recent ones, or any streamed paper's best, for a person to confirm or reject."""

from typing import Annotated
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Query, Response

from streamproc.events.topics import Topic
from streamproc.jobs import service as jobs
from streamproc.jobs.grants import service as grants
from streamproc.jobs.grants.events import LINK_DECISIONS, GrantLink
from streamproc.web.visit import Text, Visit, redirect

router = APIRouter(prefix="/grants")

_PAGE = 50

Page = Annotated[int, Query(ge=1, le=10**6)]


@router.get("")
def links(visit: Visit, paper: str = "", page: Page = 1) -> Response:
    with visit.desk.runner() as runner:
        if not (card := jobs.card_of(runner, "grants")):
            return visit.page("templates/untrained.html", name="Grant links", first_steps=jobs.FIRST_STEPS["grants"])
        paper = paper.strip()
        found = grants.best_links(runner, paper) if paper else list(jobs.recent(runner, Topic.GRANT_LINKS, GrantLink))
        return visit.page(
            "grants/templates/links.html",
            card=card,
            summary=grants.model_of(runner).summary,
            unlearnt=jobs.unlearnt(runner, LINK_DECISIONS, card),
            listed=grants.for_checking(runner, found[(page - 1) * _PAGE : page * _PAGE]),
            paper=paper,
            page=page,
            has_more=page * _PAGE < len(found),
        )


@router.post("/decisions")
def decide(visit: Visit, link: str, grant: str, paper: str, page: Page, said: Text) -> Response:
    """`paper` is set if the link is one of that paper's best, rather than one that was sent."""
    with visit.desk.runner() as runner:
        named = paper or jobs.output(runner, Topic.GRANT_LINKS, GrantLink, link).paper
        grants.decide(runner, named, grant, said, visit.name)
    return redirect(f"/grants?{urlencode({'paper': paper, 'page': page})}#{quote(link)}")
