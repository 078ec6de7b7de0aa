"""What held-out scores say of one group's classifier: its precision, its probabilities and its two thresholds."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import bdtr, expit

from streamproc.jobs.triage.events import Thresholds, TriageSettings
from streamproc.learning.sparse import Floats

Truth = NDArray[np.bool_]


def precision_at_recall(scores: Floats, belongs: Truth, recall: float) -> float | None:
    """The precision at the highest threshold that reaches `recall`."""
    if not belongs.any():
        return None
    own = np.sort(scores[belongs])[::-1]
    return float(belongs[scores >= own[int(np.ceil(recall * len(own) - 1e-9)) - 1]].mean())


def calibration(margins: Floats, belongs: Truth) -> tuple[float, float]:
    """The slope and intercept that turn a margin into log-odds (Platt 1999). The slope keeps the order."""
    targets = np.where(belongs, (belongs.sum() + 1) / (belongs.sum() + 2), 1 / ((~belongs).sum() + 2))

    def loss(line: Floats) -> tuple[float, list[float]]:
        odds = line[0] * margins.astype(float) + line[1]
        errors = expit(odds) - targets
        return (np.logaddexp(0, odds) - targets * odds).sum(), [errors @ margins, errors.sum()]

    slope, intercept = minimize(loss, [1, 0], jac=True, bounds=[(0.1, 20), (None, None)]).x
    return float(slope), float(intercept)


def choose(scores: Floats, belongs: Truth, settings: TriageSettings) -> Thresholds:
    """The boldest thresholds whose binomial bounds (Clopper and Pearson 1934) still meet the targets."""
    # With no paper outside the group, the scores tell nothing apart.
    own = np.sort(scores[belongs & ~belongs.all()])
    doubt = 1 - settings.confidence
    risks = _risks(np.arange(len(own)), len(own), settings.discard_recall)
    # Between two papers' scores, since a whole paper is a coarse step when only two or three may be missed.
    discard_below = float(np.interp(doubt, risks, own)) if (risks <= doubt).any() else None

    others = np.sort(scores[~belongs])
    wrong, right = len(others) - np.searchsorted(others, own), len(own) - np.searchsorted(own, own)
    precise = _risks(wrong, wrong + right, settings.keep_precision) <= doubt
    keep_from = float(own[precise][0]) if precise.any() else None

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


def explain_missing(thresholds: Thresholds, belongs: Truth, settings: TriageSettings) -> str:
    """Why a group with these held-out papers lacks a threshold, or "" if it has both."""
    if belongs.any() and belongs.all():
        return 'every labelled paper is in this group, so all get "consider": add papers that are not'
    reasons = []
    if thresholds.keep_from is None:
        needed = _papers_needed(settings.keep_precision, settings.confidence)
        reasons.append(
            f"too small to keep (needs {needed} papers)"
            if belongs.sum() < needed
            else f"no score is precise enough to keep ({settings.keep_precision * 100:g}%)"
        )
    if thresholds.discard_below is None:
        needed = _papers_needed(settings.discard_recall, settings.confidence)
        reasons.append(f"too small to discard (needs {needed} papers)")
    return f'{"; ".join(reasons)}: such papers get "consider"' if reasons else ""


def _risks(errors: NDArray[np.int64], trials: NDArray[np.int64] | int, target: float) -> Floats:
    """The chance of so few errors from a threshold that only just meets the target."""
    risks: Floats = bdtr(errors, trials, 1 - target)
    return risks


def _papers_needed(target: float, confidence: float) -> int:
    return int(np.ceil(np.log(1 - confidence) / np.log(target)))
