"""Inverse document frequency, and the look-up of hashed terms. Neither needs compiled code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamproc.learning.sparse import Indices


def idf(uses: NDArray[Any], documents: int, least: float = 1) -> NDArray[np.float32]:
    """The weight of terms that `uses` of the documents have. A term that all of them have weighs `least`.

    With the default, this is scikit-learn's smoothed Idf.
    """
    weights: NDArray[np.float32] = (least + np.log((1 + documents) / (1 + uses))).astype(np.float32)
    return weights


def find(terms: Indices, wanted: Indices) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """The places in the sorted `terms` of those `wanted` that are there, and which those are."""
    places = np.searchsorted(terms, wanted).astype(np.int32)
    known = places < len(terms)
    known[known] = terms[places[known]] == wanted[known]
    return places[known], known
