"""All the papers of a backtest, each once, so that no copy of a replayed paper can reach training."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamproc.evaluation.cuts import Ages
from streamproc.events.model import ModelSettings
from streamproc.events.paper import Paper
from streamproc.identity.clusters import Deduplicator
from streamproc.identity.matching import fuller

Rows = NDArray[np.intp]


class Screened(NamedTuple):
    """A review, with the papers that people decided on."""

    id: str
    includes: Sequence[Paper]
    excludes: Sequence[Paper]
    title: str = ""
    criteria: str = ""
    settings: ModelSettings = ModelSettings()
    sent_by_model: Collection[str] = ()
    """The ids of the includes that the review has because its model sent them."""


class Labels(NamedTuple):
    includes: Rows
    excludes: Rows


class Corpus:
    """Papers are named by their rows."""

    def __init__(
        self, reviews: Sequence[Screened], stream: Iterable[Paper] | None, others: Iterable[Paper] = ()
    ) -> None:
        """Reading cost is measured on `stream`, or if None on the reviews' papers. `others` only serve training."""
        self.reviews = reviews
        self.papers: list[Paper] = []
        self._deduplicator = Deduplicator()
        self._row_of_copy: list[int] = []
        self.labels: dict[str, Labels] = {}
        for review in reviews:
            includes = self._add(review.includes)
            # Exports often hold a paper twice, once excluded as the duplicate.
            self.labels[review.id] = Labels(includes, np.setdiff1d(self._add(review.excludes), includes))
        self.has_real_stream = stream is not None
        self.stream = np.arange(len(self.papers)) if stream is None else self._add(stream)
        self._add(others)
        self.ages = Ages.of(self.papers)
        self.has_text = np.array([paper.has_text for paper in self.papers], bool)

    def at(self, rows: Rows) -> list[Paper]:
        return [self.papers[row] for row in rows.tolist()]

    def sample(self, rows: Rows, size: int) -> Rows:
        """Of those with text. It is drawn by content, so the order of the input plays no part."""
        return self.shuffled(rows[self.has_text[rows]])[:size]

    def shuffled(self, rows: Rows) -> Rows:
        return rows[np.argsort(self.ages.lot[rows], kind="stable")]

    def _add(self, papers: Iterable[Paper]) -> Rows:
        rows = []
        for paper in papers:
            # Who cites a paper is learnt later than the paper, so it would carry word from after any cut.
            paper = paper.model_copy(update={"cited_by": ()}) if paper.cited_by else paper
            same = self._deduplicator.add(paper).same
            if same is None:
                row = len(self.papers)
                self.papers.append(paper)
            else:
                row = self._row_of_copy[same]
                self.papers[row] = fuller(self.papers[row], paper)
            self._row_of_copy.append(row)
            rows.append(row)
        return np.unique(np.array(rows, np.intp))
