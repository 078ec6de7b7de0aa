"""Gathers from a review's model all that its report says."""

from collections.abc import Sequence

from streamproc.events.entries import Listing, ReviewState
from streamproc.operations.status import overviews
from streamproc.report.page import Report, Version
from streamproc.review.batches import batches
from streamproc.review.counts import Counts, Position, count, position_of
from streamproc.review.periods import periods, team_periods
from streamproc.review.summary import agreement_of
from streamproc.runners.runner import Runner
from streamproc.store.ledgers import Ledgers, Listed

_WITHHELD = "Its figures are left out while second votes are owed, since it has learnt from the first."


def counts_of(ledgers: Ledgers, review: ReviewState) -> Counts:
    return count(
        review,
        list(ledgers.listings(review.id)),
        ledgers.sources(review),
        ledgers.arrivals(),
        studies=ledgers.studies(review.id),
    )


def draw_up(
    runner: Runner, review_id: str, number: int | None, earlier: Sequence[Version], start: Position | None
) -> tuple[Report, Position]:
    """The report as version `number`, or as a draft, and the position from which the next one will count."""
    store, ledgers, now = runner.store, runner.store.ledgers, runner.clock()
    review = ledgers.review(review_id)
    listings, sources, arrived = list(ledgers.listings(review.id)), ledgers.sources(review), ledgers.arrivals()
    included = [Listed(one, ledgers.paper(one.text)) for one in listings if one.stage == "included"]
    included.sort(key=lambda one: (-(one.paper.year or 0), one.paper.title.casefold(), one.listing.key))
    overview = next(overview for overview in overviews(store) if overview.review.id == review.id)
    whole, methods, papers = (
        count(review, listings, sources, arrived, studies=ledgers.studies(review.id)),
        ledgers.methods(review.id),
        ledgers.summaries(review.id),
    )
    recent = count(review, listings, sources, arrived, start, studies=ledgers.studies(review.id)) if start else None
    is_blind = whole.stages["abstract", "second_vote"] > 0
    vote_times = [vote.time for listing in listings for vote in listing.votes if not vote.source]
    report = Report(
        review=review,
        time=now,
        number=number,
        earlier=earlier,
        whole=whole,
        recent=recent,
        sources=whole.by_source(sources),
        included=included,
        newly_included=frozenset(key for key in _keys(included) if start and start.stages.get(key) != "included"),
        no_longer_included=[_named(ledgers, review, *one) for one in recent.no_longer_included.items()]
        if recent
        else [],
        criteria=periods(methods, lambda method: method.criteria),
        models=periods(methods, lambda method: (method.settings.model, method.settings.recall_target)),
        teams=team_periods(methods, vote_times),
        settings=(overview.card or review).settings,
        card=None if is_blind else overview.card,
        outlook={"note": _WITHHELD} if is_blind else overview.outlook_in_words(),
        agreement=agreement_of(papers),
        stopped=[batch.stopping for batch in batches(papers, review.team, ledgers.stops(review.id)) if batch.stop],
        unprocessed=number is None and (review.importing or any(runner.lag().values())),
    )
    return report, position_of(review, listings, {one.listing.key: one.paper.title for one in included}, now)


def _keys(listed: Sequence[Listed]) -> list[str]:
    return [one.listing.key for one in listed]


def _named(ledgers: Ledgers, review: ReviewState, key: str, title: str) -> tuple[str, str]:
    """A former include's title, and what has become of it."""
    if listing := ledgers.listing(review.id, key):
        return ledgers.paper(listing.text).title or title, _fate(listing)
    merged = any(copy.merged_from == key for one in ledgers.listings(review.id) for copy in one.copies)
    return title, "merged with another record" if merged else "removed with its source"


def _fate(listing: Listing) -> str:
    return "now excluded" if listing.stage == "excluded" else "open to a decision again"
