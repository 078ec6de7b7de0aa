"""A review's question, its team, and how they screen."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Response
from pydantic import AfterValidator, BaseModel, Json

from streamproc.desk.reviews import change_review, delete_review, describe_review
from streamproc.desk.teams import change_team, check_owners, rename_reviewer
from streamproc.errors import UserError
from streamproc.events.entries import Method
from streamproc.events.inbox import TeamChanged
from streamproc.events.team import Team
from streamproc.events.wire import validate
from streamproc.operations.waiting import await_arrival
from streamproc.review.editing import combined
from streamproc.review.team import difference
from streamproc.web.accounts import spelt_as
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, Visitor, redirect

router = APIRouter(prefix="/reviews/{review_id}")

_OWN_FIELDS = {"title", "criteria", "archived", "follow", "full_text"}
_ROLES = {"owners", "viewers"}
_LISTS = {*_ROLES, "reviewers", "reasons", "terms_for", "terms_against"}
_PERCENTAGES = {"check_share", "stop_recall", "stop_confidence"}


class SettingsForm(BaseModel):
    """Lists come one item a line, and shares as percentages."""

    shown: Json[Method] | None = None
    """What the form held when it was opened, so that only what this person changed is saved."""
    title: Annotated[str, AfterValidator(str.strip)] = ""
    # Browsers end lines with CR LF, which would look like new criteria and call for a new model.
    criteria: Annotated[str, AfterValidator(lambda text: text.replace("\r\n", "\n"))] = ""
    archived: bool = False
    follow: bool = False
    full_text: bool = False
    reviewers: str = ""
    has_roles: bool = False
    """Whether the form had the next two fields."""
    owners: str = ""
    viewers: str = ""
    reasons: str = ""
    terms_for: str = ""
    terms_against: str = ""
    screening: str
    ranker: str
    order: str
    check_share: float
    stop_recall: float
    stop_confidence: float

    def method(self, before: Method) -> Method:
        fields = self.model_dump(include=set(Team.model_fields))
        fields |= {name: lines(fields[name]) for name in _LISTS} | {
            name: round(fields[name] / 100, 8) for name in _PERCENTAGES
        }
        if not self.has_roles:
            fields |= before.team.model_dump(include=_ROLES)
        return before.model_copy(update=self.model_dump(include=_OWN_FIELDS) | {"team": validate(Team, fields)})


def lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def as_users_spell(visit: Visitor, team: Team) -> Team:
    """The team, with "ben" as "Ben" if that is a user's name."""
    fields = team.model_dump(exclude_unset=True, exclude={"format_version"})
    for role in fields.keys() & {*_ROLES, "reviewers"}:
        fields[role] = [spelt_as(name, visit.users or ()) for name in fields[role]]
    return validate(Team, fields)


@router.get("/settings")
def form(visit: Visit, review_id: str, saved: bool = False) -> Response:
    return _page(visit, review_id, saved=saved)


@router.post("/settings")
def save(visit: Visit, review_id: str, entered: Annotated[SettingsForm, Form()]) -> Response:
    now = visit.desk.review(review_id)
    if not entered.title:
        raise UserError("Give the review a question or a title.")
    shown = entered.shown or now
    wanted, disputed = combined(shown, entered.method(shown), now)
    if disputed:
        return _page(visit, review_id, 409, entered=wanted, disputed=disputed)
    team = as_users_spell(visit, wanted.team)
    check_owners(now.team, team, visit.users)
    fields = {name: getattr(wanted, name) for name in _OWN_FIELDS if getattr(wanted, name) != getattr(now, name)}
    with visit.desk.runner() as runner:
        if fields:
            change_review(runner, describe_review(now.id, changed_by=visit.name, **fields))
            await_arrival(runner, lambda: visit.desk.review(review_id).methods > now.methods)
        change_team(runner, difference(now.id, now.team, team, visit.name), visit.users)
    return redirect(review_url(review_id, "settings", saved=1) if visit.role_in(visit.desk.review(review_id)) else "/")


@router.post("/rename")
def rename(visit: Visit, review_id: str, old: Text = "", new: Text = "") -> Response:
    with visit.desk.runner() as runner:
        rename_reviewer(runner, review_id, old, spelt_as(new.strip(), visit.users or ()), visit.name, visit.users)
    return redirect(review_url(review_id, "settings", saved=1))


@router.post("/join")
def join(visit: Visit, review_id: str) -> Response:
    if not visit.name:
        raise UserError("Say who you are first.")
    with visit.desk.runner() as runner:
        change_team(runner, TeamChanged(review_id=review_id, by=visit.name, joined=(visit.name,)))
    return redirect(review_url(review_id, "screen"))


@router.get("/delete")
@needs("owner")
def confirm_deletion(visit: Visit, review_id: str) -> Response:
    with visit.access(review_id) as access:
        return visit.page("delete.html", review=access.review, counts=access.standing.counts.overall())


@router.post("/delete")
def delete(visit: Visit, review_id: str, confirm: Text = "") -> Response:
    delete_confirmed(visit, review_id, confirm)
    return redirect("/")


def delete_confirmed(visit: Visitor, review_id: str, confirm: str) -> None:
    if confirm.strip() != visit.desk.review(review_id).id:
        raise UserError(f"Nothing was deleted. To confirm, give the review's id: {review_id}")
    with visit.desk.runner() as runner:
        delete_review(runner, review_id)
        await_arrival(runner, lambda: runner.store.ledgers.get(review_id) is None)


def _page(visit: Visitor, review_id: str, status: int = 200, **context: Any) -> Response:
    review = visit.desk.review(review_id)
    with visit.desk.runner() as runner:
        renamed = runner.store.ledgers.methods(review.id)[-1].renamed
    shown = review.model_dump_json(include=set(Method.model_fields))
    strangers = [name for name in review.team.members if visit.users is not None and name not in visit.users]
    context = {"strangers": strangers, "saved": False, "entered": review, "disputed": {}, **context}
    return visit.page("settings.html", status, review=review, shown=shown, renamed=renamed, **context)
