"""A living review over time: month by month, when each search is due, and when a new version is."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from streamproc.events.decision import Phase
from streamproc.events.entries import ReviewState, Route, Stage
from streamproc.events.feed import FeedHealth
from streamproc.events.inbox import Arrived
from streamproc.events.plan import LivingPlan
from streamproc.events.source import Source
from streamproc.review.searches import is_search, search_name, searched_on
from streamproc.review.stream import count_unlisted
from streamproc.wording import counted

_UNREAD = ("unscreened", "set_aside", "filtered")


class MonthTally(NamedTuple):
    """How many papers of one month and route stand at one stage."""

    month: str
    route: Route
    phase: Phase
    stage: Stage
    papers: int


class Month(NamedTuple):
    """The papers that came in one month (UTC), and what has become of them. Those that came decided are left out."""

    month: date
    stream: int
    """The different papers that the shared stream carried while the review followed it."""
    searches: int
    """The papers that the review's own sources were first to bring."""
    sent: int
    read: int
    included: int


class ScheduledSearch(NamedTuple):
    name: str
    schedule: str
    """In words, such as "every 3 months". Empty if there is none."""
    last: date | None
    due: date | None
    """None for a feed, which runs by itself."""
    feed_state: str = ""


class Republishing(NamedTuple):
    since: date
    """When the last version was frozen, or else the review was made."""
    new_studies: int
    due_on: date | None
    """By the plan's months."""
    reasons: list[str]
    """The triggers that have been reached."""


def months(
    review: ReviewState, tallies: Iterable[MonthTally], arrived: Sequence[Arrived], now: datetime
) -> list[Month]:
    """Oldest first, with those in which nothing came."""
    figures: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for month, route, phase, stage, papers in tallies:
        if route != "history":
            figures[month].update(
                searches=papers * (route == "search"),
                sent=papers * (stage != "filtered"),
                read=papers * (phase == "full-text" or stage not in _UNREAD),
                included=papers * (stage == "included"),
            )
    by_month: defaultdict[str, list[Arrived]] = defaultdict(list)
    for one in arrived if review.followed else ():
        by_month[f"{datetime.fromtimestamp(one.timestamp, UTC):%Y-%m}"].append(one)
    for month, some in by_month.items():
        if papers := count_unlisted(some, review.followed, ()):
            figures[month]["stream"] = papers
    named = sorted(date.fromisoformat(f"{month}-01") for month in (*figures, f"{now:%Y-%m}"))
    return [
        Month(first, *(figures[f"{first:%Y-%m}"][name] for name in Month._fields[1:]))
        for first in _firsts(named[0], named[-1])
    ]


def schedule(plan: LivingPlan, sources: Iterable[Source], feeds: Iterable[FeedHealth]) -> list[ScheduledSearch]:
    """A line for each database that people search, with its latest search, and one for each of the review's feeds."""
    by_id = {source.id: source for source in sources}
    files = sorted((one for one in by_id.values() if is_search(one) and one.kind == "file"), key=searched_on)
    latest = {source.search.database.casefold(): source for source in files}
    every = plan.search_months
    lines = [
        ScheduledSearch(
            source.search.database or "Searches that name no database",
            _every(every, "month") if every else "",
            searched_on(source),
            searched_on(source) + relativedelta(months=every) if every else None,
        )
        for _, source in sorted(latest.items())
    ]
    for health in feeds:
        feed, source = health.feed, by_id.get(health.feed.source_id)
        last = health.last_success and health.last_success.date()
        name = search_name(source) if source else f"Feed {feed.id}"
        lines.append(ScheduledSearch(name, interval_in_words(feed.every_hours), last, None, health.state))
    return lines


def republishing(plan: LivingPlan, since: datetime, new_studies: int, now: datetime) -> Republishing:
    due_on = since.date() + relativedelta(months=plan.republish_months) if plan.republish_months else None
    reasons = []
    if plan.republish_studies and new_studies >= plan.republish_studies:
        found = counted(new_studies, "new study", "new studies")
        reasons.append(f"{found} included, against a trigger of {plan.republish_studies:,}")
    if plan.republish_months and due_on and now.date() >= due_on:
        reasons.append(f"{counted(plan.republish_months, 'month')} passed")
    return Republishing(since.date(), new_studies, due_on, reasons)


def trigger_in_words(plan: LivingPlan) -> str:
    """What follows "A new version is due". Empty if nothing is planned."""
    studies, wait = plan.republish_studies, plan.republish_months
    triggers = [f"after {counted(studies, 'new included study', 'new included studies')}"] if studies else []
    triggers += [f"after {counted(wait, 'month')}"] if wait else []
    return " or ".join(triggers) + (", whichever comes first" if studies and wait else "")


def interval_in_words(hours: float) -> str:
    return _every(hours, "hour") if hours % 24 else _every(hours / 24, "day")


def _every(number: float, unit: str) -> str:
    return f"every {unit}" if number == 1 else f"every {number:g} {unit}s"


def _firsts(first: date, last: date) -> Iterator[date]:
    while first <= last:
        yield first
        first += relativedelta(months=1)
