"""The trained classifiers of all groups, their stored form, and their verdicts on papers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from streamproc.events.paper import Paper
from streamproc.events.wire import digest
from streamproc.jobs.triage.classifiers import Classifiers
from streamproc.jobs.triage.events import Action, GroupVerdict, TriagedPaper, TriageReport
from streamproc.jobs.triage.terms import TriageTerms
from streamproc.learning.sparse import Floats
from streamproc.learning.stored import pack, unpack

ACTIONS: tuple[Action, ...] = get_args(Action)
KEEP, CONSIDER, DISCARD = range(3)

_FORMAT = 1
_USUALLY_KNOWN = 0.8
"""For a model that was stored without this figure."""
_LEVELS = 127
_ARRAYS = ("levels", "steps", "intercepts", "lines")


class Verdicts(NamedTuple):
    """Papers by groups."""

    papers: Sequence[Paper]
    groups: list[str]
    model_id: str
    scores: Floats
    actions: NDArray[np.int64]
    """Places in `ACTIONS`."""

    def pairs(self) -> Iterator[dict[str, Any]]:
        """One row for each paper and group."""
        for paper, verdicts in self._by_paper():
            named = {"id": paper.id}
            for group, score, action in verdicts:
                yield {"paper": named, "group": group, "score": score, "action": action}

    def table(self) -> Iterator[dict[str, Any]]:
        """One row a paper, with a score and an action for each group."""
        for paper, verdicts in self._by_paper():
            row: dict[str, Any] = {"id": paper.id, "title": paper.title}
            for group, score, action in verdicts:
                row[f"{group} score"], row[f"{group} action"] = score, action
            yield row

    def events(self) -> Iterator[TriagedPaper]:
        for paper, verdicts in self._by_paper():
            yield TriagedPaper(
                id=digest(paper.id, paper.content_id(), self.model_id),
                paper=paper,
                model_id=self.model_id,
                verdicts=tuple(GroupVerdict(group=g, score=score, action=action) for g, score, action in verdicts),
            )

    def _by_paper(self) -> Iterator[tuple[Paper, Iterator[tuple[str, float, Action]]]]:
        for paper, scores, actions in zip(self.papers, self.scores.round(8), self.actions, strict=True):
            yield paper, zip(self.groups, scores.tolist(), [ACTIONS[at] for at in actions.tolist()], strict=True)


@dataclass(frozen=True, eq=False)
class TriageModel:
    report: TriageReport
    vocabulary: TriageTerms
    levels: NDArray[np.int8]
    """Terms by groups: each weight's signed square root in one byte, which keeps the many small ones apart."""
    steps: Floats
    """Each group's weight at a level of one."""
    intercepts: Floats
    lines: Floats
    """From margin to log-odds: groups by (whole papers, titles alone) by (slope, intercept)."""

    @classmethod
    def of(cls, report: TriageReport, vocabulary: TriageTerms, classifiers: Classifiers, lines: Floats) -> Self:
        weights = classifiers.weights
        steps = np.abs(weights).max(axis=0, initial=1e-9) / _LEVELS**2
        levels = (np.sign(weights) * np.sqrt(np.abs(weights) / steps)).round().astype(np.int8)
        return cls(report, vocabulary, levels, steps, classifiers.intercepts, lines)

    @cached_property
    def id(self) -> str:
        return digest(self.report.model_dump_json(), self.steps.tobytes().hex(), self.intercepts.tobytes().hex())

    @cached_property
    def groups(self) -> list[str]:
        return [report.group for report in self.report.groups]

    def score(self, papers: Sequence[Paper]) -> Verdicts:
        """A paper's verdicts do not depend on the rest of the batch."""
        vectors, known = self.vocabulary.read(papers)
        views = np.array([not paper.abstract.strip() for paper in papers], np.int64)
        slopes, intercepts = self.lines.T[:, views]
        scores = expit(slopes * self._classifiers.margins(vectors) + intercepts)
        keep_from, discard_below = self._limits[:, views]
        actions = np.select([scores >= keep_from, scores < discard_below], [KEEP, DISCARD], CONSIDER)
        # A paper that the model cannot read, as in another language, scores low for no fault of its own.
        actions[~self.vocabulary.is_readable(known)] = CONSIDER
        return Verdicts(papers, self.groups, self.id, scores, actions)

    @cached_property
    def _classifiers(self) -> Classifiers:
        levels = self.levels.astype(np.float32, order="C")
        return Classifiers(levels * np.abs(levels) * self.steps, self.intercepts)

    @cached_property
    def _limits(self) -> Floats:
        """A missing threshold is NaN, which no score passes."""
        views = [(report.thresholds, report.title_thresholds) for report in self.report.groups]
        return np.array([[(view.keep_from, view.discard_below) for view in both] for both in views], float).T

    def to_bytes(self) -> bytes:
        arrays = {name: np.asfortranarray(getattr(self, name)) for name in _ARRAYS}  # a group's weights pack better
        arrays |= {"terms": self.vocabulary.terms, "idf": self.vocabulary.idf}
        arrays["usually_known"] = np.array(self.vocabulary.usually_known)
        return pack(_FORMAT, self.report.model_dump(), arrays)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        report, arrays = unpack(stored, _FORMAT, "triage")
        vocabulary = TriageTerms(arrays["terms"], arrays["idf"], float(arrays.get("usually_known", _USUALLY_KNOWN)))
        return cls(TriageReport.model_validate(report), vocabulary, *(arrays[name] for name in _ARRAYS))
