"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky 2008)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_matrix

from streamproc.extras import needs_extra
from streamproc.learning.sparse import Floats, Matrix

_ITERATIONS = 8


class FactorSettings(NamedTuple):
    factors: int
    alpha: float
    regularisation: float


def factorise(interest: Matrix, settings: FactorSettings, seed: int) -> tuple[Floats, Floats]:
    """The readers' factors and the items'."""
    with needs_extra("collections", "Training on collections"):
        from implicit.cpu.als import AlternatingLeastSquares
        from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):  # implicit has threads of its own
        als = AlternatingLeastSquares(
            settings.factors, settings.regularisation, settings.alpha, iterations=_ITERATIONS, random_state=seed
        )
        als.fit(csr_matrix(interest), show_progress=False)
    return als.user_factors, als.item_factors


class ItemFactors:
    """Readers' factors are solved for when needed, so they follow the latest interactions."""

    def __init__(self, items: Floats, settings: FactorSettings) -> None:
        self.items, self.settings = items, settings

    @cached_property
    def directions(self) -> Floats:
        directions: Floats = self.items / np.maximum(np.linalg.norm(self.items, axis=1, keepdims=True), 1e-9)
        return directions

    @cached_property
    def _gram(self) -> Floats:
        return self.items.T @ self.items + self.settings.regularisation * np.eye(self.items.shape[1], dtype=np.float32)

    def readers(self, interest: Matrix) -> Floats:
        readers = np.zeros((interest.shape[0], self.items.shape[1]), np.float32)
        for row in np.flatnonzero(np.diff(interest.indptr)):
            own = slice(*interest.indptr[row : row + 2])
            items, confidence = self.items[interest.indices[own]], self.settings.alpha * interest.data[own]
            system = cho_factor(self._gram + (items.T * (confidence - 1)) @ items, check_finite=False)
            readers[row] = cho_solve(system, confidence @ items, check_finite=False)
        return readers
