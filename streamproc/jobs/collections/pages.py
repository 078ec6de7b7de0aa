"""Collections: what cleaning left, the collections with their names, and what a reader would be offered."""

from collections.abc import Hashable
from threading import Lock
from typing import TYPE_CHECKING, get_args

from fastapi import APIRouter, Response

from streamproc.events.jobs import JobCard
from streamproc.jobs import service as jobs
from streamproc.jobs.collections.events import Target
from streamproc.runners.runner import Runner
from streamproc.web.visit import Visit

if TYPE_CHECKING:
    from streamproc.jobs.collections.service import Suggestions

router = APIRouter(prefix="/collections")

_TOP = 10
_LISTED = 100
_STREAM_SECONDS = 300

_lock = Lock()
_advisers: dict[Hashable, "Suggestions"] = {}
"""The latest alone. It takes seconds to build, and serves one thread at a time."""


@router.get("")
def collections(visit: Visit, user: str = "") -> Response:
    with visit.desk.runner() as runner:
        if not (card := jobs.card_of(runner, "collections")):
            return visit.page(
                "templates/untrained.html", name="Collections", first_steps=jobs.FIRST_STEPS["collections"]
            )
        with _lock:
            adviser, user = _adviser(runner, card), user.strip()
            library = adviser.library
            offered = {
                target: list(adviser.suggest(target, [user], _TOP))
                for target in get_args(Target)
                if user and getattr(library, target)
            }
            largest = sorted(map(adviser.collections.__getitem__, library.collections), key=lambda it: -len(it.papers))
            context = {"counts": library.counts, "titles": adviser.titles, "largest": largest[:_LISTED]}
    return visit.page("collections/templates/overview.html", card=card, user=user, offered=offered, **context)


def _adviser(runner: Runner, card: JobCard) -> "Suggestions":
    from streamproc.jobs.collections.service import Suggestions

    state = card, jobs.records_of(runner).revision(), runner.clock().timestamp() // _STREAM_SECONDS
    if state not in _advisers:
        _advisers.clear()
        _advisers[state] = Suggestions(runner)
    return _advisers[state]
