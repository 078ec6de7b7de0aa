"""Runs the score stage with the store's latest models."""

from collections.abc import Sequence

from streamproc.events.paper import Paper
from streamproc.events.topics import Record
from streamproc.stages.jobs import STAGES, Stage
from streamproc.stages.release import Release
from streamproc.stages.score import ScoredRecords, Scorer, score
from streamproc.store.store import Store


class LiveScorer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._scorer = Scorer()
        self._jobs: dict[str, Stage] = {}
        self._last_swap = 0

    def current(self) -> Scorer:
        for swap, release in self._store.models.swaps(self._last_swap):
            if isinstance(release, Release):
                self._scorer.load([release])
            elif stage_of := STAGES.get(release.card.job):
                self._jobs[release.card.job] = stage_of(release)
            self._last_swap = max(swap, self._last_swap)
        return self._scorer

    def warm_up(self) -> None:
        self.current().candidates([Paper(title="Builds the index, and loads its kernels")])

    def score(self, records: Sequence[Record]) -> ScoredRecords:
        return score(records, self.current(), self._store.background, self._jobs.values())
