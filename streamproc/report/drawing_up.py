"""Gathers from a review's model all that its report says."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property

from streamproc.events.entries import Listing, ReviewState, Stage
from streamproc.operations.status import overviews
from streamproc.report.boxes import flow_of
from streamproc.report.changes import method_changes
from streamproc.report.methods import methods_text, recall_text
from streamproc.report.page import Report, ReportPart, ResultChange, TurnedDown, Version
from streamproc.report.references import NamedStudy, Reference, References
from streamproc.review.batches import Batch, batches
from streamproc.review.counts import NO_REASON, Counts, SourceCount, count
from streamproc.review.inclusion import Inclusion
from streamproc.review.living import republishing, schedule
from streamproc.review.periods import periods
from streamproc.review.position import Position, outcome_of, position_of
from streamproc.review.searches import is_search
from streamproc.review.votes import reason_for
from streamproc.runners.runner import Runner
from streamproc.stages.measuring import measure
from streamproc.store.feeds import feed_health
from streamproc.store.ledgers import Ledgers

_WITHHELD = "The model’s figures are left out while second votes are owed, since it has learnt from the first."
_FATES = {
    "ongoing": "now listed as ongoing",
    "awaiting": "now awaiting classification",
    "included": "merged with another included report",
    "not_retrieved": "not retrieved",
}


def counts_of(ledgers: Ledgers, review: ReviewState) -> Counts:
    listings, studies = list(ledgers.listings(review.id)), ledgers.studies(review.id)
    return count(review, listings, ledgers.sources(review), ledgers.shared_stream(review.id), studies=studies)


class Drafting:
    """A review at one moment, set against its last version. Use it within one snapshot of the store."""

    def __init__(self, runner: Runner, review_id: str, earlier: Sequence[Version], start: Position | None) -> None:
        self._runner, self._ledgers, self._now = runner, runner.store.ledgers, runner.clock()
        self._earlier, self._start = earlier, start
        self._review = review = self._ledgers.review(review_id)
        self._listings = {listing.key: listing for listing in self._ledgers.listings(review.id)}
        self._voted_on = [listing for listing in self._listings.values() if listing.votes]
        self._sources = self._ledgers.sources(review)
        self._methods = self._ledgers.methods(review.id)
        self._studies = self._ledgers.studies(review.id)
        self._stream = self._ledgers.shared_stream(review.id)
        self._references = References(self._ledgers, self._listings, self._studies)

    def report(self, number: int | None, reason: str = "") -> Report:
        """As version `number`, or as a draft."""
        review, runner, start = self._review, self._runner, self._start
        whole, update = self._part(None), self._part(start) if start else None
        latest = (update or whole).counts
        overview = next(overview for overview in overviews(runner.store) if overview.review.id == review.id)
        is_blind = self._is_blind
        feeds = feed_health(runner.store, self._now)
        since = start.time if start else self._first_vote()
        due = republishing(
            review.plan, (start and start.time) or review.created, latest.inclusion.new.studies, self._now
        )
        return Report(
            review=review,
            time=self._now,
            number=number,
            triggers=list(filter(None, (reason, *due.reasons))),
            earlier=self._earlier,
            whole=whole,
            update=update,
            method_changes=method_changes(self._methods, self._sources, since) if since else [],
            result_changes=list(self._result_changes(latest.inclusion)),
            included=self._included,
            ongoing=self._studies_that_are("ongoing"),
            awaiting=self._studies_that_are("awaiting"),
            excluded=self._turned_down("excluded"),
            not_retrieved=self._turned_down("not_retrieved"),
            criteria=periods(self._methods, lambda method: method.criteria),
            schedule=schedule(review.plan, self._sources, (one for one in feeds if one.feed.review_id == review.id)),
            stream_feeds=[one.feed for one in feeds if not one.feed.review_id and one.feed.service != "retractions"],
            settings=(overview.card or review).settings,
            card=None if is_blind else overview.card,
            outlook={} if is_blind else overview.outlook_in_words(),
            unprocessed=number is None and (review.importing or any(runner.lag().values())),
        )

    def position(self) -> Position:
        """From which the next report will count."""
        included = {one.key: (one.citation, study.name) for study in self._included for one in study.reports}
        return position_of(self._review, self._listings.values(), self._studies, included, self._now)

    def _part(self, start: Position | None) -> ReportPart:
        review, since = self._review, start.time if start else None
        counts = count(review, list(self._listings.values()), self._sources, self._stream, start, self._studies)
        sources = counts.of_each(self._sources)
        logged = [one for one in sources if one.records or one.previous or _was_searched(one, since)]
        stopped = [batch for batch in self._batches if batch.stop and (since is None or batch.stop.time > since)]
        number = self._earlier[-1].number if start else None
        return ReportPart(
            scope="update" if start else "whole",
            name=f"Since version {number}" if start else "Whole review",
            counts=counts,
            sources=logged,
            flow=flow_of(counts, logged, self._sources, number),
            methods=methods_text(review, counts, logged, self._methods, stopped, since, self._recall),
        )

    @cached_property
    def _batches(self) -> list[Batch]:
        review, stops = self._review, self._ledgers.stops(self._review.id)
        return batches(self._ledgers.summaries(review.id), review.team, stops) if stops else []

    @cached_property
    def _included(self) -> list[NamedStudy]:
        return self._studies_that_are("included")

    def _studies_that_are(self, outcome: str) -> list[NamedStudy]:
        return self._references.grouped(one.key for one in self._voted_on if self._outcome(one) == outcome)

    def _outcome(self, listing: Listing) -> str:
        return outcome_of(self._review, listing, self._studies)

    def _first_vote(self) -> datetime | None:
        """What was changed before this was still being set up."""
        times = (vote.time for listing in self._voted_on for vote in listing.votes if not vote.source)
        return min(times, default=None)

    @cached_property
    def _is_blind(self) -> bool:
        return any((one.phase, one.stage) == ("abstract", "second_vote") for one in self._voted_on)

    @cached_property
    def _recall(self) -> str:
        if self._is_blind:
            return _WITHHELD
        review, ledgers = self._review, self._ledgers
        decided = ledgers.scored_and_decided(review.id)
        audited = sum(listing.below == "audit" for listing in self._listings.values())
        return recall_text(measure(decided, review.settings.recall_target, ledgers.only_likely(review)), audited)

    def _turned_down(self, stage: Stage) -> list[TurnedDown]:
        start, references = self._start, self._references
        found = (
            TurnedDown(
                references.name_of(key),
                references.of(key),
                reason_for(listing) or NO_REASON,
                is_new=start is not None and [start.stages[old] for old in start.keys_of(listing)[:1]] != [stage],
            )
            for key, listing in self._listings.items()
            if (listing.phase, listing.stage) == ("full-text", stage)
        )
        return sorted(found, key=lambda one: (one.study.casefold(), one.report.citation))

    def _result_changes(self, inclusion: Inclusion) -> Iterator[ResultChange]:
        added = dict.fromkeys((key for keys in inclusion.new_studies for key in keys), "New study")
        added |= dict.fromkeys(inclusion.further_reports, "New report of an included study")
        added |= dict.fromkeys(inclusion.reconsidered_reports, "Included on reconsideration")
        for change in dict.fromkeys(added.values()):
            for study in self._included:
                if reports := [report for report in study.reports if added.get(report.key) == change]:
                    yield ResultChange(study.name, change, reports)
        start, gone = self._start or Position(), {key for keys in inclusion.dropped_studies for key in keys}
        for old in inclusion.dropped_reports:
            what = "Study removed" if old in gone else "Report removed"
            if key := inclusion.keys_now.get(old):
                name, report = start.names.get(old) or self._references.name_of(key), self._references.of(key)
                yield ResultChange(name, f"{what}: {self._fate(self._listings[key])}", [report])
            else:
                report = Reference(old, start.included.get(old, old), "", [])
                yield ResultChange(start.names.get(old, old), f"{what}: its source was removed", [report])
        yield from self._regroupings(inclusion)

    def _regroupings(self, inclusion: Inclusion) -> Iterator[ResultChange]:
        then = {inclusion.keys_now.get(old): keys[0] for keys in inclusion.previous_studies for old in keys}
        now = [(study, {then[one.key] for one in study.reports if one.key in then}) for study in self._included]
        parts = Counter(earlier for _, sources in now for earlier in sources)
        for study, sources in now:
            if len(sources) > 1 or any(parts[earlier] > 1 for earlier in sources):
                change = "Formerly counted as separate studies" if len(sources) > 1 else "Split from another study"
                yield ResultChange(study.name, change, study.reports)

    def _fate(self, listing: Listing) -> str:
        outcome = self._outcome(listing)
        if outcome == "excluded":
            return f"now excluded ({reason})" if (reason := reason_for(listing)) else "now excluded"
        return _FATES.get(outcome, "open to a decision again")


def _was_searched(line: SourceCount, since: datetime | None) -> bool:
    """A search that found nothing was a search all the same."""
    return is_search(line.source) and (since is None or line.source.last_used > since)
