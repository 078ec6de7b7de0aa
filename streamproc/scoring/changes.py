"""How a new model differs from the one that it replaces, where a person should be told."""

import numpy as np
from scipy.special import bdtr

from streamproc.events.model import Outlook
from streamproc.scoring.examples import ReviewEvidence
from streamproc.scoring.index import Index
from streamproc.scoring.model import Model

SIGNIFICANCE = 0.05
LEAST_LOSS = 0.05
"""Of the includes: a smaller loss is not worth an alert, however sure."""
RECALL_CHANGE = 0.02
LOAD_FACTOR, LEAST_LOAD_CHANGE = 2.0, 2.0
"""The reading load must change by this factor, and by this many papers in a thousand, to be worth an alert."""


def changed_outlook(old: Outlook, new: Outlook) -> str | None:
    """A sentence or two if the expected recall or the reading load has changed much."""
    sentences = []
    if old.recall is not None and new.recall is not None and abs(new.recall - old.recall) >= RECALL_CHANGE:
        sentences.append(f"The expected recall went from {old.recall:.0%} to {new.recall:.0%}.")
    before, after = old.sent_per_thousand, new.sent_per_thousand
    if before is not None and after is not None:
        low, high = sorted((before, after))
        if high >= max(LOAD_FACTOR * low, low + LEAST_LOAD_CHANGE):
            sentences.append(f"The reading load went from {before:g} to {after:g} papers in each 1,000 of the stream.")
    return " ".join(sentences) or None


def regression(old: Model, new: Model, evidence: ReviewEvidence) -> str | None:
    """A sentence if `new` finds clearly fewer of the includes than `old`, by a sign test.

    Each model is judged on scores from before it learned that include, and at the same reading load, so a change of
    recall target is no regression.
    """
    after, before = _held_out(new), _held_out(old)
    known = set(old.include_ids)
    fresh = [paper for paper in evidence.includes if paper.id in after and paper.id not in known]
    index = Index()
    index.put("old", old)
    before |= {fresh[match.paper].id: match.score for match in index.match(fresh, min_score=0, reasons=False)}

    pairs = [(before[i] > old.common_score, after[i] > new.common_score) for i in after if i in before]
    lost, gained = pairs.count((True, False)), pairs.count((False, True))
    if lost - gained <= LEAST_LOSS * len(pairs) or bdtr(gained, lost + gained, 0.5) > SIGNIFICANCE:
        return None
    found = sum(now for _, now in pairs)
    return (
        f"At the same reading load, the new model finds {found} of {len(pairs)} held-out includes "
        f"and the old one found {found + lost - gained}."
    )


def _held_out(model: Model) -> dict[str, float]:
    scores = zip(model.include_ids, model.held_out.tolist(), strict=True)
    return {paper_id: score for paper_id, score in scores if not np.isnan(score)}
