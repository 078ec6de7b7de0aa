"""A review's batches, and whether the screening of each may stop. No figure here depends on what a blind vote says."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from streamproc.events.team import Stop, StopEvidence, Team
from streamproc.review.stages import DECIDED, UNFINISHED, abstract_stage
from streamproc.review.summary import PaperSummary
from streamproc.screening.stopping import Stopping, stopping_test
from streamproc.wording import counted, day

ONLY_THE_QUEUE = "That covers only papers that reached the queue, not those that were filtered out or never found."
_LATELY = 50


class Batch(NamedTuple):
    """The papers that arrived before anyone began on them.

    Each batch has its own stopping test, since a long run of excludes says nothing about papers that were not yet
    there to be ranked.
    """

    number: int
    """Counted from 1."""
    first: datetime
    last: datetime
    stopping: Stopping
    """Papers without an outcome count as not yet screened. For a stopped batch, it is the test as it was met."""
    unfinished: int
    """Papers that have been read, but are owed a second vote or a last word."""
    stop: Stop | None

    @property
    def name(self) -> str:
        days = " to ".join(dict.fromkeys(map(day, (self.first, self.last))))
        return f"batch {self.number} ({counted(self.stopping.pool, 'paper')}, added {days})"

    @property
    def lately(self) -> tuple[int, int]:
        """How many of the last papers screened were included, and of how many."""
        papers = min(self.stopping.screened, _LATELY)
        return self.stopping.includes_in_last(papers), papers

    @property
    def may_stop(self) -> bool:
        return self.stopping.remaining > 0 and not self.unfinished and self.stopping.may_stop

    @property
    def advice(self) -> str:
        if self.unfinished and (self.stopping.may_stop or self.unfinished == self.stopping.remaining):
            return f"Finish the second votes, conflicts and maybes first ({self.unfinished:,}): they may be includes."
        if self.may_stop:
            return f"You may stop {self.name}: its recall is at least {self.stopping.target}. {ONLY_THE_QUEUE}"
        return self.stopping.advice

    def stopped_by(self, review_id: str, reviewer: str, now: datetime) -> Stop:
        evidence = StopEvidence(**{name: getattr(self.stopping, name) for name in StopEvidence.model_fields})
        return Stop(
            review_id=review_id, first=self.first, last=self.last, reviewer=reviewer, time=now, evidence=evidence
        )


def batches(
    papers: Iterable[PaperSummary], team: Team, stops: Collection[Stop], sizes: Mapping[str, int] | None = None
) -> list[Batch]:
    """Oldest first. An unread paper may stand for several that arrived with it: `sizes` says how many, by its key."""
    in_force = [stop for stop in stops if not stop.resumed]
    return [
        _batch(number, arrived, team, in_force, sizes or {})
        for number, arrived in enumerate(_arrivals(_pool(papers)), 1)
    ]


def _pool(papers: Iterable[PaperSummary]) -> list[PaperSummary]:
    """The test needs the order of reading. Votes sent in bulk lack it: they share a time, or predate their paper."""
    papers = [paper for paper in papers if paper.is_pooled]
    times = Counter(paper.first_read for paper in papers)
    return [one for one in papers if not one.first_read or (times[one.first_read] == 1 and one.first_read >= one.added)]


def _arrivals(pool: list[PaperSummary]) -> Iterator[list[PaperSummary]]:
    papers: list[PaperSummary] = []
    begun = float("inf")
    for paper in sorted(pool, key=lambda paper: paper.added):
        if paper.added > begun:
            yield papers
            papers, begun = [], float("inf")
        papers.append(paper)
        if paper.first_read:
            begun = min(begun, paper.first_read)
    if papers:
        yield papers


def _batch(
    number: int, papers: list[PaperSummary], team: Team, stops: Collection[Stop], sizes: Mapping[str, int]
) -> Batch:
    first, last = (datetime.fromtimestamp(paper.added, UTC) for paper in (papers[0], papers[-1]))
    stop = next((stop for stop in stops if stop.first <= last and first <= stop.last), None)
    stages = [abstract_stage(paper.phase, paper.stage) for paper in papers]
    if stop and stop.evidence:
        stopping = Stopping(**stop.evidence.model_dump())
    else:
        read = sorted(
            (paper.first_read or 0, stage) for paper, stage in zip(papers, stages, strict=True) if stage in DECIDED
        )
        pool = sum(sizes.get(paper.key, 1) for paper in papers)
        stopping = stopping_test(
            [stage == "included" for _, stage in read], pool, team.stop_recall, team.stop_confidence
        )
    return Batch(number, first, last, stopping, sum(stage in UNFINISHED for stage in stages), stop)
