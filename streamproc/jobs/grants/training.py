"""Learning to link, with a threshold chosen by validation on the user's own papers."""

from collections.abc import Iterable, Sequence

import numpy as np

from streamproc.errors import UserError
from streamproc.jobs.feedback import answers_of
from streamproc.jobs.grants.catalogue import Catalogue, Described
from streamproc.jobs.grants.confidence import UNCALIBRATED, Threshold, calibrate, confidences, threshold
from streamproc.jobs.grants.events import Grant, LinkDecision
from streamproc.jobs.grants.evidence import evidence, in_context, may_have_moved, shortlist
from streamproc.jobs.grants.funding import GrantNumbers
from streamproc.jobs.grants.history import GrantHistory
from streamproc.jobs.grants.labels import FundedPaper, LinkedPaper, label
from streamproc.jobs.grants.model import GrantModel, TrainingSummary
from streamproc.jobs.grants.ranker import LinkRanker, RankerSettings, Shortlists, fit
from streamproc.learning.sparse import Floats, Matrix, marks

PRECISION = 0.95
ORPHAN_SHARE = 0.2
"""The share of papers that are taken to belong to no imported grant, unless training has more such papers."""
NO_GRANTS = "there are no grants to link to: run `streamproc grants import FILE` first"
_WITH_FEW_PAPERS = RankerSettings(hidden_units=0, penalty=5.0)
_WITH_ENOUGH_PAPERS = RankerSettings(hidden_units=12, penalty=32.0)
"""Choosing these on each user's papers did worse on later papers: it favours a closer fit to the past."""
_PERIODS = 10
_FOLDS = 3
_WITHDRAWN = -50
"""The score of a grant that is taken as not imported, which leaves it no share of the probability."""
_NETWORKS = 5
_FEWEST_TO_VALIDATE = 30
_MOST_EXAMPLES = 2_000
"""A few hundred weights need no more. Every paper still adds to its grants' history."""


def train(
    grants: Sequence[Grant],
    papers: Iterable[FundedPaper],
    decisions: Sequence[LinkDecision] = (),
    precision: float = PRECISION,
    seed: int = 0,
) -> GrantModel:
    """A decision that gives only a paper's id trains if that paper is among `papers`, with or without grants."""
    if not grants:
        raise UserError(NO_GRANTS)
    if not 0.5 <= precision < 1:
        raise UserError(f"a precision of {precision} cannot be aimed at: give one from 0.5 to below 1, such as 0.95")
    answers, numbers = answers_of(decisions), GrantNumbers(grants)
    labelled = label([*papers, *(FundedPaper(decision.paper) for decision in decisions)], answers, numbers)
    catalogue = Catalogue.build(grants, [known.paper for known in labelled])
    described = catalogue.describe([known.paper for known in labelled])
    links = marks(([catalogue.rows[grant] for grant in known.grants] for known in labelled), len(catalogue.grants))
    examples = _examples(catalogue, described, links, labelled, seed)

    settings, calibration, cut = _WITH_FEW_PAPERS, UNCALIBRATED, Threshold(precision)
    if examples.right.any(axis=1).sum() >= _FEWEST_TO_VALIDATE:
        settings = _WITH_ENOUGH_PAPERS
        held_out = _held_out_scores(examples, settings, seed)
        calibration = calibrate(held_out, examples)
        cut = threshold(confidences(held_out, calibration, may_have_moved(examples.features)), examples, precision)
    starts = range(seed, seed + (_NETWORKS if settings.hidden_units else 1))
    ranker = LinkRanker.average([fit(examples, settings, start) for start in starts])

    summary = TrainingSummary(
        grants=len(catalogue.grants),
        papers=len(labelled),
        papers_without_imported_grant=sum(known.is_orphan for known in labelled),
        hidden_units=settings.hidden_units,
        penalty=settings.penalty,
        threshold=cut.confidence,
        precision=cut.precision,
        recall=cut.recall,
        caveat="" if cut.precision else _caveat(precision),
    )
    return GrantModel(catalogue, GrantHistory.build(catalogue, described, links), ranker, calibration, answers, summary)


def _examples(
    catalogue: Catalogue, papers: Described, links: Matrix, labelled: list[LinkedPaper], seed: int
) -> Shortlists:
    """Each paper's shortlist as it would have looked when new, with history from earlier periods only.

    A model stays in use for years, while teams win new grants. So each paper also comes with the history as it was at
    the start of a random earlier period, and the two share its weight.

    The wrong grants on it are the hard negatives: the authors' other grants, and the nearest by topic. Each paper
    comes once more as if its grants had not been imported, weighted to make up `ORPHAN_SHARE`.
    """
    count = len(labelled)
    random = np.random.default_rng(seed)
    chosen = np.sort(random.permutation(count)[:_MOST_EXAMPLES])
    linked = sum(bool(known.grants) for known in labelled)
    orphans = sum(known.is_orphan for known in labelled)
    orphan_weight = max(ORPHAN_SHARE / (1 - ORPHAN_SHARE) - orphans / linked, 0)
    parts = []
    starts = np.unique(np.linspace(0, count, _PERIODS, endpoint=False).astype(int))
    own_period = np.searchsorted(starts, chosen, side="right") - 1
    periods = np.concatenate([own_period, random.integers(own_period + 1)])
    for number, start in enumerate(starts):
        history = GrantHistory.build(catalogue, papers.rows(np.arange(start)), links[:start])
        rows = np.tile(chosen, 2)[periods == number]
        period = papers.rows(rows)
        grants = shortlist(catalogue, history, period)
        right, wrong = np.zeros((2, *grants.shape), np.bool_)
        for at, known in enumerate(labelled[row] for row in rows):
            ids = [catalogue.grants[row].id for row in grants[at].tolist()]
            right[at] = [grant in known.grants for grant in ids]
            wrong[at] = ~right[at] if known.is_complete else [grant in known.rejected for grant in ids]
        found, folds = evidence(catalogue, history, period, grants), rows * _FOLDS // count
        every, others = np.ones(grants.shape, np.float32), (~right).astype(np.float32)
        weights = np.float32(orphan_weight / 2) * np.array([bool(labelled[row].grants) for row in rows], np.float32)
        as_is, withdrawn = (in_context(catalogue, period, grants, found, present) for present in (every, others))
        parts.append(Shortlists(as_is, right, wrong, every, every[:, 0] / 2, folds))
        parts.append(Shortlists(withdrawn, right & False, wrong, others, weights, folds))
    return Shortlists._make(map(np.concatenate, zip(*parts, strict=True)))


def _held_out_scores(examples: Shortlists, settings: RankerSettings, seed: int) -> Floats:
    """Each stretch of time, scored by a ranker that was fitted on the others."""
    scores = np.empty(examples.right.shape, np.float32)
    for fold in range(_FOLDS):
        held_out = examples.folds == fold
        scores[held_out] = fit(examples.rows(~held_out), settings, seed).scores(examples.features[held_out])
    return np.where(examples.stands_for, scores, _WITHDRAWN)


def _caveat(precision: float) -> str:
    return (
        f"Too few sure links to confirm a precision of {precision:.0%}, so only very sure links are made. "
        "Train on more papers with known grants, or check the best links with --top."
    )
