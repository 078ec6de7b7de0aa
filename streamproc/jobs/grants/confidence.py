"""From a ranker's scores to probabilities, and the threshold that gives a precision. Both need held-out scores."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from streamproc.jobs.grants.ranker import Shortlists
from streamproc.learning.fitting import logistic_loss, minimise
from streamproc.learning.sparse import Floats
from streamproc.learning.thresholds import threshold_for_precision

UNCALIBRATED = np.array([1.0, 0.0, 0.0])
"""The calibration that leaves the softmax as it is."""
_PULL = 2.0
_SURENESS = 0.7
"""How sure it must be that the threshold gives its precision."""


class Threshold(NamedTuple):
    confidence: float
    precision: float | None = None
    recall: float | None = None


def confidences(scores: Floats, calibration: Floats) -> Floats:
    probabilities: Floats = expit(_signals(scores) @ calibration)
    return probabilities


def calibrate(scores: Floats, examples: Shortlists) -> Floats:
    """Platt scaling on two signals. Neither may count against a link, so the ranking stays as it is."""
    loss = logistic_loss(*_known_pairs(_signals(scores), examples))
    return minimise(loss, UNCALIBRATED, _PULL, bounds=[(0.05, None), (0, None), (None, None)])


def threshold(all_confidences: Floats, examples: Shortlists, precision: float) -> Threshold:
    """The lowest confidence from which held-out links show the precision, allowing for how few they are.

    If there is none, a link must be as sure as the target, and surer than every held-out mistake.
    """
    confidence, outcomes, weights = _known_pairs(all_confidences, examples)
    right = outcomes > 0
    # A long run of sure links must not pay for links that are probably wrong.
    likely = confidence >= 0.5
    lowest = threshold_for_precision(confidence[likely], right[likely], precision, _SURENESS, weights[likely])
    if lowest is None:
        return Threshold(float(np.nextafter(confidence[~right], 1).max(initial=precision)))
    made = confidence >= lowest
    correct = float(weights[made & right].sum())
    return Threshold(lowest, correct / float(weights[made].sum()), correct / float(weights[right].sum()))


def _signals(scores: Floats) -> Floats:
    """Each pair's log-odds against all else, and against "none" alone, which stays high when two grants are right."""
    odds = np.exp(scores.astype(np.float64))
    rest = 1 + np.maximum(odds.sum(axis=1, keepdims=True) - odds, 0)
    return np.stack([scores - np.log(rest), scores, np.ones_like(odds)], axis=-1)


def _known_pairs(values: Floats, examples: Shortlists) -> tuple[Floats, Floats, Floats]:
    """The values, outcomes and weights of the pairs that are known to be right or wrong."""
    known = (examples.right | examples.wrong) & (examples.weights[:, None] > 0)
    return values[known], examples.right[known].astype(float), examples.weights[known.nonzero()[0]].astype(float)
