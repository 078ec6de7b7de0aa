"""Trains each review's model once, on what came before its cut, and scores what did not."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from streamproc.errors import UserError
from streamproc.evaluation.corpus import Corpus, Rows, Screened
from streamproc.evaluation.cuts import Cut
from streamproc.events.model import ModelSettings
from streamproc.events.paper import Paper
from streamproc.scoring.index import Index
from streamproc.scoring.model import Model
from streamproc.scoring.training import Background, ReviewEvidence, train

Scores = NDArray[np.float64]

STREAM_SAMPLE = 20_000
"""Reading cost is measured on at most this many papers."""
_BATCH = 512


@dataclass(frozen=True)
class Trial:
    """One review, parted by its cut."""

    review: Screened
    cut: Cut
    evidence: ReviewEvidence
    background: Sequence[Paper]
    includes: Sequence[Paper]
    """Those after the cut."""
    excludes: Sequence[Paper]
    unplaced: tuple[int, int]
    """The includes and the excludes that have no date, or one too vague to say which side they are on."""
    foreign: NDArray[np.bool_]
    """The papers that the review never screened, and that its model cannot have seen."""
    readable: NDArray[np.bool_]
    """Those that count towards the reading cost, if they are in the stream."""


@dataclass(frozen=True)
class Replay:
    """What one model made of one trial. A paper with no text scores below every other."""

    trial: Trial
    threshold: float
    includes: Scores
    excludes: Scores
    stream: Scores
    random: Scores
    """The part of the stream that the review never screened."""
    elsewhere: Scores
    """Other reviews' includes."""

    def sent(self, scores: Scores) -> int:
        return int((scores >= self.threshold).sum())

    @property
    def recall(self) -> float:
        return self.sent(self.includes) / len(self.includes)

    @property
    def sent_per_thousand(self) -> float | None:
        return 1_000 * self.sent(self.stream) / len(self.stream) if len(self.stream) else None


def set_up(corpus: Corpus, review: Screened, before: date | None, background_size: int) -> Trial:
    includes, excludes = map(corpus.shuffled, corpus.labels[review.id])
    if not corpus.has_text[includes].any():
        raise UserError(f"Review {review.id!r} has no include with a title or abstract, so there is nothing to find.")
    cut = corpus.ages.cut_at(before) if before else corpus.ages.cut_among(includes)
    if not cut.after[includes].any():
        raise UserError(f"Review {review.id!r} has no include dated {before} or later, so there is nothing to find.")
    unscreened = np.ones(len(corpus.papers), bool)
    unscreened[includes] = unscreened[excludes] = False
    learnable = cut.before & corpus.has_text
    earlier_includes, earlier_excludes = (corpus.at(rows[learnable[rows]]) for rows in (includes, excludes))
    if not (earlier_includes or review.title or review.criteria):
        raise UserError(f"Review {review.id!r} has no title, no criteria and no include before the cut to learn from.")
    unplaced = ~(cut.before | cut.after)
    return Trial(
        review=review,
        cut=cut,
        evidence=ReviewEvidence(review.title, review.criteria, earlier_includes, earlier_excludes),
        background=corpus.at(corpus.sample(np.flatnonzero(cut.before & unscreened), background_size)),
        includes=corpus.at(includes[cut.after[includes]]),
        excludes=corpus.at(excludes[cut.after[excludes]]),
        unplaced=(int(unplaced[includes].sum()), int(unplaced[excludes].sum())),
        foreign=unscreened & ~cut.before,
        # What a live review screened from its stream is what it was sent. Leaving that out would hide the cost.
        readable=(unscreened | corpus.has_real_stream) & ~cut.before,
    )


def replay(
    corpus: Corpus,
    trials: Sequence[Trial],
    changes: Mapping[str, object],
    progressed: Callable[[str, int, int], None],
) -> list[Replay]:
    """`changes` are made to each review's own settings."""
    settings = {trial.review.id: trial.review.settings.model_copy(update=changes) for trial in trials}
    models = {}
    for done, trial in enumerate(trials):
        progressed("Training", done, len(trials))
        models[trial.review.id] = model_for(
            trial, trial.evidence, Background(trial.background), settings[trial.review.id]
        )

    stream = corpus.sample(corpus.stream, STREAM_SAMPLE)
    included = np.unique(np.concatenate([labels.includes for labels in corpus.labels.values()]))
    included = included[corpus.has_text[included]]
    shared: Rows = np.union1d(stream, included)
    shared = shared[np.logical_or.reduce([trial.readable[shared] for trial in trials])]
    in_stream, in_included = np.isin(shared, stream), np.isin(shared, included)
    scores = scores_by(models, corpus.at(shared), progressed)

    replays = []
    for trial, row in zip(trials, scores, strict=True):
        name, foreign = trial.review.id, trial.foreign[shared]
        own = scores_by({name: models[name]}, [*trial.includes, *trial.excludes], progressed)[0]
        replays.append(
            Replay(
                trial=trial,
                threshold=models[name].threshold,
                includes=own[: len(trial.includes)],
                excludes=own[len(trial.includes) :],
                stream=row[trial.readable[shared] & in_stream],
                random=row[foreign & in_stream],
                elsewhere=row[foreign & in_included],
            )
        )
    return replays


def model_for(trial: Trial, evidence: ReviewEvidence, background: Background, settings: ModelSettings) -> Model:
    if (model := train(evidence, background, settings)) is None:
        raise UserError(f"Review {trial.review.id!r} has no words before the cut that a model can learn from.")
    return model


def scores_by(
    models: Mapping[str, Model], papers: Sequence[Paper], progressed: Callable[[str, int, int], None] = lambda *_: None
) -> Scores:
    """Of shape (models, papers)."""
    index, rows = Index(), {name: row for row, name in enumerate(models)}
    for name, model in models.items():
        index.put(name, model)
    scores = np.zeros((len(models), len(papers)))
    for start in range(0, len(papers), _BATCH):
        progressed("Scoring", start, len(papers))
        for match in index.match(papers[start : start + _BATCH], min_score=0, reasons=False):
            scores[rows[match.review_id], start + match.paper] = match.score
    scores[:, [not paper.has_text for paper in papers]] = -np.inf
    return scores
