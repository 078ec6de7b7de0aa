"""Where every record went. Each total is the sum of its parts, so the boxes of a report cannot fail to add up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from pydantic import AwareDatetime, Field

from streamproc.events.decision import Phase
from streamproc.events.entries import Copy, Listing, ReviewState
from streamproc.events.inbox import Arrived
from streamproc.events.source import STREAM, Source
from streamproc.events.wire import Event
from streamproc.review.stages import FINAL, StageCounts
from streamproc.review.stream import Period, count_unlisted
from streamproc.review.studies import Studies
from streamproc.review.votes import reason_for

NO_REASON = "No reason given"
_CLOSED = (*FINAL, "set_aside", "filtered")


class Position(Event):
    """How a review stood when a version was frozen: what the next report needs to say what is new."""

    time: AwareDatetime | None = None
    stages: dict[str, str] = Field(default_factory=dict)
    """Each paper's stage, by its key."""
    included: dict[str, str] = Field(default_factory=dict)
    """The titles of the includes, by their keys."""
    followed: tuple[Period, ...] | None = None


class SourceCount(NamedTuple):
    source: Source
    records: int
    """What it adds to the records identified."""
    new: int
    """Those of them that no earlier source had brought."""
    previous: int
    """Papers that it brought already decided."""


@dataclass
class Counts:
    """The records of one period: the review's whole life, or the time since a version."""

    has_full_text: bool
    grouping: Studies
    included_keys: list[str] = field(default_factory=list)
    records: Counter[str] = field(default_factory=Counter)
    """The records identified, by source."""
    papers: Counter[str] = field(default_factory=Counter)
    """The different papers among them, by the source that brought each first."""
    previous_by_source: Counter[str] = field(default_factory=Counter)
    previous_stages: StageCounts = field(default_factory=StageCounts)
    """Where the papers stand that arrived already decided. They are in no other count."""
    unlisted: int = 0
    """Papers of the shared stream that the review was never sent."""
    carried_over: int = 0
    """Papers of the last version that were open then, or whose outcome has changed since."""
    stages: StageCounts = field(default_factory=StageCounts)
    reasons: defaultdict[Phase, list[str]] = field(default_factory=lambda: defaultdict(list))
    included_unchanged: int = 0
    """The last version's includes that still stand."""
    no_longer_included: dict[str, str] = field(default_factory=dict)
    """The titles of those that do not, by their keys."""

    @property
    def previous(self) -> int:
        return self.previous_stages.total()

    @property
    def previous_included(self) -> int:
        return self.previous_stages.overall()["included"]

    @property
    def identified(self) -> int:
        return self.records.total()

    @property
    def duplicates(self) -> int:
        return self.identified - self.papers.total()

    @property
    def filtered(self) -> int:
        return self.unlisted + self.stages["abstract", "filtered"]

    @property
    def to_screen(self) -> int:
        return self.identified - self.duplicates - self.filtered + self.carried_over

    @property
    def sought(self) -> int:
        return sum(self.stages.in_phase("full-text").values())

    @property
    def excluded(self) -> int:
        return self.stages["abstract", "excluded"]

    @property
    def screened(self) -> int:
        return self.excluded + self.stages["abstract", "included"] + self.sought

    @property
    def set_aside(self) -> int:
        return self.stages["abstract", "set_aside"]

    @property
    def undecided(self) -> int:
        """Abstracts that are unscreened, marked maybe, in conflict, or owed a second vote."""
        return self.to_screen - self.screened - self.set_aside

    @property
    def not_retrieved(self) -> int:
        return self.stages["full-text", "not_retrieved"]

    @property
    def excluded_full_text(self) -> int:
        return self.stages["full-text", "excluded"]

    @property
    def assessed(self) -> int:
        return self.excluded_full_text + self.stages["full-text", "included"]

    @property
    def undecided_full_text(self) -> int:
        return self.sought - self.not_retrieved - self.assessed

    @property
    def included(self) -> int:
        return self.stages.overall()["included"]

    @property
    def studies(self) -> int:
        return len(self.grouping.among(self.included_keys))

    @property
    def included_in_all(self) -> int:
        return self.included_unchanged + self.previous_included + self.included

    def numbers(self) -> dict[str, int]:
        """As `report --counts` prints them."""
        names = ["previous", "previous_included", "identified", "duplicates", "filtered", "set_aside", "undecided"]
        names += ["screened", "excluded"]
        if self.has_full_text:
            names += ["sought", "not_retrieved", "undecided_full_text", "assessed", "excluded_full_text", "studies"]
        return {name: getattr(self, name) for name in (*names, "included", "included_in_all")}

    def by_source(self, sources: Iterable[Source]) -> list[SourceCount]:
        """Those of these sources that brought anything."""
        counts = (
            SourceCount(one, self.records[one.id], self.papers[one.id], self.previous_by_source[one.id])
            for one in sources
        )
        return [count for count in counts if count.records or count.previous]

    def tallied_reasons(self, phase: Phase) -> list[tuple[str, int]]:
        """Why people excluded papers, commonest first, however each reason was capitalised."""
        spellings: defaultdict[str, list[str]] = defaultdict(list)
        for reason in self.reasons[phase]:
            spellings[reason.casefold()].append(reason)
        counts = [(min(group) or NO_REASON, len(group)) for group in spellings.values()]
        return sorted(counts, key=lambda count: (count[0] == NO_REASON, -count[1], count[0]))


def count(
    review: ReviewState,
    listings: Sequence[Listing],
    sources: Iterable[Source],
    arrived: Sequence[Arrived],
    start: Position | None = None,
    studies: Studies | None = None,
) -> Counts:
    """The whole review's counts, or those since `start`."""
    counts, start = Counts(review.full_text, studies or Studies()), start or Position()
    for listing in listings:
        if listing.key in start.stages:
            _add_known(counts, listing, start)
        else:
            _add_new(counts, listing)
    for source in sources:
        if source.id == STREAM and not source.removed:
            counts.unlisted = _unlisted(review, listings, arrived, start)
            counts.records[STREAM] += counts.unlisted
            counts.papers[STREAM] += counts.unlisted
        elif not source.removed and (start.time is None or source.added > start.time):
            counts.records[source.id] += source.untraced
    included = {listing.key for listing in listings if listing.stage == "included"}
    counts.no_longer_included = {
        key: start.included.get(key, key)
        for key, stage in start.stages.items()
        if stage == "included" and key not in included
    }
    return counts


def position_of(review: ReviewState, listings: Iterable[Listing], titles: Mapping[str, str], now: datetime) -> Position:
    stages = {listing.key: listing.stage for listing in listings}
    return Position(time=now, stages=stages, included=dict(titles), followed=_until(review.followed, now))


def _add_new(counts: Counts, listing: Listing) -> None:
    copies = [copy for copy in listing.copies if copy.role != "detail"]
    counts.records += _records(copies, listing.previous)
    if listing.previous:
        counts.previous_by_source[copies[0].source] += 1
        counts.previous_stages[listing.phase, listing.stage] += 1
    else:
        counts.papers[copies[0].source] += 1
        _add_stage(counts, listing)


def _add_known(counts: Counts, listing: Listing, start: Position) -> None:
    copies = [copy for copy in listing.copies if copy.role != "detail"]
    earlier = [copy for copy in copies if start.time and copy.time <= start.time] or copies[:1]
    counts.records += _records(copies, listing.previous) - _records(earlier, listing.previous)
    if listing.stage == start.stages[listing.key] and listing.stage in _CLOSED:
        counts.included_unchanged += listing.stage == "included"
    else:
        counts.carried_over += 1
        _add_stage(counts, listing)


def _add_stage(counts: Counts, listing: Listing) -> None:
    counts.stages[listing.phase, listing.stage] += 1
    if listing.stage == "included":
        counts.included_keys.append(listing.key)
    if listing.stage == "excluded":
        counts.reasons[listing.phase].append(reason_for(listing))


def _records(copies: Sequence[Copy], previous: bool) -> Counter[str]:
    """How many records of one paper each source had.

    A source that came in several uploads counts as its fullest upload does, and the stream counts a paper once.
    """
    uploads: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for copy in _identifying(copies, previous):
        uploads[copy.source, copy.upload].add("" if copy.source == STREAM else copy.record)
    records: Counter[str] = Counter()
    for (source, _), names in uploads.items():
        records[source] = max(records[source], len(names))
    return records


def _identifying(copies: Sequence[Copy], previous: bool) -> Iterator[Copy]:
    """A file of decisions is no search. Its rows count only for papers that it was first to bring, undecided."""
    return (copy for copy in copies if copy.role == "found" or (not previous and copy.source == copies[0].source))


def _unlisted(review: ReviewState, listings: Iterable[Listing], arrived: Sequence[Arrived], start: Position) -> int:
    listed = [copy.record for listing in listings for copy in listing.copies if copy.source == STREAM]
    earlier = _until(review.followed, start.time) if start.time and start.followed is None else start.followed
    before = count_unlisted(arrived, earlier, listed) if earlier else 0
    return max(count_unlisted(arrived, review.followed, listed) - before, 0)


def _until(periods: Iterable[Period], time: datetime) -> tuple[Period, ...]:
    return tuple((start, min(end or time.timestamp(), time.timestamp())) for start, end in periods)
