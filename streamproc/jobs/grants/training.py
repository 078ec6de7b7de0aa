"""Learning to link, with settings and a threshold chosen by validation on the user's own papers."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from streamproc.errors import UserError
from streamproc.jobs.feedback import answers_of
from streamproc.jobs.grants.catalogue import Catalogue, Described
from streamproc.jobs.grants.confidence import UNCALIBRATED, Threshold, calibrate, threshold
from streamproc.jobs.grants.events import Grant, LinkDecision
from streamproc.jobs.grants.evidence import evidence, in_context, shortlist
from streamproc.jobs.grants.funding import GrantNumbers
from streamproc.jobs.grants.history import GrantHistory
from streamproc.jobs.grants.labels import FundedPaper, LinkedPaper, label
from streamproc.jobs.grants.model import GrantModel, TrainingSummary
from streamproc.jobs.grants.ranker import LinkRanker, RankerSettings, Shortlists, fit, loss
from streamproc.learning.sparse import Floats, Matrix, marks

PRECISION = 0.95
ORPHAN_SHARE = 0.2
"""The share of papers that are taken to belong to no imported grant, unless training has more such papers."""
NO_GRANTS = "there are no grants to link to: run `streamproc grants import FILE` first"
_SETTINGS = (
    RankerSettings(0, 5.0),
    RankerSettings(0, 50.0),
    RankerSettings(12, 5.0),
    RankerSettings(12, 16.0),
    RankerSettings(12, 50.0),
)
_PERIODS = 10
_FOLDS = 3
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

    settings, calibration, cut = _SETTINGS[0], UNCALIBRATED, Threshold(precision)
    if examples.right.any(axis=1).sum() >= _FEWEST_TO_VALIDATE:
        held_out = {settings: _held_out_scores(examples, settings, seed) for settings in _SETTINGS}
        settings = min(held_out, key=lambda settings: loss(held_out[settings], examples)[0])
        calibration = calibrate(held_out[settings], examples)
        cut = threshold(held_out[settings], examples, calibration, precision)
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

    The wrong grants on it are the hard negatives: the authors' other grants, and the nearest by topic. Each paper
    comes a second time as if its grants had not been imported, weighted to make up `ORPHAN_SHARE`.
    """
    count = len(labelled)
    chosen = np.sort(np.random.default_rng(seed).permutation(count)[:_MOST_EXAMPLES])
    linked = sum(bool(known.grants) for known in labelled)
    orphans = sum(known.is_orphan for known in labelled)
    orphan_weight = max(ORPHAN_SHARE / (1 - ORPHAN_SHARE) - orphans / linked, 0)
    parts = []
    for start, end in pairwise(np.unique(np.linspace(0, count, _PERIODS + 1).astype(int))):
        history = GrantHistory.build(catalogue, papers.rows(np.arange(start)), links[:start])
        rows = chosen[(start <= chosen) & (chosen < end)]
        period = papers.rows(rows)
        grants = shortlist(catalogue, history, period)
        right, wrong = np.zeros((2, *grants.shape), np.bool_)
        for at, known in enumerate(labelled[row] for row in rows):
            ids = [catalogue.grants[row].id for row in grants[at].tolist()]
            right[at] = [grant in known.grants for grant in ids]
            wrong[at] = ~right[at] if known.is_complete else [grant in known.rejected for grant in ids]
        found, folds = evidence(catalogue, history, period, grants), rows * _FOLDS // count
        every, others = np.ones(grants.shape, np.float32), (~right).astype(np.float32)
        weights = np.float32(orphan_weight) * np.array([bool(labelled[row].grants) for row in rows], np.float32)
        parts.append(Shortlists(in_context(catalogue, grants, found), right, wrong, every, every[:, 0], folds))
        parts.append(
            Shortlists(in_context(catalogue, grants, found, others), right & False, wrong, others, weights, folds)
        )
    return Shortlists._make(map(np.concatenate, zip(*parts, strict=True)))


def _held_out_scores(examples: Shortlists, settings: RankerSettings, seed: int) -> Floats:
    """Each stretch of time, scored by a ranker that was fitted on the others."""
    scores = np.empty(examples.right.shape, np.float32)
    for fold in range(_FOLDS):
        held_out = examples.folds == fold
        scores[held_out] = fit(examples.rows(~held_out), settings, seed).scores(examples.features[held_out])
    return scores


def _caveat(precision: float) -> str:
    return (
        f"Too few sure links to confirm a precision of {precision:.0%}, so only very sure links are made. "
        "Train on more papers with known grants, or have a person check each paper's best links."
    )
