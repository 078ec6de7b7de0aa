"""Fits a few weights to a smooth loss: any that gives its own gradient, or the logistic one that calibrates scores."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from streamproc.learning.sparse import Floats

Loss = Callable[[Floats], tuple[float, Floats]]
"""From weights to the loss and its gradient."""
Bounds = Sequence[tuple[float | None, float | None]]


def minimise(
    loss: Loss,
    prior: Floats,
    penalty: Floats | float,
    *,
    start: Floats | None = None,
    bounds: Bounds | None = None,
    steps: int = 200,
) -> Floats:
    """Minimises `loss + penalty * |weights - prior|² / 2`, so that little data leaves the weights near `prior`."""
    from scipy.optimize import minimize  # slow to load, and scoring does not need it

    def penalised(weights: Floats) -> tuple[float, Floats]:
        value, gradient = loss(weights)
        pull = penalty * (weights - prior)
        return value + float(pull @ (weights - prior)) / 2, gradient + pull

    first = prior if start is None else start
    best: Floats = minimize(penalised, first, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": steps}).x
    return best


def logistic_loss(signals: Floats, outcomes: Floats, row_weights: Floats | float = 1) -> Loss:
    """For Platt scaling (Platt 1999). `signals` has a row for each outcome, and a column of ones for an intercept."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = signals @ weights
        value = np.sum(row_weights * (np.logaddexp(0, odds) - outcomes * odds))
        return float(value), (row_weights * (expit(odds) - outcomes)) @ signals

    return loss
