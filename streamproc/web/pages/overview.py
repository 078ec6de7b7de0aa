"""All of a visitor's reviews in one table."""

from collections.abc import Callable
from datetime import date
from typing import Any, Literal, NamedTuple

from fastapi import APIRouter, Response

from streamproc.desk.overview import ReviewSummary
from streamproc.web.pages.feeds import visible_feeds
from streamproc.web.visit import Visit

router = APIRouter()

Sort = Literal["review", "owner", "backlog", "age", "search", "includes", "alerts"]


class _TableColumn(NamedTuple):
    heading: str
    key: Callable[[ReviewSummary], Any]
    descends: bool = False
    """Whether the first click puts the highest first. It is whichever puts first what needs attention."""


def _age(summary: ReviewSummary) -> tuple[bool, float]:
    return (True, -summary.backlog_since.timestamp()) if summary.backlog_since else (False, 0)


_COLUMNS: dict[Sort, _TableColumn] = {
    "review": _TableColumn("Review", lambda one: one.name.casefold()),
    "owner": _TableColumn("Owner", lambda one: [name.casefold() for name in one.owners]),
    "backlog": _TableColumn("Backlog", lambda one: one.backlog, descends=True),
    "age": _TableColumn("Oldest waiting", _age, descends=True),
    "search": _TableColumn("Last search", lambda one: one.last_search or date.min),
    "includes": _TableColumn("New includes", lambda one: one.new_includes, descends=True),
    "alerts": _TableColumn(
        "Alerts", lambda one: (sum(alert.is_serious for alert in one.alerts), len(one.alerts)), descends=True
    ),
}


@router.get("/")
def overview(visit: Visit, sort: Sort = "review", reverse: bool = False) -> Response:
    visible_feeds(visit)  # a feed that nothing runs raises its alert only when it is looked at
    summaries = sorted(visit.desk.summaries(visit.reviews(), visit.name), key=_COLUMNS["review"].key)
    descends = _COLUMNS[sort].descends != reverse
    summaries.sort(key=_COLUMNS[sort].key, reverse=descends)
    summaries.sort(key=lambda summary: summary.archived)
    has_owners = visit.has_sign_in or any(summary.owners for summary in summaries)
    with visit.desk.runner() as runner:
        now = runner.clock()
    return visit.page(
        "overview.html",
        summaries=summaries,
        headings={name: column.heading for name, column in _COLUMNS.items() if has_owners or name != "owner"},
        sort=sort,
        reverse=reverse,
        descends=descends,
        now=now,
        site_alerts=[one for one in visit.desk.alerts(None, visit.name) if one.is_open] if visit.is_admin else [],
    )
