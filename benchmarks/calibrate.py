"""Learn the calibrations that ship with the product: `python -m benchmarks.calibrate [KIND...]`.

Each labelled review is cut at three points in time. A model learns from its past, or from a few includes of it, and
scores what came later. All of a `Calibration` is fitted to those scores, with every review counting the same.
"""

import json
import sys
from dataclasses import dataclass, replace
from itertools import product
from typing import get_args

import numpy as np
from scipy.special import expit
from scipy.stats import betabinom
from sklearn.linear_model import LogisticRegression

from benchmarks.labelled_reviews import Cut, cut_reviews, sample, without_abstracts
from benchmarks.yardstick import ROOT
from streamproc.events.model import ModelKind, ModelSettings
from streamproc.events.paper import Paper
from streamproc.scoring import recipes
from streamproc.scoring.audit import LOWEST_DRAWN
from streamproc.scoring.calibration import CALIBRATIONS, MISSES, SIZES, Calibration, RecallCurve, crowding
from streamproc.scoring.examples import Examples
from streamproc.scoring.formula import UNBOUNDED, Flags, Reals, to_score, to_strength
from streamproc.scoring.index import Index
from streamproc.scoring.model import Model, text_options
from streamproc.scoring.training import Background, calibrated_formula, finish

SHARES = (0.5, 0.65, 0.8)
LEAST_INCLUDES = 15
LEAST_LEVEL = 0.15
"""Papers below this topic level are hardly ever sent, and unless they are includes are left out."""
WEAK = 0.1
"""The quantile at which two sets of scores are made to agree: low, yet not so low as to rest on a few odd papers."""
TARGET, MARGIN = 0.95, 0.01
"""Recall is fitted to a little more than is promised, since it is a little lower on reviews that were not fitted."""
NEAR_THRESHOLD = 0.03
TUNED_MISSES = np.linspace(0.03, 0.07, 9)
"""False recommendations are counted at each of these, since at any one alone a few includes would decide the count."""
GRID = {
    "separation_power": (0.5, 0.7, 0.9, 1.1),
    "spread_power": (0.0, 0.25, 0.5),
    "leniency": (2.25, 2.5, 2.75, 3.0, 3.25, 3.5),
    "leniency_per_exclude": (0.1, 0.3),
}
DRIFTS = (0.9, 1.0, 1.1, 1.2)
CONCENTRATIONS = np.geomspace(1, 200, 40)
_NEUTRAL = Calibration(0, 0, 1, 0, 0, [MISSES.tolist()] * len(SIZES), 1, 1, 1, [10] * len(SIZES), [0] * 4)


@dataclass(frozen=True)
class Parts:
    """What some papers' strengths are made of."""

    levels: Reals
    eligibility: Reals | float
    title_only: Flags


@dataclass(frozen=True)
class Trial:
    """One model, before calibration."""

    review_id: str
    size: int
    """Which of `SIZES` it stands for."""
    draft: recipes.Draft
    includes: int
    close_excludes: int
    held_out: Parts
    later: Parts
    """The later includes."""
    later_titles: Reals
    """Their topic levels without their abstracts."""
    others: Parts
    """The other papers of the stream that are near the topic."""

    def strengths(self, parts: Parts, calibration: Calibration) -> Reals:
        return calibrated_formula(self.draft, calibration).strength(parts.levels, parts.eligibility, parts.title_only)

    def curve(self, calibration: Calibration) -> RecallCurve:
        return calibration.recall_curve(
            self.strengths(self.held_out, calibration), self.includes, self.draft.separation
        )


def all_scores(models: list[Model], papers: list[Paper], least: float = 0) -> Reals:
    """One row for each paper, one column for each model. A score below `least` is given as 0."""
    index, scores = Index(), np.zeros((len(papers), len(models)))
    for number, model in enumerate(models):
        index.put(str(number), model)
    for start in range(0, len(papers), 4000):
        for match in index.match(papers[start : start + 4000], min_score=least, reasons=False):
            scores[start + match.paper, int(match.review_id)] = match.score
    return scores


def run_trials(kind: ModelKind, **options: object) -> list[Trial]:
    trials, settings = [], ModelSettings(model=kind, **options)
    for share in SHARES:
        cuts, stream = cut_reviews(share, LEAST_INCLUDES)
        background = sample(stream)
        whole = [_Learnt(cut, background, settings) for cut in cuts]
        near = all_scores([learnt.by_topic for learnt in whole], stream, float(to_score(LEAST_LEVEL)))
        for cut, learnt, scores in zip(cuts, whole, near.T, strict=True):
            known = {paper.id for paper in (*cut.past.includes, *cut.past.excludes, *cut.later_includes)}
            others = [stream[row] for row in np.flatnonzero(scores) if stream[row].id not in known]
            trials.append(learnt.trial(SIZES[-1], others))
            for size in SIZES[:-1] if cut.has_real_title else SIZES[1:-1]:
                trials.append(_Learnt(cut.with_includes(size, share), background, settings).trial(size, []))
    return trials


class _Learnt:
    def __init__(self, cut: Cut, background: Background, settings: ModelSettings) -> None:
        examples = Examples(cut.past, background.pool(text_options(settings)))
        self.cut, self.draft = cut, recipes.draft(examples, settings)
        self.sizes = len(examples.includes), examples.close_excludes
        self.title_only = examples.rows.title_only[examples.held_out]
        self.by_topic = replace(finish(examples, self.draft, settings, _NEUTRAL), formula=self.draft.formula)
        """A model whose strength is the topic level."""

    def trial(self, size: int, others: list[Paper]) -> Trial:
        draft, later = self.draft, self.cut.later_includes
        held_out = Parts(draft.include_levels, draft.eligibility.held_out if draft.eligibility else 0, self.title_only)
        titles = self._parts(without_abstracts(later)).levels
        small = replace(draft, weights=None, pool_levels=None, extras={})
        parts = held_out, self._parts(later), titles, self._parts(others)
        return Trial(self.cut.review_id, size, small, *self.sizes, *parts)

    def _parts(self, papers: list[Paper]) -> Parts:
        levels, eligibility = to_strength(all_scores([self.by_topic], papers))[:, 0], 0
        if self.draft.eligibility:  # with a topic level beyond any ceiling, the strength is the eligibility product
            formula = self.draft.formula._replace(
                first_centre=-UNBOUNDED, ceiling_base=0, title_ceiling_base=0, ceiling_slope=1
            )
            eligibility = to_strength(all_scores([replace(self.by_topic, formula=formula)], papers))[:, 0]
        return Parts(levels, eligibility, np.array([not paper.abstract.strip() for paper in papers], bool))


def pooled(parts: list[Reals], quantiles: Reals | float) -> Reals:
    """Quantiles in which each part counts the same, whatever its size."""
    weights = np.concatenate([np.full(len(part), 1 / len(part)) for part in parts])
    return np.quantile(np.concatenate(parts), quantiles, weights=weights, method="inverted_cdf")


def fit(trials: list[Trial]) -> Calibration:
    whole = [trial for trial in trials if trial.size == SIZES[-1]]
    with_abstracts = pooled([trial.later.levels[~trial.later.title_only] for trial in whole], WEAK)
    title_gain = with_abstracts / pooled([trial.later_titles for trial in whole], WEAK)
    tried = [
        _NEUTRAL._replace(title_gain=title_gain, **dict(zip(GRID, v, strict=True))) for v in product(*GRID.values())
    ]
    best = min(tried, key=lambda calibration: _log_false(whole, calibration))

    by_size = [[trial for trial in trials if trial.size == size] for size in SIZES]
    curves = [pooled([trial.strengths(trial.later, best) for trial in sized], MISSES) for sized in by_size]
    best = best._replace(curves=np.array(curves), least_separation=min(trial.draft.separation for trial in trials))
    best = max((best._replace(drift=drift) for drift in DRIFTS), key=lambda one: _likelihoods(whole, one).max())
    best = _with_promised_recall(whole, best)
    concentrations = [CONCENTRATIONS[_likelihoods(sized, best).argmax()] for sized in by_size]
    best = best._replace(concentrations=concentrations, chance=_chance(whole, best))
    return Calibration(*(np.round(value, 3).tolist() for value in best))


def _log_false(trials: list[Trial], calibration: Calibration) -> float:
    thresholds = pooled([trial.strengths(trial.later, calibration) for trial in trials], TUNED_MISSES)
    others = np.concatenate([trial.strengths(trial.others, calibration) for trial in trials])
    return float(np.log([1 + np.count_nonzero(others >= threshold) for threshold in thresholds]).mean())


def _likelihoods(trials: list[Trial], calibration: Calibration) -> Reals:
    """For each of `CONCENTRATIONS`, the log likelihood of the misses at three thresholds, the same for all reviews."""
    later = [trial.strengths(trial.later, calibration) for trial in trials]
    thresholds = pooled(later, np.array([0.5, 1, 2]) * (1 - TARGET))
    found = np.array([np.sum(strengths[:, None] >= thresholds, axis=0) for strengths in later])[..., None]
    curves = [trial.curve(calibration) for trial in trials]
    recalls = np.array([[curve.recall(threshold) for threshold in thresholds] for curve in curves])[..., None]
    sizes = np.reshape([len(strengths) for strengths in later], (-1, 1, 1))
    return betabinom.logpmf(found, sizes, CONCENTRATIONS * recalls, CONCENTRATIONS * (1 - recalls)).sum(axis=(0, 1))


def _with_promised_recall(trials: list[Trial], calibration: Calibration) -> Calibration:
    """The least caution that does. An include near its threshold counts in part, or one paper would decide the fit."""
    later = [trial.strengths(trial.later, calibration) for trial in trials]
    for caution in np.arange(1.2, 0.5, -0.02):
        tried = calibration._replace(caution=caution)
        margins = [mine - trial.curve(tried).threshold(TARGET) for trial, mine in zip(trials, later, strict=True)]
        if np.mean([expit(margin / NEAR_THRESHOLD).mean() for margin in margins]) >= TARGET + MARGIN:
            break
    return tried


def _chance(trials: list[Trial], calibration: Calibration) -> Reals:
    """Fitted to the papers that a reviewer may be shown: those sent, and those that an audit sample may draw."""
    rows, labels = [], []
    for trial in trials:
        least = LOWEST_DRAWN * trial.curve(calibration).threshold(TARGET)
        crowded = crowding(trial.includes, trial.close_excludes)
        for label, parts in enumerate((trial.others, trial.later)):
            strengths = trial.strengths(parts, calibration)
            rows += [(strength, crowded, strength * crowded) for strength in strengths[strengths >= least]]
            labels += [label] * (len(rows) - len(labels))
    regression = LogisticRegression(alpha=0.01, solver="newton-cholesky").fit(rows, labels)
    return np.append(regression.intercept_, regression.coef_)


def main() -> None:
    path = ROOT / "streamproc/scoring" / CALIBRATIONS
    shipped = json.loads(path.read_text())
    for kind in sys.argv[1:] or get_args(ModelKind):
        shipped[kind] = fit(run_trials(kind))._asdict()
        path.write_text("{\n" + ",\n".join(f'"{kind}": {json.dumps(one)}' for kind, one in shipped.items()) + "\n}\n")


if __name__ == "__main__":
    main()
