"""Grant links for a person to confirm or reject: the recent ones, the confirmed ones, or any paper's best."""

from io import BytesIO
from typing import Annotated, Literal
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Query, Response

from streamproc.errors import UserError
from streamproc.events.topics import Topic
from streamproc.formats.writing import write_table
from streamproc.jobs import models, stream
from streamproc.jobs.feedback import paper_key
from streamproc.jobs.grants import service as grants
from streamproc.jobs.grants.events import LINK_DECISIONS, GrantLink
from streamproc.web.permissions import needs
from streamproc.web.visit import Text, Visit, redirect

router = APIRouter(prefix="/grants")

_PAGE = 50

Page = Annotated[int, Query(ge=1, le=10**6)]
Shown = Literal["recent", "confirmed"]
Search = Annotated[str, Query(max_length=1_000)]


@router.get("")
def links(visit: Visit, paper: Search = "", show: Shown = "recent", page: Page = 1, decided: str = "") -> Response:
    """`paper` is a search. If it finds several papers, they are listed to choose from."""
    with visit.desk.runner() as runner:
        if not (card := models.card_of(runner, "grants")):
            return visit.page("templates/untrained.html", name="Grant links", first_steps=models.FIRST_STEPS["grants"])
        papers = grants.find_papers(runner, paper) if (paper := paper.strip()) else []
        if paper:
            found = grants.best_links(runner, papers[0]) if len(papers) == 1 else []
        elif show == "confirmed":
            found = grants.confirmed_links(runner)[::-1]
        else:
            found = list(stream.recent_outputs(runner, Topic.GRANT_LINKS, GrantLink))
        return visit.page(
            "grants/templates/links.html",
            card=card,
            summary=grants.model_of(runner).summary,
            unlearnt=models.unlearnt(runner, card, LINK_DECISIONS),
            listed=grants.for_checking(runner, found[(page - 1) * _PAGE : page * _PAGE]),
            papers={paper_key(one): one for one in papers[: grants.MOST_FOUND]},
            found_more=len(papers) > grants.MOST_FOUND,
            paper=paper,
            show=show,
            page=page,
            has_more=page * _PAGE < len(found),
            decided=decided,
        )


@router.get("/confirmed.{format}")
def export(visit: Visit, format: Literal["csv", "xlsx"]) -> Response:
    file = BytesIO()
    with visit.desk.runner() as runner:
        write_table(
            grants.CONFIRMED_COLUMNS, (list(row.values()) for row in grants.confirmed_rows(runner)), format, file
        )
    headers = {"content-disposition": f'attachment; filename="confirmed-grant-links.{format}"'}
    return Response(file.getvalue(), headers=headers, media_type="application/octet-stream")


@router.post("/decisions")
@needs("user")
def decide(
    visit: Visit, link: str, grant: str, key: str, paper: Search, show: Shown, page: Page, said: Text
) -> Response:
    """`key` names the link's paper, and `paper`, `show` and `page` the list to go back to."""
    with visit.desk.runner() as runner:
        sent = runner.store.jobs.output(Topic.GRANT_LINKS, GrantLink, link)
        found = [sent.paper] if sent and paper_key(sent.paper) == key else grants.find_papers(runner, key)
        if not found:
            raise UserError("The stream no longer has that paper, so nothing was saved. Add it again, and then decide.")
        grants.decide(runner, found[0], grant, said, visit.name)
    # A link that is undone leaves the confirmed ones, so its paper's links are shown, where it can be decided again.
    query = {"paper": key} if show == "confirmed" and not paper else {"paper": paper, "page": page}
    return redirect(f"/grants?{urlencode(query | {'decided': link})}#{quote(link)}")
