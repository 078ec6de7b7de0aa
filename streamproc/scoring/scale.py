"""A review's own scale for a similarity: where the stream lies, and how far above it the includes do."""

from typing import NamedTuple, Self

import numpy as np

from streamproc.scoring.formula import Reals

_ASSUMED_SEPARATION = 12.0
_SEPARATION_LIMITS = (2.0, 25.0)


class Signal(NamedTuple):
    """One similarity, on papers that training did not see."""

    includes: Reals
    """For the held-out includes, of which there may be none."""
    pool: Reals
    perfect: float
    """About what an include scores when it is not held out."""


class Scale(NamedTuple):
    centre: float
    """The similarity of a typical paper of the stream."""
    unit: float
    """From the centre to the typical include."""
    separation: float
    """That distance in standard deviations of the stream."""

    @classmethod
    def fit(cls, includes: Reals, stream: Reals, perfect: float, weights: Reals | None = None) -> Self:
        """One more include is assumed, at a typical distance, which steadies a review that has few.

        `weights` says how much each paper of the stream counts.
        """
        centre = float(np.median(stream if weights is None else stream[weights > 0.5]))
        variance = np.average((stream - np.average(stream, weights=weights)) ** 2, weights=weights)
        # The floor serves a review that shares no word with the stream, such as the first in its language.
        deviation = max(float(variance) ** 0.5, abs(perfect - centre) / 100, 1e-9)
        measured = (float(np.median(includes)) - centre) / deviation if len(includes) else 0
        lowest, highest = _SEPARATION_LIMITS
        separation = max((len(includes) * measured + _ASSUMED_SEPARATION) / (len(includes) + 1), lowest)
        return cls(centre, separation * deviation, min(separation, highest))

    def level(self, similarity: Reals) -> Reals:
        return (similarity - self.centre) / self.unit
