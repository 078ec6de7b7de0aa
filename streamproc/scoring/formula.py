"""How a model's parts make one score. Every quantity that `scoring` names is derived here.

A paper is compared with a review in three ways: by the product of its words with the review's *topic weights*, by its
similarity to the *nearest* includes, and by its product with the *eligibility weights*. Only the first is computed for
every pair of paper and review.

1. A **level** puts the first two on the review's own scale, on which a typical paper of the stream has 0 and a typical
   include has 1:

       level = (similarity - centre) / unit

2. The **topic level** blends those two levels. The second may exceed the first by at most the **slack**, so the first
   alone shows which pairs cannot pass, and skipping the rest of the work for them changes no result:

       topic level = first + share * (min(nearest, first + slack) - first)

   In a broad review the commonest words weigh against a paper, so one with no known word would stand above much of the
   stream. A paper for which neither the weights nor any include speaks therefore has a topic level of at most 0.

3. The **gain** makes topic levels compare across reviews. It is larger where the includes stand far from the stream
   and where they vary much, since a review of either kind should accept a lower level (`Calibration.gain`). A paper
   with no abstract has fewer words to match with, and gets a further factor.

4. The **ceiling** is a straight line in the eligibility product. It is low for a paper that is more like the review's
   excludes than its includes are (`eligibility.py`). A review that has no excludes has no ceiling.

5. A paper must be both on topic and eligible, so its **strength** is the lesser of the two:

       strength = min(topic level * gain, ceiling)

6. Thresholds are set on those strengths. A finished model multiplies them all by one more factor, which changes no
   decision and makes them rank papers well across reviews (`score_factor`). The **score** is then the strength on a
   logistic curve from 0 to 1.

7. The **chance** of inclusion is another logistic curve in the strength, lower for a review that excludes much.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals = NDArray[np.floating]
Flags = NDArray[np.bool_]

UNBOUNDED = 1e6
"""Stands for infinity, which JSON cannot hold."""
_SLOPE, _MIDDLE = 2.0, 1.5
_ROUNDING = 1e-4


class Formula(NamedTuple):
    """The constants of one model, or arrays of them with one element for each pair. Stored in this order."""

    first_centre: Any
    first_unit: Any
    nearest_centre: Any
    nearest_unit: Any
    share: Any
    slack: Any
    gain: Any = 1.0
    title_gain: Any = 1.0
    ceiling_base: Any = UNBOUNDED
    ceiling_slope: Any = 0.0
    title_ceiling_base: Any = UNBOUNDED
    """Takes the place of `ceiling_base` for a paper with no abstract."""

    def first_level(self, product: Reals) -> Reals:
        level: Reals = (product - self.first_centre) / self.first_unit
        return level

    def topic_level(self, product: Reals, similarity: Reals) -> Reals:
        first = self.first_level(product)
        nearest = np.minimum((similarity - self.nearest_centre) / self.nearest_unit, first + self.slack)
        highest = np.where((product > 0) | (similarity > 0), np.inf, 0)
        level: Reals = np.minimum(first + self.share * (nearest - first), highest)
        return level

    def strength(self, topic_level: Reals, eligibility: Reals | float, title_only: Flags | bool) -> Reals:
        ceiling = np.where(title_only, self.title_ceiling_base, self.ceiling_base) + self.ceiling_slope * eligibility
        strength: Reals = np.minimum(topic_level.astype(np.float64) * self._gain(title_only), ceiling)
        return strength

    def least_product(self, score: Reals, title_only: bool) -> Reals:
        """The product with the topic weights below which a paper cannot reach `score`."""
        level = to_strength(score) / self._gain(title_only) - self.share * self.slack - _ROUNDING
        product: Reals = self.first_centre + self.first_unit * level
        return product

    def scaled(self, factor: float) -> Formula:
        """The formula whose strengths are all `factor` times as large."""
        scaled = ("gain", "ceiling_base", "ceiling_slope", "title_ceiling_base")
        return self._replace(**{name: factor * getattr(self, name) for name in scaled})

    def _gain(self, title_only: Flags | bool) -> Any:
        return self.gain * np.where(title_only, self.title_gain, 1.0)


def to_score(strength: ArrayLike) -> Reals:
    """A typical paper of the stream, whose strength is 0, scores 0.05."""
    score: Reals = 0.5 + 0.5 * np.tanh(_SLOPE / 2 * (np.asarray(strength) - _MIDDLE))
    return score


def to_chance(log_odds: Reals) -> Reals:
    """To four places, and never certain."""
    chance: Reals = (0.5 + 0.5 * np.tanh(log_odds / 2)).clip(0.0001, 0.99).round(4)
    return chance


def to_strength(score: ArrayLike) -> Reals:
    score = np.clip(np.asarray(score, np.float64), 0, 1 - 1e-9)
    with np.errstate(divide="ignore"):
        strength: Reals = _MIDDLE + np.log(score / (1 - score)) / _SLOPE
    return strength
