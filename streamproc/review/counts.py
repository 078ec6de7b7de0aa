"""Where every record went. Each total is the sum of its parts, so the boxes of a report cannot fail to add up."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from streamproc.events.decision import Phase
from streamproc.events.entries import Copy, Listing, ReviewState
from streamproc.events.inbox import Arrived
from streamproc.events.source import STREAM, Source
from streamproc.review.inclusion import Inclusion, StudyCount, compare
from streamproc.review.position import Outcome, Position, outcome_of, until
from streamproc.review.stages import FINAL, counted_copies
from streamproc.review.stream import SharedStream, count_unlisted
from streamproc.review.studies import Studies
from streamproc.review.votes import reason_for

NO_REASON = "No reason given"
_APART = ("ongoing", "awaiting")
_CLOSED = (*FINAL, *_APART, "set_aside", "filtered")


class SourceCount(NamedTuple):
    source: Source
    records: int
    """What it adds to the records identified."""
    new: int
    """Those of them that no earlier source had brought."""
    previous: int
    """Papers that it brought already decided."""


class CountedPaper(NamedTuple):
    listing: Listing
    source: str
    """The one that brought it first."""
    outcome: Outcome
    carried_into: Phase | None = None
    """If the last version had it too, the phase from which it went on. It was open then, or its outcome has changed."""


@dataclass
class Counts:
    """The records of one period: the review's whole life, or the time since a version."""

    has_full_text: bool
    grouping: Studies
    inclusion: Inclusion
    """Of the review, even if these counts are of only some of its sources."""
    records: Counter[str] = field(default_factory=Counter)
    """The records identified, by source."""
    counted: list[CountedPaper] = field(default_factory=list)
    previous_papers: list[CountedPaper] = field(default_factory=list)
    """Those that arrived already decided. They are in no other count."""
    unlisted: int = 0
    """Papers of the shared stream that the review was never sent, and has from no other source."""

    def of_sources(self, source_ids: Collection[str]) -> Counts:
        """The part that these sources brought. A paper belongs to the source that brought it first."""
        return replace(
            self,
            records=Counter({source: records for source, records in self.records.items() if source in source_ids}),
            counted=[paper for paper in self.counted if paper.source in source_ids],
            previous_papers=[paper for paper in self.previous_papers if paper.source in source_ids],
            unlisted=self.unlisted if STREAM in source_ids else 0,
        )

    @cached_property
    def stages(self) -> Counter[tuple[Phase, Outcome]]:
        return Counter((paper.listing.phase, paper.outcome) for paper in self.counted)

    @cached_property
    def papers(self) -> Counter[str]:
        """The different papers among the records, by the source that brought each first."""
        listed = Counter(paper.source for paper in self.counted if not paper.carried_into)
        return listed + Counter({STREAM: self.unlisted})

    @cached_property
    def carried_over(self) -> Counter[Phase]:
        return Counter(paper.carried_into for paper in self.counted if paper.carried_into)

    @property
    def previous(self) -> int:
        return len(self.previous_papers)

    @property
    def previous_included(self) -> int:
        return sum(paper.outcome == "included" for paper in self.previous_papers)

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
        return self.identified - self.duplicates - self.filtered + self.carried_over["abstract"]

    @property
    def sought(self) -> int:
        return sum(count for (phase, _), count in self.stages.items() if phase == "full-text")

    @property
    def excluded(self) -> int:
        return self.stages["abstract", "excluded"]

    @property
    def screened(self) -> int:
        return self.excluded + self.stages["abstract", "included"] + self.sought - self.carried_over["full-text"]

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
    def ongoing(self) -> int:
        return self.stages["full-text", "ongoing"]

    @property
    def awaiting_classification(self) -> int:
        return self.stages["full-text", "awaiting"]

    @property
    def assessed(self) -> int:
        apart = self.ongoing + self.awaiting_classification
        return self.excluded_full_text + apart + self.stages["full-text", "included"]

    @property
    def undecided_full_text(self) -> int:
        return self.sought - self.not_retrieved - self.assessed

    @property
    def included(self) -> int:
        return self.stages["abstract", "included"] + self.stages["full-text", "included"]

    @property
    def studies(self) -> int:
        return self.studies_that_are("included").studies

    @property
    def included_in_all(self) -> int:
        return self.inclusion.total.reports

    @property
    def studies_in_all(self) -> int:
        return self.inclusion.total.studies

    def numbers(self) -> dict[str, int]:
        """As `report --counts` prints them."""
        names = ["previous", "previous_included", "identified", "duplicates", "filtered", "set_aside", "undecided"]
        names += ["screened", "excluded"]
        if self.has_full_text:
            names += ["sought", "not_retrieved", "undecided_full_text", "assessed", "excluded_full_text"]
            names += ["ongoing", "awaiting_classification"]
        names += ["included", "included_in_all"]
        if self.has_full_text or self.grouping:
            names += ["studies", "studies_in_all"]
        return {name: getattr(self, name) for name in names}

    def studies_that_are(self, outcome: Outcome) -> StudyCount:
        keys = [paper.listing.key for paper in self.counted if paper.outcome == outcome]
        return StudyCount(len(self.grouping.among(keys)), len(keys))

    def at(self, phase: Phase, outcome: Outcome) -> list[Listing]:
        return [paper.listing for paper in self.counted if paper.outcome == outcome and paper.listing.phase == phase]

    def by_source(self, sources: Iterable[Source]) -> list[SourceCount]:
        """Those of these sources that brought anything."""
        return [count for count in self.of_each(sources) if count.records or count.previous]

    def of_each(self, sources: Iterable[Source]) -> list[SourceCount]:
        previous = Counter(paper.source for paper in self.previous_papers)
        return [SourceCount(one, self.records[one.id], self.papers[one.id], previous[one.id]) for one in sources]

    def tallied_reasons(self, phase: Phase) -> list[tuple[str, int]]:
        """Why people excluded papers, commonest first, however each reason was capitalised."""
        spellings: defaultdict[str, list[str]] = defaultdict(list)
        for reason in map(reason_for, self.at(phase, "excluded")):
            spellings[reason.casefold()].append(reason)
        counts = [(min(group) or NO_REASON, len(group)) for group in spellings.values()]
        return sorted(counts, key=lambda count: (count[0] == NO_REASON, -count[1], count[0]))


def count(
    review: ReviewState,
    listings: Sequence[Listing],
    sources: Iterable[Source],
    stream: SharedStream,
    start: Position | None = None,
    studies: Studies | None = None,
) -> Counts:
    """The whole review's counts, or those since `start`."""
    start, studies = start or Position(), studies or Studies()
    counts = Counts(review.full_text, studies, compare(review, listings, studies, start))
    had_passed = set(start.full_text)
    identified: list[str] = []
    for listing in listings:
        copies = counted_copies(listing)
        paper = CountedPaper(listing, copies[0].source, outcome_of(review, listing, studies))
        if start.stages and (keys := start.keys_of(listing)):
            earlier = [copy for copy in copies if start.time and copy.time <= start.time] or copies[:1]
            if len(earlier) < len(copies):
                now, then = (Counter(_records(some, listing.previous)) for some in (copies, earlier))
                identified += (now - then).elements()
            if not listing.previous and (paper.outcome != start.stages[keys[0]] or paper.outcome not in _CLOSED):
                counts.counted.append(
                    paper._replace(carried_into=listing.phase if keys[0] in had_passed else "abstract")
                )
        else:
            identified += _records(copies, listing.previous)
            (counts.previous_papers if listing.previous else counts.counted).append(paper)
    counts.records.update(identified)
    for source in sources:
        if source.id == STREAM and not source.removed:
            sent = [copy.record for listing in listings for copy in listing.copies if copy.source == STREAM]
            if unsent := _arrived_besides(sent, review, stream.arrived, start):
                counts.records[STREAM] += unsent
                counts.unlisted = min(unsent, _arrived_besides([*sent, *stream.held()], review, stream.arrived, start))
        elif not source.removed and (start.time is None or source.added > start.time):
            counts.records[source.id] += source.untraced
    return counts


def _records(copies: Sequence[Copy], previous: bool) -> Iterable[str]:
    """The source of each of one paper's records.

    A source that came in several uploads counts as its fullest upload does, and the stream counts a paper once,
    unless a person merged two that it had counted apart.
    """
    identifying = _identifying(copies, previous)
    if len(identifying) == 1:
        return [identifying[0].source]
    uploads: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for copy in identifying:
        uploads[copy.source, copy.upload].add(copy.merged_from if copy.source == STREAM else copy.record)
    records: Counter[str] = Counter()
    for (source, _), names in uploads.items():
        records[source] = max(records[source], len(names))
    return records.elements()


def _identifying(copies: Sequence[Copy], previous: bool) -> list[Copy]:
    """A file of decisions is no search. Its rows count only for papers that it was first to bring, undecided."""
    return [copy for copy in copies if copy.role == "found" or (not previous and copy.source == copies[0].source)]


def _arrived_besides(listed: Sequence[str], review: ReviewState, arrived: Sequence[Arrived], start: Position) -> int:
    earlier = until(review.followed, start.time) if start.time and start.followed is None else start.followed
    before = count_unlisted(arrived, earlier, listed) if earlier else 0
    return max(count_unlisted(arrived, review.followed, listed) - before, 0)
