"""Score: sets each paper against every review's model in one pass."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from streamproc.events.inbox import Arrived, Below, Candidate, EncodedCandidate, Hit, Score, Tally
from streamproc.events.outputs import DeadLetter, ModelCard
from streamproc.events.paper import Notice, Paper
from streamproc.events.topics import Message, Record
from streamproc.events.wire import Event
from streamproc.review.stream import arrivals
from streamproc.review.streamed import encoded
from streamproc.scoring.index import Index
from streamproc.scoring.model import Model
from streamproc.stages.background import Sample, Sampled, is_outgrown, is_young, sample
from streamproc.stages.jobs import Stage
from streamproc.stages.records import (
    events_in,
    is_bare_notice,
    is_on_shared_stream,
    is_scorable,
    outcome_of,
    parse_paper,
)
from streamproc.stages.release import Release, names_of


class Scorer:
    """Holds the reviews' neighbour tables. A new model replaces its predecessor between two batches."""

    def __init__(self, releases: Iterable[Release] = ()) -> None:
        self.index = Index()
        self._cards: dict[str, ModelCard] = {}
        self._expected_misses: dict[str, float | None] = {}
        self._young: dict[str, ModelCard] = {}
        self._wanted_by: dict[str, list[str]] = {}
        self._wanting: defaultdict[str, set[str]] = defaultdict(set)
        self.load(releases)

    def load(self, releases: Iterable[Release]) -> None:
        for card, wanted, model in releases:
            self._forget(card.review_id)
            if model:
                self.index.put(card.review_id, loaded := Model.from_bytes(model))
                self._expected_misses[card.review_id] = loaded.expected_miss
                self._cards[card.review_id] = card
            if is_young(card):
                self._young[card.review_id] = card
            self._wanted_by[card.review_id] = wanted
            for name in wanted:
                self._wanting[name].add(card.review_id)

    def set_aside_outgrown(self, background_size: int) -> None:
        """Stop using models that would flood their review. Their successors look back over what is skipped."""
        for review_id, card in list(self._young.items()):
            if is_outgrown(card, background_size):
                self._forget(review_id)

    def candidates(self, papers: Sequence[Paper]) -> list[Candidate]:
        """The papers that pass a threshold, nearly do, are drawn for an audit sample, or whose text a review wants.

        A review's own papers go to it alone.
        """
        hits: defaultdict[int, dict[str, Hit]] = defaultdict(dict)
        for row, paper in enumerate(papers):
            for review_id in self._claimants(paper):
                hits[row][review_id] = Hit(review_id=review_id)
        own = [(row, paper.search_of) for row, paper in enumerate(papers) if paper.search_of and paper.has_text]
        scorable = [is_scorable(paper) for paper in papers]
        matches = self.index.match(papers, always=own, below=True) if self._cards else ()
        for row, review_id, value, reasons, chance, drawn in matches:
            is_claimed = review_id in hits.get(row, ())
            if reasons and (scorable[row] or is_claimed):
                card = self._cards[review_id]
                score = Score(
                    value, card.threshold or 0, card.version, reasons, chance, self._expected_misses[review_id]
                )
                below: Below = "" if is_claimed or score.passes else "audit" if drawn else "near"
                hits[row][review_id] = Hit(review_id, score, below)
        return [Candidate(paper=papers[row], hits=tuple(hits[row].values())) for row in sorted(hits)]

    def scores_for(self, review_id: str, papers: Sequence[Paper]) -> list[Score | None]:
        """What one review's model gives each paper, whatever its threshold."""
        own = [paper.model_copy(update={"search_of": review_id, "notices": ()}) for paper in papers]
        return [candidate.hits[0].score for candidate in self.candidates(own)]

    def _claimants(self, paper: Paper) -> Iterator[str]:
        if paper.search_of:
            yield from () if is_bare_notice(paper) else (paper.search_of,)
        elif self._wanting and paper.has_text:
            for name in names_of(paper):
                yield from sorted(self._wanting.get(name, ()))

    def _forget(self, review_id: str) -> None:
        if self._cards.pop(review_id, None):
            self.index.remove(review_id)
        self._young.pop(review_id, None)
        for name in self._wanted_by.pop(review_id, ()):
            self._wanting[name].discard(review_id)
            if not self._wanting[name]:
                del self._wanting[name]


@dataclass
class ScoredRecords:
    """All that comes of a batch of records on `papers`."""

    papers: list[Paper] = field(default_factory=list)
    inbox: list[Candidate | EncodedCandidate | Notice | Tally | Arrived] = field(default_factory=list)
    sampled: list[Sampled] = field(default_factory=list)
    outputs: list[Event | Message] = field(default_factory=list)
    """For the other topics."""


def score(records: Iterable[Record], scorer: Scorer, background: Sample, jobs: Iterable[Stage] = ()) -> ScoredRecords:
    scored = ScoredRecords()
    tallies: defaultdict[str, list[tuple[int, dict[str, int]]]] = defaultdict(list)
    shared: defaultdict[str, list[Paper]] = defaultdict(list)
    latest: dict[str, float] = {}
    for record in records:
        latest[record.source] = record.timestamp
        outcomes: Counter[str] = Counter()
        for found in events_in(record, parse_paper):
            if isinstance(found, DeadLetter):
                scored.outputs.append(found)
                outcomes["dead_letter"] += 1
            else:
                scored.papers.append(paper := found[1])
                scored.inbox += paper.named_notices() if paper.notices else ()
                outcomes[outcome_of(paper)] += 1
                if is_on_shared_stream(paper):
                    shared[record.source].append(paper)
        tallies[record.source].append((record.offset, outcomes))

    scored.sampled = sample(filter(is_scorable, scored.papers), background)
    scorer.set_aside_outgrown(background.extent().size + len(scored.sampled))
    scored.inbox += (one if one.paper.search_of else encoded(one) for one in scorer.candidates(scored.papers))
    scored.inbox += (Tally(source=source, outcomes=tuple(outcomes)) for source, outcomes in tallies.items())
    for source, papers in shared.items():
        scored.inbox += arrivals(papers, source, latest[source])
    for stage in jobs:
        scored.outputs += stage([paper for papers in shared.values() for paper in papers])
    return scored
