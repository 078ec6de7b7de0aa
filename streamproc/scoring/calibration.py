"""What was learnt from many reviews about turning a model's levels into strengths, recall and chances.

`benchmarks/calibrate.py` learns it, and checks it on reviews that it left out.
"""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import orjson
from scipy.special import betaincinv, betaln, expit, softmax

from streamproc.events.model import ModelKind
from streamproc.scoring.formula import Reals

CALIBRATIONS = "calibration.json"
SIZES = (0, 1, 2, 5, 15)
"""The numbers of includes for which there is a curve. The last serves all larger reviews."""
MISSES = np.array([0, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99])
"""The shares of later includes missed, at which each curve is given."""
CONFIDENCE = 0.9

USUAL_GAIN, USUAL_SEPARATION, USUAL_SPREAD, USUAL_EXCLUDES = 2.7, 15.0, 0.25, 600
"""A review with the usual separation and spread has the usual gain."""
BORROWED_INCLUDES = 10
"""This many includes of the usual spread are assumed beside the review's own."""
CEILING_SLOPE = 0.5
"""The strength that a paper's ceiling loses for each standard deviation that it falls below the includes."""
CURVE_WEIGHTS, CURVE_ODDS = np.array([[500], [20]]), np.array([[0.85], [0.15]])
"""Most reviews follow the curve closely, so that it is worth 500 of their own includes. For a few it is worth 20."""
BROAD_SEPARATION = 0.7
"""The curves say nothing of a review that is broader than all that they came from. They count ever less as its
separation falls below `Calibration.least_separation`, and from this part of that only its own includes count."""
_RANKING_POWER, _WITH_CEILING = 0.6, 1.15
_JEFFREYS = 0.5  # both parameters of the beta prior that assumes nothing about a share
_BLUR = 0.05
"""A held-out include counts as missed by degrees over about this much strength, so that the threshold never jumps."""


class Calibration(NamedTuple):
    """For one kind of model."""

    separation_power: float
    spread_power: float
    title_gain: float
    leniency: float
    """How many standard deviations below the includes' eligibility a paper has a ceiling of 1."""
    leniency_per_exclude: float
    """How much less that is for each factor of e in the number of excludes: more of them make it more certain."""
    curves: list[list[float]]
    """For each of `SIZES`, the strength below which each of `MISSES` of later includes fell in other reviews."""
    least_separation: float
    """The lowest `Scale.separation` among the reviews that the curves came from."""
    caution: float
    """A threshold is also no higher than that at which other reviews missed this part of what the target allows.

    That sends a little more where it is cheap, and makes up for the reviews whose next includes nothing foretold.
    """
    drift: float
    """What a held-out include's strength is multiplied by, to predict that of a later one."""
    concentrations: list[float]
    """For each of `SIZES`, how closely one review's recall follows its estimate, as a beta distribution's a + b."""
    chance: list[float]
    """A logistic regression's weights for 1, strength, crowding, and strength times crowding."""

    def gain(self, separation: float, held_out_levels: Reals) -> float:
        own = np.sum((held_out_levels - held_out_levels.mean()) ** 2) if len(held_out_levels) else 0
        variance = (own + BORROWED_INCLUDES * USUAL_SPREAD**2) / (len(held_out_levels) + BORROWED_INCLUDES)
        apart, varied = separation / USUAL_SEPARATION, np.sqrt(variance) / USUAL_SPREAD
        return float(USUAL_GAIN * apart**self.separation_power * varied**self.spread_power)

    def ceiling(self, mean: float, deviation: float, excludes: int) -> tuple[float, float]:
        """The ceiling's base and slope, given the mean and deviation of the includes' eligibility products."""
        leniency = self.leniency - self.leniency_per_exclude * np.log(excludes / USUAL_EXCLUDES)
        return float(1 + CEILING_SLOPE * (leniency - mean / deviation)), CEILING_SLOPE / deviation

    def chance_line(self, includes: int, close_excludes: int) -> tuple[float, float]:
        """The intercept and slope of a paper's log odds of inclusion, in its strength."""
        intercept, slope = np.reshape(self.chance, (2, 2)).T @ [1, crowding(includes, close_excludes)]
        return float(intercept), float(slope)

    def recall_curve(self, held_out: Reals, includes: int, separation: float) -> RecallCurve:
        """For a review whose held-out includes have these strengths."""
        place = np.interp(np.log1p(includes), np.log1p(SIZES), range(len(SIZES)))
        shares = np.maximum(1 - np.abs(np.arange(len(SIZES)) - place), 0)
        curve, count = shares @ self.curves, len(held_out)
        strengths = np.unique(np.concatenate([np.linspace(curve[:-1], curve[1:], 12).ravel(), curve - 1e-6]))
        usual = np.interp(strengths, curve, MISSES).clip(1e-4)
        own_missed = _count_below(strengths, held_out * self.drift)
        if_usual = _posterior_miss(usual, own_missed, count - own_missed)
        if_broad = (_count_below(strengths, held_out) + _JEFFREYS) / (count + 2 * _JEFFREYS)
        broad = np.interp(separation / self.least_separation, (BROAD_SEPARATION, 1), (1, 0))
        missed = (1 - broad) * if_usual + broad * if_broad
        cautious = usual / (1 + shares[-1] * (self.caution - 1))  # a small review's curve is wide enough as it is
        concentration = 1 / (1 / (shares @ self.concentrations) + broad / (count + 1))
        return RecallCurve(strengths, np.maximum.accumulate(missed), cautious, float(concentration))


@dataclass(frozen=True)
class RecallCurve:
    """One review's expected recall at every threshold. Its threshold and its estimate are both read from this."""

    strengths: Reals
    missed: Reals
    cautious: Reals
    """The share that other reviews missed, over `Calibration.caution`."""
    concentration: float

    def threshold(self, target: float) -> float:
        """The expected recall at it is the target, or more."""
        return float(np.interp(1 - target, np.maximum(self.missed, self.cautious), self.strengths))

    def recall(self, threshold: float) -> float:
        return 1 - float(np.interp(threshold, self.strengths, self.missed).clip(1e-4))

    def corrected(self, factor: float) -> RecallCurve:
        """With the odds of a miss multiplied by `factor`."""
        return replace(self, missed=factor * self.missed / (1 + (factor - 1) * self.missed))

    def interval(self, threshold: float, later_includes: float) -> tuple[float, float]:
        """The shortest interval that holds, with `CONFIDENCE`, the share that is found of so many later includes."""
        recall, concentration = self.recall(threshold), 1 / (1 / self.concentration + 1 / later_includes)
        below = np.linspace(0, 1 - CONFIDENCE, 21)
        ends = betaincinv(
            concentration * recall, concentration * (1 - recall), [below, (below + CONFIDENCE).clip(0, 1)]
        )
        low, high = ends[:, np.argmin(ends[1] - ends[0])].tolist()
        return min(low, recall), max(high, recall)


def _count_below(thresholds: Reals, strengths: Reals) -> Reals:
    counts: Reals = expit((thresholds[:, None] - strengths) / _BLUR).sum(axis=1)
    return counts


def _posterior_miss(usual: Reals, missed: Reals, found: Reals) -> Reals:
    """At each threshold, the share missed that a mixture of beta priors around `usual` expects after these counts."""
    a, b = CURVE_WEIGHTS * usual, CURVE_WEIGHTS * (1 - usual)
    beliefs = softmax(np.log(CURVE_ODDS) + betaln(a + missed, b + found) - betaln(a, b), axis=0)
    expected: Reals = np.sum(beliefs * (a + missed) / (CURVE_WEIGHTS + missed + found), axis=0)
    return expected


def score_factor(separation: float, gain: float, has_ceiling: bool) -> float:
    """The gain that suits a threshold is not the one that best ranks the papers of all reviews in one list.

    For that, the includes' spread should not count, and a paper that has also passed a ceiling deserves a little more.
    """
    ranking_gain = USUAL_GAIN * (separation / USUAL_SEPARATION) ** _RANKING_POWER
    return float(ranking_gain / gain * (_WITH_CEILING if has_ceiling else 1))


def crowding(includes: int, close_excludes: int) -> float:
    """Grows with the number of excludes that are on the topic for each include."""
    return float(np.log1p(close_excludes / max(includes, 1)))


@cache
def shipped_calibration(kind: ModelKind) -> Calibration:
    return Calibration(**orjson.loads(files(__package__).joinpath(CALIBRATIONS).read_bytes())[kind])
