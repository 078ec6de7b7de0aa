"""A living review's plan, and how the review stands against it."""

from collections.abc import Mapping
from typing import NamedTuple

from streamproc.errors import UserError
from streamproc.events.plan import LivingPlan, PlanChanged
from streamproc.events.wire import InvalidEventError, validate
from streamproc.operations.waiting import await_arrival
from streamproc.report.versions import last_includes
from streamproc.review.inclusion import StudyCount, compare
from streamproc.review.living import Month, Republishing, ScheduledSearch, months, republishing, schedule
from streamproc.runners.runner import Runner
from streamproc.store.feeds import feed_health


class LivingStatus(NamedTuple):
    plan: LivingPlan
    months: list[Month]
    searches: list[ScheduledSearch]
    republishing: Republishing
    included: StudyCount
    """Without studies that are ongoing or await classification."""
    has_studies_apart: bool
    """Whether those hold papers that have been voted in."""


def living_status(runner: Runner, review_id: str) -> LivingStatus:
    store, ledgers, now = runner.store, runner.store.ledgers, runner.clock()
    review, start = ledgers.review(review_id), last_includes(store, review_id)
    listings = list(ledgers.includes(review.id, start.stages))
    inclusion = compare(review, listings, ledgers.studies(review.id), start)
    feeds = (health for health in feed_health(store, now) if health.feed.review_id == review.id)
    return LivingStatus(
        review.plan,
        months(review, ledgers.month_tallies(review.id), ledgers.arrivals() if review.followed else (), now),
        schedule(review.plan, ledgers.sources(review), feeds),
        republishing(review.plan, start.time or review.created, inclusion.new.studies, now),
        inclusion.total,
        inclusion.total.reports < sum(listing.stage == "included" for listing in listings),
    )


def change_plan(runner: Runner, review_id: str, fields: Mapping[str, object], by: str = "") -> None:
    """The plan's other fields stay as they are."""
    ledgers = runner.store.ledgers
    before = ledgers.review(review_id)
    try:
        plan = validate(LivingPlan, {**before.plan.model_dump(), **fields})
    except InvalidEventError as error:
        raise UserError(str(error)) from None
    if plan != before.plan:
        runner.publish([PlanChanged(review_id=review_id, plan=plan, by=by)])
        await_arrival(runner, lambda: ledgers.review(review_id).methods > before.methods)
