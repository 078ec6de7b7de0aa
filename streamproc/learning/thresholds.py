"""Thresholds on held-out scores that meet a target of precision or recall, allowing for how few the scores are.

`confidence` is how sure it must be that the target is met, by the binomial bound of Clopper and Pearson (1934).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv

from streamproc.learning.sparse import Floats

Truth = NDArray[np.bool_]


def threshold_for_recall(relevant_scores: Floats, recall: float, confidence: float) -> float | None:
    """The highest score that `recall` of new relevant papers should reach. None if the scores are too few to tell."""
    ascending = np.sort(relevant_scores)
    missed = np.arange(len(ascending), dtype=float)
    risks = _risks(len(ascending) - missed, missed, recall)
    # Between two papers' scores, since a whole paper is a coarse step when only two or three may be missed.
    return float(np.interp(1 - confidence, risks, ascending)) if (risks <= 1 - confidence).any() else None


def threshold_for_precision(
    scores: Floats, is_right: Truth, precision: float, confidence: float, weights: Floats | None = None
) -> float | None:
    """The lowest score of a right answer from which `precision` of new answers should be right, if any."""
    order = np.argsort(-scores, kind="stable")
    scores, is_right = scores[order], is_right[order]
    weights = np.ones(len(scores)) if weights is None else weights[order]
    last_tied = np.searchsorted(-scores, -scores[is_right], side="right") - 1
    right, wrong = np.cumsum(weights * is_right)[last_tied], np.cumsum(weights * ~is_right)[last_tied]
    precise = _risks(right, wrong, precision) <= 1 - confidence
    return float(scores[is_right][precise][-1]) if precise.any() else None


def share_interval(found: int, total: int) -> tuple[float, float]:
    """The exact 90% interval for a share, from a sample in which `found` of `total` were seen."""
    low = betaincinv(found, total - found + 1, 0.05) if found else 0
    high = betaincinv(found + 1, total - found, 0.95) if found < total else 1
    return float(low), float(high)


def fewest_needed(target: float, confidence: float) -> int:
    """How many right answers, with no wrong one, show that a target is met."""
    return int(np.ceil(np.log(1 - confidence) / np.log(target)))


def precision_at_recall(scores: Floats, is_right: Truth, recall: float) -> float | None:
    """The precision at the highest threshold that reaches `recall`."""
    if not is_right.any():
        return None
    own = np.sort(scores[is_right])[::-1]
    return float(is_right[scores >= own[int(np.ceil(recall * len(own) - 1e-9)) - 1]].mean())


def _risks(right: Floats, wrong: Floats, target: float) -> Floats:
    """The chance of so few wrong answers, if the share of right ones only just met the target."""
    risks: Floats = betainc(right, wrong + 1, target)
    return risks
