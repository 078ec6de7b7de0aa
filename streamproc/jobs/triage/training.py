"""Chooses each group's classifier by cross-validation, sets its thresholds and refits it on everything."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from streamproc.errors import UserError
from streamproc.jobs.triage import thresholds
from streamproc.jobs.triage.classifiers import LANES, Classifiers, fit
from streamproc.jobs.triage.events import (
    Correction,
    GroupReport,
    LabelledPaper,
    Recipe,
    RecipeTrial,
    Thresholds,
    TriageReport,
    TriageSettings,
)
from streamproc.jobs.triage.examples import LabelTable, gather
from streamproc.jobs.triage.model import TriageModel
from streamproc.jobs.triage.terms import TriageTerms
from streamproc.learning.sparse import Floats, Matrix
from streamproc.learning.thresholds import Truth, precision_at_recall


class _Task(NamedTuple):
    group: int
    recipe: Recipe


def train(
    labelled: Iterable[LabelledPaper],
    corrections: Iterable[Correction] = (),
    settings: TriageSettings | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    seed: int = 0,
) -> TriageModel:
    """`on_progress` is told the steps done and the steps in all."""
    settings, examples = settings or TriageSettings(), gather(labelled, corrections)
    recalls, recipes = _min_recalls(examples.groups, settings), settings.recipes()
    vocabulary = TriageTerms.learn(examples.papers)
    if not len(vocabulary.terms):
        raise UserError("the labelled papers have no words in common: add more papers, with titles or abstracts")

    search = [_Task(group, recipe) for group in range(len(recalls)) for recipe in recipes]
    steps = ceil(len(search) / LANES) * settings.folds + ceil(len(recalls) / LANES) * (settings.folds + 1)
    done = count(1)
    fitter = _Fitter(examples, vocabulary, settings.folds, lambda: on_progress and on_progress(next(done), steps))
    belongs = examples.labels[examples.sampled] > 0

    precisions: list[list[float | None]] = [[] for _ in recalls]
    for (group, _), (margins,) in zip(search, fitter.held_out(search, [fitter.vectors], seed), strict=True):
        precisions[group].append(precision_at_recall(margins, belongs[:, group], recalls[group]))
    best = [_Task(group, recipes[place]) for group, place in enumerate(_best_places(precisions))]

    # Other folds than the search's, in which the winners were partly lucky.
    titles, known_in_titles = vocabulary.read([paper.model_copy(update={"abstract": ""}) for paper in examples.papers])
    readable = [vocabulary.is_readable(known[examples.sampled]) for known in (fitter.known, known_in_titles)]
    lines, reports = [], []
    for (group, chosen), views in zip(best, fitter.held_out(best, [fitter.vectors, titles], seed + 1), strict=True):
        (line, whole), (title_line, title_only) = (
            _judge(margins[rows], belongs[rows, group], settings) for margins, rows in zip(views, readable, strict=True)
        )
        lines.append([line, title_line])
        reports.append(
            GroupReport(
                group=examples.groups[group],
                papers=int((examples.labels[:, group] > 0).sum()),
                min_recall=recalls[group],
                trials=tuple(
                    RecipeTrial(**dict(recipe), precision=precision, chosen=recipe == chosen)
                    for recipe, precision in zip(recipes, precisions[group], strict=True)
                ),
                thresholds=whole,
                title_thresholds=title_only,
                note=thresholds.explain_missing(whole, belongs[readable[0], group], settings),
            )
        )
    report = TriageReport(
        settings=settings,
        papers=len(examples.papers),
        papers_without_text=examples.papers_without_text,
        corrections=examples.corrections,
        corrections_without_text=examples.corrections_without_text,
        groups=tuple(reports),
    )
    return TriageModel.of(report, vocabulary, fitter.on_everything(best, seed), np.array(lines))


class _Fitter:
    def __init__(self, examples: LabelTable, vocabulary: TriageTerms, folds: int, on_fit: Callable[[], object]) -> None:
        self.vectors, self.known = vocabulary.read(examples.papers)
        self._examples, self._folds, self._on_fit = examples, folds, on_fit

    def held_out(self, tasks: Sequence[_Task], views: Sequence[Matrix], seed: int) -> Iterator[Floats]:
        """For each task, its margins on each view of the sampled papers, from classifiers that never saw them."""
        sampled = self._examples.sampled
        folds = np.full(len(sampled), -1)
        folds[sampled] = np.random.default_rng(seed).permutation(int(sampled.sum())) % self._folds
        for block in _blocks(tasks):
            margins = np.zeros((len(views), len(sampled), len(block)), np.float32)
            for fold in range(self._folds):
                rows = np.flatnonzero(folds == fold)
                classifiers = self._fit(block, rows.tolist(), seed)
                margins[:, rows] = [classifiers.margins(view[rows]) for view in views]
            yield from margins[:, sampled].transpose(2, 0, 1)

    def on_everything(self, tasks: Sequence[_Task], seed: int) -> Classifiers:
        weights, intercepts = zip(*(self._fit(block, [], seed) for block in _blocks(tasks)), strict=True)
        return Classifiers(np.hstack(weights), np.concatenate(intercepts))

    def _fit(self, tasks: Sequence[_Task], hidden: list[int], seed: int) -> Classifiers:
        labels = self._examples.labels[:, [task.group for task in tasks]]
        labels[hidden] = 0
        classifiers = fit(self.vectors, labels, [task.recipe for task in tasks], seed)
        self._on_fit()
        return classifiers


def _blocks(tasks: Sequence[_Task]) -> list[Sequence[_Task]]:
    return [tasks[start : start + LANES] for start in range(0, len(tasks), LANES)]


def _min_recalls(groups: list[str], settings: TriageSettings) -> list[float]:
    own = {group.casefold(): recall for group, recall in settings.group_min_recall.items()}
    if unknown := own.keys() - {group.casefold() for group in groups}:
        raise UserError(f"group_min_recall: no paper is labelled {min(unknown)!r:.60}: spell it as the labels do")
    return [own.get(group.casefold(), settings.min_recall) for group in groups]


def _best_places(precisions: list[list[float | None]]) -> list[int]:
    """Each group's best recipe. Ties go to the one that does best over all groups."""
    table = np.nan_to_num(np.array(precisions, float))
    order = np.argsort(-table.mean(axis=0), kind="stable")
    places: list[int] = order[table[:, order].argmax(axis=1)].tolist()
    return places


def _judge(margins: Floats, belongs: Truth, settings: TriageSettings) -> tuple[Floats, Thresholds]:
    line = np.array(thresholds.calibration(margins, belongs))
    return line, thresholds.choose(expit(line[0] * margins + line[1]), belongs, settings)
