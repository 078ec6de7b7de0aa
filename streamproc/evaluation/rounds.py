"""Replays a review as it would have lived: in rounds, with each new model learning only from what had been sent."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from streamproc.evaluation.corpus import Corpus
from streamproc.evaluation.cuts import Ages
from streamproc.evaluation.replay import STREAM_SAMPLE, Trial, model_for, scores_by
from streamproc.events.model import ModelSettings, Outlook
from streamproc.events.paper import Paper
from streamproc.scoring.model import text_options
from streamproc.scoring.training import Background

ROUNDS = 6
TARGETS = (0.8, 0.9, 0.95, 0.98, 0.99)
"""The recall targets that a backtest compares, beside the review's own."""


class Miss(NamedTuple):
    paper: Paper
    score: float | None
    """None for a paper with no text."""
    threshold: float
    round: int


@dataclass(frozen=True)
class Lived:
    """What one recall target would have brought."""

    trial: Trial
    settings: ModelSettings
    outlook: Outlook
    """Of the first round's model."""
    rounds: int
    missed: Sequence[Miss]
    """Nearest miss first."""
    excludes_sent: int
    stream: int
    """How many other papers the reading cost was measured on."""
    stream_sent: int

    @property
    def found(self) -> int:
        return len(self.trial.includes) - len(self.missed)

    @property
    def recall(self) -> float:
        return self.found / len(self.trial.includes)

    @property
    def reading(self) -> int:
        """The review's own later papers that would have been sent, included or not."""
        return self.found + self.excludes_sent

    @property
    def sent_per_thousand(self) -> float | None:
        return 1_000 * self.stream_sent / self.stream if self.stream else None

    @property
    def independent(self) -> tuple[int, int]:
        """Of the later includes that no model had sent to the review: how many are found, and how many there are."""
        by_model = self.trial.review.sent_by_model
        total = sum(paper.id not in by_model for paper in self.trial.includes)
        return total - sum(miss.paper.id not in by_model for miss in self.missed), total


@dataclass(frozen=True)
class Backtest:
    chosen: Lived
    """At the review's recall target, or the one that was asked for."""
    curve: Sequence[Lived]
    """At that and each of `TARGETS`, lowest first: recall against reading."""
    stream: str
    """In words, the papers on which the reading cost was measured."""


def backtest(corpus: Corpus, trial: Trial, settings: ModelSettings, stream_name: str) -> Backtest:
    rows = corpus.sample(corpus.stream, STREAM_SAMPLE)
    stream, background = corpus.at(rows[trial.readable[rows]]), Background(trial.background)
    background.pool(text_options(settings))  # read once, before the threads that share it
    targets = sorted({*TARGETS, settings.recall_target})

    def live(target: float) -> Lived:
        return _live(trial, background, settings.model_copy(update={"recall_target": target}), stream)

    with ThreadPoolExecutor(os.process_cpu_count()) as threads:  # most of training runs outside the GIL
        lived = dict(zip(targets, threads.map(live, targets), strict=True))
    return Backtest(lived[settings.recall_target], list(lived.values()), stream_name)


def _live(trial: Trial, background: Background, settings: ModelSettings, stream: Sequence[Paper]) -> Lived:
    """The later papers arrive oldest first, in rounds of equal size, and each round brings a part of the stream."""
    later = [*trial.includes, *trial.excludes]
    ages, rounds = Ages.of(later), min(ROUNDS, len(later))
    order = np.lexsort((ages.lot, ages.first)) if trial.cut.day else np.argsort(ages.lot)
    evidence, outlooks, missed, excludes_sent, stream_sent = trial.evidence, [], [], 0, 0
    for number, rows in enumerate(np.array_split(order, rounds)):
        model = model_for(trial, evidence, background, settings)
        outlooks.append(model.outlook)
        scores = scores_by({"review": model}, [*(later[row] for row in rows), *stream[number::rounds]])[0]
        own, included = scores[: len(rows)], rows < len(trial.includes)
        sent = own >= model.threshold
        for row, score in zip(rows[included & ~sent], own[included & ~sent].tolist(), strict=True):
            missed.append(Miss(later[row], score if later[row].has_text else None, model.threshold, number + 1))
        excludes_sent += int(np.sum(sent & ~included))
        stream_sent += int(np.sum(scores[len(rows) :] >= model.threshold))
        evidence = replace(
            evidence,
            includes=[*evidence.includes, *(later[row] for row in rows[sent & included])],
            excludes=[*evidence.excludes, *(later[row] for row in rows[sent & ~included])],
        )
    missed.sort(key=lambda miss: (miss.threshold - (miss.score or -1), miss.paper.id))
    return Lived(trial, settings, outlooks[0], rounds, missed, excludes_sent, len(stream), stream_sent)
