"""The Python API, for notebooks and scripts. All but `Home`, which reads stored reviews, works in memory.

Wherever papers are asked for, give a list of `Paper`s or dictionaries, or a pandas, Polars or Arrow table.
Results are lists of dictionaries, ready for `pandas.DataFrame`.
"""

import gc
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, groupby
from operator import attrgetter, itemgetter
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

from streamproc.errors import UserError
from streamproc.events.model import ModelSettings, Outlook
from streamproc.events.paper import Paper
from streamproc.events.wire import InvalidEventError, plain, validate
from streamproc.formats import reading
from streamproc.formats.frames import Papers, papers_of
from streamproc.formats.records import Reading, Unreadable
from streamproc.formats.votes import outcome_of
from streamproc.identity.clusters import Deduplicator
from streamproc.identity.fingerprint import Fingerprint
from streamproc.library.home import Home
from streamproc.library.labels import LABELS, label_of
from streamproc.library.replays import backtest, simulate, stopping_test
from streamproc.scoring.index import Index
from streamproc.scoring.training import Background, ReviewEvidence, train
from streamproc.stages.background import lowest

__all__ = [
    "Home",
    "Paper",
    "Recommended",
    "Recommender",
    "Scored",
    "UserError",
    "backtest",
    "dedupe",
    "rank",
    "read",
    "simulate",
    "stopping_test",
]


class Scored(TypedDict):
    review_id: str
    row: int
    """The paper's position among those given."""
    paper_id: str
    score: float


class Recommended(Scored):
    chance: float | None
    """That the review would include the paper."""
    title: str
    terms: list[str]
    nearest: list[str]
    """The ids of the nearest includes."""


def read(path: str | PathLike[str], encoding: str | None = None) -> list[dict[str, Any]]:
    """The papers in any reference file, each with a `label` of 1 or 0 if the file says that it is in or out.

    A record that cannot be read gives a warning with its line and cause. So does a file that may be cut off, or whose
    encoding had to be guessed.
    """
    papers = []
    records = reading.read(Path(path), encoding=encoding)
    for item in records:
        if isinstance(item, Unreadable):
            warnings.warn(f"{path} line {item.line}: {item.cause}", stacklevel=2)
        elif isinstance(item, Reading):
            label = LABELS.get(outcome_of(item.votes))
            papers.append(plain(item.paper) | ({} if label is None else {"label": label}))
    for warning in records.summary.warnings():
        warnings.warn(f"{path}: {warning}", stacklevel=2)
    return papers


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Scoring makes many objects and no cycles. Python would spend a third of the time searching them for some."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Recommender:
    """Scores papers against any number of reviews in one pass.

    `background` is a sample of the papers that you will score; those very papers will do. Models learn from it what
    is ordinary. Without it they send more.
    """

    def __init__(self, background: Papers = ()) -> None:
        self._background = Background(lowest(papers_of(background)))
        self._index = Index()
        self._screened: dict[str, Deduplicator] = {}

    def add_review(
        self,
        review_id: str,
        included: Papers = (),
        excluded: Papers = (),
        *,
        title: str = "",
        criteria: str = "",
        **settings: Any,
    ) -> Outlook:
        """Train a review's model, or replace it. `settings` are those of `review set`, such as `recall_target`."""
        labelled = papers_of(included), papers_of(excluded)
        includes, excludes = ([paper for paper in papers if paper.has_text] for papers in labelled)
        try:
            model = train(
                ReviewEvidence(title, criteria, includes, excludes), self._background, validate(ModelSettings, settings)
            )
        except InvalidEventError as error:
            raise UserError(str(error)) from None
        if model is None:
            raise UserError(f"Review {review_id!r} needs a title, criteria or an included paper with text.")
        self._index.put(review_id, model)
        screened = self._screened[review_id] = Deduplicator()
        for paper in chain(*labelled):
            screened.add(paper)
        return model.outlook

    @_collector_paused()
    def score(self, papers: Papers, min_score: float | None = None) -> list[Scored]:
        """The pairs that pass their review's threshold, or `min_score` if it is given, in the order of the papers."""
        given = _scorable(papers)
        return [
            {"review_id": review_id, "row": row, "paper_id": given[row].id, "score": score}
            for row, review_id, score, *_ in self._index.match(given, min_score=min_score, reasons=False)
        ]

    @_collector_paused()
    def recommend(self, papers: Papers) -> list[Recommended]:
        """What each review should read, best first, and why. It leaves out what the review has screened, by any id."""
        given = _scorable(papers)
        found: list[Recommended] = []
        for row, matches in groupby(self._index.match(given), attrgetter("paper")):
            paper = Fingerprint(given[row])
            found += [
                {
                    "review_id": review_id,
                    "row": row,
                    "paper_id": paper.id,
                    "score": score,
                    "chance": chance,
                    "title": paper.title,
                    "terms": reasons["terms"],
                    "nearest": [near["id"] for near in reasons["nearest"]],
                }
                for _, review_id, score, reasons, chance, _ in matches
                if reasons and self._screened[review_id].find(paper).same is None
            ]
        return sorted(found, key=itemgetter("score"), reverse=True)


def dedupe(papers: Papers) -> list[int]:
    """For each paper, the position of its first copy."""
    deduplicator = Deduplicator()
    found = (deduplicator.add(paper).same for paper in papers_of(papers))
    return [row if first is None else first for row, first in enumerate(found)]


def rank(papers: Papers, labels: Mapping[int, object] | Iterable[object], topic: str = "") -> list[int]:
    """The positions of the papers that have no label yet, in the order in which to screen them.

    `labels` has one for each paper, as a column does, or is a dictionary by position. A label is 1 or 0, or a word
    such as "include". One that is missing, or "maybe", leaves its paper to be screened.
    """
    from streamproc.screening.ranking import Ranker

    ranker = Ranker()
    ranker.add(papers_of(papers))
    by_row = labels if isinstance(labels, Mapping) else dict(enumerate(labels))
    if not by_row.keys() <= set(range(len(ranker))) or (by_row is not labels and len(by_row) < len(ranker)):
        raise UserError(
            f"Give one label for each paper, or a dictionary keyed by position, from 0 to {len(ranker) - 1}."
        )
    known = {row: label_of(label, row) for row, label in by_row.items()}
    return list(map(int, ranker.order({row: bool(it) for row, it in known.items() if it is not None}, topic)))


def _scorable(papers: Papers) -> list[Paper]:
    given = papers_of(papers)
    if textless := sum(not paper.has_text for paper in given):
        warnings.warn(f"{textless:,} of the papers have no title or abstract to be scored by.", stacklevel=4)
    return given
