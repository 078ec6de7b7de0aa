"""From a review's evidence to its model."""

import numpy as np

from streamproc.events.model import ModelSettings, Outlook
from streamproc.scoring import audit, recipes
from streamproc.scoring.background import Background
from streamproc.scoring.calibration import Calibration, RecallCurve, score_factor, shipped_calibration
from streamproc.scoring.examples import Examples, ReviewEvidence
from streamproc.scoring.formula import Formula, Reals, to_score
from streamproc.scoring.model import Model, text_options
from streamproc.scoring.postings import Postings
from streamproc.scoring.recipes import Draft

__all__ = ["Background", "ReviewEvidence", "train"]

ENOUGH_INCLUDES = 10
ENOUGH_STREAM = 200
MOST_SENT = 0.25
"""Whatever the target, no more than this share of papers on other topics is sent."""
TOLERATED_MISSES = 1.1
"""Where the target is out of reach, this multiple of the fewest possible misses will do. The last few cost the most."""
MOST_CORRECTED = 0.75
"""Measured misses lower the threshold to no less than this part of itself: the audit sample says little beyond it."""
QUESTION_LEVEL = 0.15
"""No threshold meets the target from a title and criteria alone, so such a model stops here and does not flood."""
_LEAST_STRENGTH = 0.01  # above that of a paper that has no word in common with the review
_FEWEST_LATER_INCLUDES = 5


def train(
    evidence: ReviewEvidence, background: Background, settings: ModelSettings, calibration: Calibration | None = None
) -> Model | None:
    """The review's model, or None if there are no words to learn from. The same input gives the same model.

    `calibration` replaces the shipped one, for cross-validation.
    """
    examples = Examples(evidence, background.pool(text_options(settings)))
    if not examples.matrix.nnz:
        return None
    return finish(
        examples, recipes.draft(examples, settings), settings, calibration or shipped_calibration(settings.model)
    )


def finish(examples: Examples, draft: Draft, settings: ModelSettings, calibration: Calibration) -> Model:
    """Give a draft its gain, ceiling, threshold and outlook."""
    formula = calibrated_formula(draft, calibration)
    held_out, pool = _held_out_strengths(examples, draft, formula), _pool_strengths(examples, draft, formula)
    stream = pool[: examples.pool.sampled]

    reachable = np.where(held_out < _LEAST_STRENGTH, -1, held_out)  # no threshold sends the others, even in part
    uncorrected = calibration.recall_curve(reachable, len(examples.includes), draft.separation)
    curve = uncorrected.corrected(examples.miss_factor)
    lowest, common = np.quantile(pool[examples.ordinary > 0], [1 - MOST_SENT, 0.95]).clip(_LEAST_STRENGTH)
    corrected = max(
        curve.threshold(settings.recall_target), MOST_CORRECTED * uncorrected.threshold(settings.recall_target)
    )
    threshold = max(corrected, float(lowest))
    if len(examples.includes) >= ENOUGH_INCLUDES:  # fewer cannot show that a lower threshold gains little
        threshold = max(threshold, curve.threshold(1 - TOLERATED_MISSES * (1 - curve.recall(lowest))))
    if not examples.includes:
        threshold = max(threshold, QUESTION_LEVEL * formula.gain)

    factor = score_factor(draft.separation, formula.gain, draft.eligibility is not None)
    intercept, slope = calibration.chance_line(len(examples.includes), examples.close_excludes)
    outlook = _outlook(curve, threshold, len(examples.includes), stream, settings.recall_target)
    threshold_score = float(to_score(factor * threshold))
    held_out_scores = np.full(len(examples.includes), np.nan, np.float32)
    held_out_scores[examples.held_out] = to_score(factor * held_out)
    return Model(
        settings=settings,
        threshold=threshold_score,
        outlook=outlook.model_copy(update={"threshold": threshold_score}),
        formula=formula.scaled(factor),
        neighbours=draft.neighbours,
        include_ids=[paper.id for paper in examples.includes],
        include_titles=[paper.title[:300] for paper in examples.includes],
        common_score=float(to_score(factor * common)),
        held_out=held_out_scores,
        weights=Postings.of_weights(examples.terms, draft.weights),
        table=examples.table,
        extras=draft.extras,
        eligibility=Postings.of_weights(examples.terms, draft.eligibility.weights) if draft.eligibility else None,
        chance_line=(intercept, slope / factor),
        expected_miss=round(1 - uncorrected.recall(threshold), 4),
        audit_rate=audit.rate(stream, threshold, settings.audit_share),
    )


def calibrated_formula(draft: Draft, calibration: Calibration) -> Formula:
    gain = calibration.gain(draft.separation, draft.include_levels)
    formula = draft.formula._replace(gain=gain, title_gain=calibration.title_gain)
    if (learnt := draft.eligibility) is None:
        return formula
    base, slope = calibration.ceiling(float(learnt.held_out.mean()), learnt.deviation, learnt.excludes)
    title_base, _ = calibration.ceiling(float(learnt.held_out_titles.mean()), learnt.deviation, learnt.excludes)
    return formula._replace(ceiling_base=base, ceiling_slope=slope, title_ceiling_base=title_base)


def _held_out_strengths(examples: Examples, draft: Draft, formula: Formula) -> Reals:
    eligibility = draft.eligibility.held_out if draft.eligibility else 0
    return formula.strength(draft.include_levels, eligibility, examples.rows.title_only[examples.held_out])


def _pool_strengths(examples: Examples, draft: Draft, formula: Formula) -> Reals:
    eligibility = draft.eligibility.pool if draft.eligibility else 0
    return formula.strength(draft.pool_levels, eligibility, examples.pool.batch.title_only)


def _outlook(curve: RecallCurve, threshold: float, includes: int, stream: Reals, target: float) -> Outlook:
    recall = round(curve.recall(threshold), 3)
    low, high = curve.interval(threshold, max(includes / 2, _FEWEST_LATER_INCLUDES))
    caveats = []
    if not includes:
        caveats.append(
            f"With only a title and criteria, recall cannot be told, and up to {1 - low:.0%} of the relevant papers "
            "may be missed: add known includes."
        )
    elif includes < ENOUGH_INCLUDES:
        caveats.append(
            f"Recall cannot be told from fewer than {ENOUGH_INCLUDES} includes. Up to {1 - low:.0%} of the relevant "
            "papers may be missed, and more if the review covers topics that its includes do not: add more."
        )
    elif recall < round(target, 3):
        caveats.append(
            f"Recall is likely to fall short: about {1 - recall:.0%} of the relevant papers may be missed, since some "
            "are no more like the includes than papers on other topics are. Keep searching by other means."
        )
    if len(stream) < ENOUGH_STREAM:
        caveats.append("Too few papers have arrived to tell the reading load.")
    return Outlook(
        recall=recall if includes >= ENOUGH_INCLUDES else None,
        recall_interval=(round(low, 3), round(high, 3)) if includes >= ENOUGH_INCLUDES else None,
        sent_per_thousand=round(1000 * float(np.mean(stream >= threshold)), 1)
        if len(stream) >= ENOUGH_STREAM
        else None,
        caveat=" ".join(caveats),
    )
