"""Collections: what cleaning left, the collections with their names, and what a reader would be offered."""

from collections.abc import Hashable
from threading import Lock
from typing import TYPE_CHECKING, Annotated, get_args

from fastapi import APIRouter, HTTPException, Query, Response

from streamproc.events.jobs import JobCard
from streamproc.jobs import models, records
from streamproc.jobs.collections.events import COLLECTIONS, PAPERS, Target
from streamproc.runners.runner import Runner
from streamproc.web.visit import Visit

if TYPE_CHECKING:
    from streamproc.jobs.collections.service import Suggestions

router = APIRouter(prefix="/collections")

_TOP = 10
_LISTED = 100
_STREAM_SECONDS = 300

_lock = Lock()
_latest: dict[Hashable, Suggestions] = {}
"""The latest alone. It takes seconds to build, and serves one thread at a time."""


@router.get("")
def collections(visit: Visit, user: str = "") -> Response:
    with visit.desk.runner() as runner:
        if not (card := models.card_of(runner, "collections")):
            return visit.page(
                "templates/untrained.html", name="Collections", first_steps=models.FIRST_STEPS["collections"]
            )
        with _lock:
            suggestions, user = _suggestions_for(runner, card), user.strip()
            library = suggestions.library
            offered = {
                target: list(suggestions.suggest(target, [user], _TOP))
                for target in get_args(Target)
                if user and getattr(library, target)
            }
            largest = sorted(
                map(suggestions.collections.__getitem__, library.collections), key=lambda it: -len(it.papers)
            )
            context = {"counts": library.counts, "titles": suggestions.titles, "largest": largest[:_LISTED]}
    return visit.page(
        "collections/templates/overview.html",
        card=card,
        user=user,
        offered=offered,
        collections=suggestions.collections,
        **context,
    )


@router.get("/collection")
def collection(visit: Visit, id: str, page: Annotated[int, Query(ge=1, le=10**6)] = 1) -> Response:
    with visit.desk.runner() as runner:
        stored = records.records_of(runner)
        if (found := stored.get(COLLECTIONS, id)) is None:
            raise HTTPException(404, f"There is no collection {id!r:.100}.")
        listed = found.papers[(page - 1) * _LISTED : page * _LISTED]
        papers = [stored.get(PAPERS, paper.id) or paper for paper in listed]
    has_more = page * _LISTED < len(found.papers)
    return visit.page(
        "collections/templates/collection.html", collection=found, papers=papers, page=page, has_more=has_more
    )


def _suggestions_for(runner: Runner, card: JobCard) -> Suggestions:
    from streamproc.jobs.collections.service import Suggestions

    state = card, records.records_of(runner).revision(), runner.clock().timestamp() // _STREAM_SECONDS
    if state not in _latest:
        _latest.clear()
        _latest[state] = Suggestions(runner)
    return _latest[state]
