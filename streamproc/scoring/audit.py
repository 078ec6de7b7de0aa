"""Which papers below a review's threshold it keeps as near misses, and which are drawn for its audit sample.

The draw is a hash of the review and the paper's title. So every worker, redelivery and look-back makes the same one,
and a paper that comes again under another id gets no second chance.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from streamproc.events.paper import Paper
from streamproc.scoring.formula import Reals

NEAR = 0.9
"""A near miss has at least this share of the threshold's strength."""
LOWEST_DRAWN = 0.6
"""No paper is drawn that has less than this share of the threshold's strength."""
_USUAL_PAPERS = 5
"""So many papers on each side of the threshold are assumed, so that a small sample of the stream gives a sane rate."""

Lots = NDArray[np.uint64]


def weights(strengths: Reals, threshold: Reals | float) -> Reals:
    """How likely each paper is to be drawn, relative to one that just fails the threshold."""
    nearness = ((strengths / threshold - LOWEST_DRAWN) / (1 - LOWEST_DRAWN)).clip(0)
    return np.where(strengths < threshold, nearness**2, 0)


def rate(strengths: Reals, threshold: float, share: float) -> float:
    """The chance of a draw at weight 1 that makes the sample `share` of the reading, on papers like these."""
    sent, drawable = np.sum(strengths >= threshold), np.sum(weights(strengths, threshold))
    return min(1.0, float(share / (1 - share) * (sent + _USUAL_PAPERS) / (drawable + _USUAL_PAPERS)))


def lots(names: Iterable[str]) -> Lots:
    digests = b"".join(blake2b(name.encode(errors="replace"), digest_size=8).digest() for name in names)
    return np.frombuffer(digests, "<u8")


def name_of(paper: Paper) -> str:
    return "".join((paper.title or paper.abstract).casefold().split()).rstrip(".")


def draws(review_lots: Lots, paper_lots: Lots) -> Reals:
    """For each pair, a number from 0 to 1. The product spreads both lots over the high bits, which matter most."""
    mixed: Lots = (review_lots ^ paper_lots) * (review_lots | np.uint64(1))
    return mixed / 2.0**64
