"""What held-out scores say of one group's classifier: its probabilities and its two thresholds."""

from math import ceil

import numpy as np
from scipy.special import expit, logit

from streamproc.jobs.triage.events import Thresholds, TriageSettings
from streamproc.learning.fitting import logistic_loss, minimise
from streamproc.learning.sparse import Floats
from streamproc.learning.thresholds import Truth, fewest_needed, threshold_for_precision, threshold_for_recall

_KEEP_MARGIN = 0.5
"""In log-odds. A threshold that passes is partly lucky, since many are tried, so it is raised by this much."""
_LEAST_SHARE = 0.5
"""A group may discard if it has this share of the papers that the binomial bound needs."""
_TAIL = 10


def calibration(margins: Floats, belongs: Truth) -> tuple[float, float]:
    """The slope and intercept that turn a margin into log-odds (Platt 1999). The slope keeps the order."""
    targets = np.where(belongs, (belongs.sum() + 1) / (belongs.sum() + 2), 1 / ((~belongs).sum() + 2))
    signals = np.column_stack([margins.astype(float), np.ones(len(margins))])
    slope, intercept = minimise(
        logistic_loss(signals, targets), np.array([1.0, 0]), 0, bounds=[(0.1, 20), (None, None)]
    )
    return float(slope), float(intercept)


def choose(scores: Floats, belongs: Truth, settings: TriageSettings) -> Thresholds:
    """The boldest thresholds that still meet the targets."""
    # With no paper outside the group, the scores tell nothing apart.
    own = np.sort(scores[belongs & ~belongs.all()])
    discard_below = _discard_below(own, settings)
    keep_from = threshold_for_precision(scores, belongs, settings.keep_precision, settings.confidence)
    keep_from = float(expit(logit(keep_from) + _KEEP_MARGIN)) if keep_from is not None and len(own) else None
    if keep_from is not None and not (scores >= keep_from).any():
        keep_from = float(own[-1])

    if keep_from is not None and discard_below is not None:
        # Where a classifier is so good that the two cross, the papers between them are for a person to judge.
        discard_below, keep_from = sorted([discard_below, keep_from])
    return Thresholds(
        keep_from=keep_from,
        discard_below=discard_below,
        keep_precision=None if keep_from is None else belongs[scores >= keep_from].mean(),
        keep_recall=None if keep_from is None else (own >= keep_from).mean(),
        discarded=None if discard_below is None else (scores < discard_below).mean(),
        discard_recall=None if discard_below is None else (own >= discard_below).mean(),
    )


def _discard_below(own: Floats, settings: TriageSettings) -> float | None:
    """`own` holds the scores of the group's papers, ascending."""
    needed = fewest_needed(settings.discard_recall, settings.confidence)
    if not needed * _LEAST_SHARE <= len(own) < needed:
        return threshold_for_recall(own, settings.discard_recall, settings.confidence)
    # Even the lowest score is too high. Below it, papers are taken to thin out exponentially, as the lowest few do.
    lowest = logit(own[: _TAIL + 1].clip(1e-12, 1 - 1e-12))
    spread = np.mean(lowest[-1] - lowest[:-1]) if len(lowest) > 1 else np.inf
    return float(expit(lowest[0] - spread * np.log(needed / len(own))))


def explain_missing(thresholds: Thresholds, belongs: Truth, settings: TriageSettings) -> str:
    """Why a group with these held-out papers lacks a threshold, or "" if it has both."""
    if belongs.any() and belongs.all():
        return 'every labelled paper is in this group, so all get "consider": add papers that are not'
    reasons = []
    if thresholds.keep_from is None:
        needed = fewest_needed(settings.keep_precision, settings.confidence)
        reasons.append(
            f"too small to keep (needs {needed} papers)"
            if belongs.sum() < needed
            else f"no score is precise enough to keep ({settings.keep_precision * 100:g}%)"
        )
    if thresholds.discard_below is None:
        needed = ceil(_LEAST_SHARE * fewest_needed(settings.discard_recall, settings.confidence))
        reasons.append(f"too small to discard (needs {needed} papers)")
    return f'{"; ".join(reasons)}: such papers get "consider"' if reasons else ""
