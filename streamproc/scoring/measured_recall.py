"""What a review has missed, judged from the decisions on papers that its models scored.

The unknown is the review's miss rate: the share of its relevant papers that score below the threshold. The models'
own expectation is its prior, and two kinds of evidence bear on it.

- An include that came by another route, such as the team's own search, would have been sent or not. That is one draw
  from the miss rate.
- The audit sample holds some of the missed papers. Its *coverage* is the share of them that it should hold: the sum of
  its papers' chances, over what the models expect for all that they did not send. A missed paper then shows up in the
  sample with that probability, while one above the threshold is always seen.

Coverage rests on the chances, which may be wrong for the very papers that a model misses, so it is itself uncertain.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, expit, logit, ndtri, softmax

from streamproc.events.model import MeasuredRecall
from streamproc.learning.thresholds import share_interval
from streamproc.scoring.formula import Reals

PRIOR_SPREADS, PRIOR_SHARES = np.array([0.6, 1.5]), np.array([0.75, 0.25])
"""How far a review's log odds of a miss lie from those expected: two normal distributions, the second for odd ones."""
COVERAGE_SPREAD = 0.5
"""The standard deviation of the log of the true coverage, around the one that the chances imply."""
IN_DOUBT = 0.9
"""The target is in doubt when the miss rate is this likely to be more than it allows."""
_LOG_FACTORS = np.linspace(-5, 6, 111)[:, None]
_COVERAGE_FACTORS = np.exp(COVERAGE_SPREAD * ndtri((np.arange(9) + 0.5) / 9))
_COUNTS_TRIED = 150


class DecidedPaper(NamedTuple):
    """A paper that a model scored before anyone decided on it."""

    route: Literal["sent", "audit", "other"]
    """It passed the threshold; it was drawn for the audit sample; or it would have been read whatever it scored."""
    included: bool
    passed: bool
    chance: float
    expected_miss: float
    """The miss rate that the model expected at its threshold, before any correction by earlier measurements."""


def measure_recall(papers: Sequence[DecidedPaper], target: float, known: int = 0) -> MeasuredRecall | None:
    """None until the stream or another route has brought an include.

    `known` counts the includes below the threshold that people came upon. They are no random sample, and only
    show that at least so many were missed.
    """
    sent, audited, others = (
        [paper for paper in papers if paper.route == route] for route in ("sent", "audit", "other")
    )
    found, in_audit = (sum(paper.included for paper in some) for some in (sent, audited))
    elsewhere = [paper.passed for paper in others if paper.included]
    other_found, other_missed = sum(elsewhere), len(elsewhere) - sum(elsewhere)
    if not found + in_audit + len(elsewhere) + known:
        return None

    expected = float(np.clip(np.mean([paper.expected_miss for paper in papers] or [1 - target]), 0.001, 0.9))
    unsent_chances = sum(paper.chance for paper in sent) * expected / (1 - expected)
    implied = sum(paper.chance for paper in audited) / unsent_chances if unsent_chances else 0
    coverage = np.clip(implied * _COVERAGE_FACTORS, 1e-3 if in_audit else 0, 0.9)
    miss = expit(logit(expected) + _LOG_FACTORS)
    unseen = miss * (1 - coverage)
    log_prior = np.log(np.exp(-0.5 * (_LOG_FACTORS / PRIOR_SPREADS) ** 2) @ (PRIOR_SHARES / PRIOR_SPREADS))[:, None]
    log_belief = log_prior + (found + other_found) * np.log1p(-miss) + (in_audit + other_missed) * np.log(miss)
    log_belief = log_belief + in_audit * np.log(coverage + 1e-12) - (found + in_audit) * np.log1p(-unseen)
    seen = found + in_audit
    fewest, middle, most = _unseen_includes(softmax(log_belief), unseen, seen, known)
    belief = softmax(log_belief + np.log(_at_least(known, max(seen, 1), unseen).clip(1e-200))).sum(axis=1)
    passed, drawn_misses = found + other_found, in_audit + other_missed

    def recall(unseen_misses: int) -> float:
        return round(passed / (passed + drawn_misses + unseen_misses), 3)

    low, high = recall(most), recall(fewest)
    if len(elsewhere) + known > seen:  # the estimate then rests on a count of includes, which is itself only a sample
        sample_low, sample_high = share_interval(passed, passed + drawn_misses + middle)
        low, high = min(low, round(sample_low, 3)), max(high, round(sample_high, 3))

    return MeasuredRecall(
        recall=recall(middle),
        interval=(low, high),
        missed=middle - known,
        missed_interval=(fewest - known, most - known),
        sent=len(sent),
        sent_included=found,
        audited=len(audited),
        audit_included=in_audit,
        other_included=len(elsewhere),
        other_below=other_missed,
        known_missed=known,
        miss_factor=round(max(1.0, float(np.exp(np.interp(1 - IN_DOUBT, belief.cumsum(), _LOG_FACTORS[:, 0])))), 3),
        in_doubt=bool(belief @ (miss[:, 0] > 1 - target) >= IN_DOUBT),
    )


def _at_least(count: ArrayLike, seen: int, unseen: Reals) -> Reals:
    """The probability that `count` or more includes went unseen while `seen` did not: a negative binomial's tail."""
    return np.where(np.greater(count, 0), betainc(np.maximum(count, 1), seen, unseen), 1)


def _unseen_includes(belief: Reals, unseen: Reals, seen: int, at_least: int) -> list[int]:
    """Of the stream's includes that neither passed nor were drawn: the fewest, the median and the most to expect."""
    if not seen:
        return [at_least] * 3
    counts = at_least + np.unique(np.geomspace(1, 100 * seen + 100, _COUNTS_TRIED).astype(int)) - 1
    likely = belief > 1e-6
    below = (1 - _at_least(np.append(at_least, counts + 1)[:, None], seen, unseen[likely])) @ belief[likely]
    if below[-1] - below[0] < 1e-9:  # so many are known that the rest of the evidence cannot account for them
        return [at_least] * 3
    shares = (below[1:] - below[0]) / (below[-1] - below[0])
    low, middle = np.searchsorted(shares, [0.05, 0.5])
    # Counts are whole, so the interval is the one from `low` that comes nearest to holding nine tenths.
    high = np.argmin(np.abs(shares - (shares[low - 1] if low else 0) - 0.9))
    return [int(counts[place]) for place in (low, middle, max(high, middle))]
