"""Starting a review."""

import re
import secrets
from itertools import count
from typing import Annotated

from fastapi import APIRouter, Form, Response

from streamproc.desk import sample
from streamproc.desk.reviews import create_review, describe_review
from streamproc.errors import UserError
from streamproc.events.team import Team
from streamproc.events.wire import validate
from streamproc.web.pages.settings import as_users_spell, lines
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect

router = APIRouter()


@router.get("/new")
def form(visit: Visit) -> Response:
    return visit.page("new_review.html", team=Team(reviewers=(visit.name,) if visit.name else ()))


@router.post("/new")
@needs("user")
def create(
    visit: Visit,
    title: Annotated[str, Form()],
    criteria: Text = "",
    reviewers: Text = "",
    screening: Text = "single",
    follow: Annotated[bool, Form()] = False,
    full_text: Annotated[bool, Form()] = False,
) -> Response:
    if not (title := title.strip()):
        raise UserError("Give the review a question or a title.")
    team = validate(Team, {"reviewers": lines(reviewers), "screening": screening})
    # As after the back button. The desk shows only titles, so votes would be split between two that look alike.
    if any(review.title == title and not review.archived for review in visit.reviews()):
        raise UserError("There is already a review with this title. Open that one, or give this one another.")
    review_id = _free_id(visit, title)
    with visit.desk.runner() as runner:
        fields = {
            "title": title,
            "criteria": "\n".join(criteria.splitlines()),
            "follow": follow,
            "full_text": full_text,
        }
        create_review(runner, describe_review(review_id, changed_by=visit.name, **fields), first_team(visit, team))
    return redirect(review_url(review_id, "imports"))


@router.post("/sample")
@needs("user")
def try_sample(visit: Visit) -> Response:
    return redirect(review_url(sample_for(visit)))


def sample_for(visit: Visitor) -> str:
    """The id of their sample review, which is made if they have none."""
    for review in visit.reviews():
        if review.title == sample.TITLE:
            return review.id
    review_id = _free_id(visit, "sample")
    with visit.desk.runner() as runner:
        sample.create_sample(runner, review_id, first_team(visit, Team()), visit.name)
        runner.settle()
    return review_id


def _free_id(visit: Visitor, title: str) -> str:
    stem = "-".join(re.findall(r"\w+", title.lower())[:4])[:60] or "review"
    if visit.has_sign_in:  # a numbered address would tell of another team's review
        stem += f"-{secrets.token_hex(3)}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    with visit.desk.runner() as runner:
        return next(name for name in names if runner.store.ledgers.get(name) is None)


def first_team(visit: Visitor, team: Team) -> Team:
    """Whoever signed in and starts a review is one of its owners."""
    owners = (visit.name, *team.owners) if visit.user else team.owners
    return as_users_spell(visit, team.model_copy(update={"owners": owners}))
