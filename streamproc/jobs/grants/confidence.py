"""From a ranker's scores to probabilities, and the threshold that gives a precision. Both need held-out scores."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from streamproc.jobs.grants.ranker import Shortlists
from streamproc.learning.fitting import logistic_loss, minimise
from streamproc.learning.sparse import Floats

UNCALIBRATED = np.array([1.0, 0.0, 0.0])
"""The calibration that leaves the softmax as it is."""
_PULL = 2.0


class Threshold(NamedTuple):
    confidence: float
    precision: float | None = None
    recall: float | None = None


def confidences(scores: Floats, calibration: Floats) -> Floats:
    probabilities: Floats = expit(_signals(scores) @ calibration)
    return probabilities


def calibrate(scores: Floats, examples: Shortlists) -> Floats:
    """Platt scaling on two signals. Neither may count against a link, so the ranking stays as it is."""
    loss = logistic_loss(*_known_pairs(scores, examples))
    return minimise(loss, UNCALIBRATED, _PULL, bounds=[(0.05, None), (0, None), (None, None)])


def threshold(scores: Floats, examples: Shortlists, calibration: Floats, precision: float) -> Threshold:
    """The lowest confidence at which (wrong + 1) / made is within the target, as in the knockoff+ rule.

    If there is none, a link must be as sure as the target, and surer than every held-out mistake.
    """
    signals, right, weights = _known_pairs(scores, examples)
    confidence = expit(signals @ calibration)
    order = np.argsort(-confidence, kind="stable")
    made, correct = np.cumsum(weights[order]), np.cumsum((weights * right)[order])
    # A long run of sure links must not pay for links that are probably wrong.
    enough = np.flatnonzero(((correct - 1) / made >= precision) & (confidence[order] >= 0.5))
    if not len(enough):
        return Threshold(float(np.nextafter(confidence[right == 0], 1).max(initial=precision)))
    last = enough[-1]
    return Threshold(
        float(confidence[order[last]]), float(correct[last] / made[last]), float(correct[last] / correct[-1])
    )


def _signals(scores: Floats) -> Floats:
    """Each pair's log-odds against all else, and against "none" alone, which stays high when two grants are right."""
    odds = np.exp(scores.astype(np.float64))
    rest = 1 + np.maximum(odds.sum(axis=1, keepdims=True) - odds, 0)
    return np.stack([scores - np.log(rest), scores, np.ones_like(odds)], axis=-1)


def _known_pairs(scores: Floats, examples: Shortlists) -> tuple[Floats, Floats, Floats]:
    """Signals, outcomes and weights."""
    known = (examples.right | examples.wrong) & (examples.weights[:, None] > 0)
    signals = _signals(np.where(examples.stands_for, scores, -np.inf))
    return signals[known], examples.right[known].astype(float), examples.weights[known.nonzero()[0]].astype(float)
