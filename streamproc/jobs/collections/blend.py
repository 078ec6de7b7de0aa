"""Learns how far to trust each signal: a softmax over the shortlist, fitted to find hidden items."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from streamproc.jobs.collections.signals import SIGNALS, Shortlist
from streamproc.learning.sparse import Floats

_START = {"als": 1, "ridge": 2, "walk": 1, "content": 1, "peers": 0.5, "own": 1}
_WIDTH = 2 * len(SIGNALS) + 2
_PENALTY = 2
_STEPS = 12

PRIOR = np.pad(np.array([_START.get(name, 0) for name in SIGNALS], np.float32), (0, 3 * _WIDTH - len(SIGNALS)))
"""The weights when there is nothing to learn from. Fitting is pulled toward them."""


def features(shortlist: Shortlist) -> Floats:
    """Each signal as a share of its best, and the logarithm of that; then all again by popularity and by activity."""
    shares = np.maximum(shortlist.signals, 0) / shortlist.signals.max(axis=0, initial=1e-9)
    popularity = shortlist.popularity[:, None]
    plain = np.hstack([shares, np.log(shares + 0.05) / 2, popularity, np.exp(-np.maximum(popularity, -3)) / 4])
    return np.hstack([plain, plain * popularity, plain * shortlist.activity])


def fit(shortlists: Sequence[Shortlist], targets: Sequence[Floats]) -> Floats:
    """A target gives each shortlisted item its share of the reader's hidden items. Solved by damped Newton steps."""
    useful = [(features(one), target) for one, target in zip(shortlists, targets, strict=True) if target.any()]
    weights = PRIOR.copy()
    last, step = np.inf, np.zeros_like(weights)
    for _ in range(_STEPS):
        pull = weights - PRIOR
        loss, slope, curvature = _PENALTY * pull @ pull / 2, _PENALTY * pull, _PENALTY * np.eye(len(weights))
        for rows, target in useful:
            chances, total = softmax(rows @ weights), target.sum()
            centred = rows - chances @ rows
            loss -= target @ np.log(chances + 1e-30)
            slope -= target @ centred
            curvature += (centred.T * (total * chances)) @ centred
        if loss > last:
            step /= 2
            weights += step
        elif loss > last * (1 - 1e-4):
            break
        else:
            last, step = loss, np.linalg.solve(curvature, slope).astype(np.float32)
            weights -= step
    return weights
