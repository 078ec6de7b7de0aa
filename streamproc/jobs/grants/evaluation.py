"""Ways of linking compared on the latest papers, after training on the earliest."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from streamproc.errors import UserError
from streamproc.events.wire import Event
from streamproc.jobs.grants.breakdown import GRANT_AGE, break_down
from streamproc.jobs.grants.catalogue import Catalogue, Described
from streamproc.jobs.grants.encoders import TOKENS, Transformer
from streamproc.jobs.grants.events import Grant
from streamproc.jobs.grants.funding import GrantNumbers
from streamproc.jobs.grants.labels import FundedPaper, LinkedPaper, label
from streamproc.jobs.grants.model import GrantModel, TrainingSummary
from streamproc.jobs.grants.training import NO_GRANTS, ORPHAN_SHARE, train
from streamproc.learning.sparse import Floats, Indices

_TRAINING_SHARE = 0.7
_NEAREST = 10
_SCORES_AT_ONCE = 5_000_000

_Scorer = Callable[[Indices], Floats]
"""From rows of the test papers to their scores against every grant."""


class Figures(Event):
    """One method on one group of test papers. An AUC is null when there is no wrong grant to compare with."""

    method: str
    by: str
    """Empty for all papers."""
    group: str
    papers: int
    matching_at_1: float
    matching_at_3: float
    matching_at_5: float
    auc_nearest: float | None
    """True links against each paper's ten nearest wrong grants by Tf-Idf, pooled over papers."""
    auc_authors: float | None
    """True links against the other grants that the authors hold, over the papers that have such grants."""


class AboveThreshold(Event):
    """The links that would be made without a person's check."""

    orphan_share: float
    """The share of test papers that belong to no imported grant."""
    threshold: float
    links: int
    precision: float | None
    recall: float | None
    calibration_error: float
    """The mean gap between confidence and the share that is right, over each paper's best link, in ten bins."""


class Evaluation(Event):
    training: TrainingSummary
    figures: tuple[Figures, ...]
    above_threshold: tuple[AboveThreshold, ...]
    """As the data is; then, if it has fewer orphans, with grants withdrawn until a fifth of the papers have none."""


class _Outcome(NamedTuple):
    """One method on one paper: how many wrong grants came first, and the scores of three kinds of grant."""

    rank: int
    right: Floats
    nearest: Floats
    of_authors: Floats


def evaluate(
    grants: Sequence[Grant],
    papers: Sequence[FundedPaper],
    by: Sequence[str] = (GRANT_AGE,),
    encoder: str | None = None,
    tokens: int = TOKENS,
    seed: int = 0,
) -> Evaluation:
    """`by` names columns of the papers or of the grants. `encoder` adds embeddings, frozen and fine-tuned."""
    earlier, later = split(grants, papers)
    linked = [known for known in later if known.grants]
    by_id = {grant.id: grant for grant in grants}
    rows = {funded.paper.id: funded.columns for funded in papers}
    groups = {("", "all"): list(range(len(linked)))}
    for column in by:
        groups |= {(column, name): members for name, members in break_down(column, linked, rows, by_id).items()}
    transformer = Transformer(encoder, tokens) if encoder else None

    model = train(grants, earlier, seed=seed)
    test = _Test(model.catalogue, linked, model.catalogue.describe([known.paper for known in linked]))
    scorers = {"Tf-Idf": test.cosines, "Tf-Idf, holders first": test.holders_first, "supervised": test.scorer(model)}
    if transformer:
        scorers["frozen embeddings"] = test.embedded(transformer)
        named = model.catalogue.numbers.named_by
        transformer.fine_tune([(one.paper, by_id[id_]) for one in earlier for id_ in sorted(named(one.grants))], seed)
        scorers["fine-tuned transformer"] = test.embedded(transformer)
    figures = [
        _figures(method, column, group, [outcomes[member] for member in members])
        for method, outcomes in test.outcomes(scorers).items()
        for (column, group), members in groups.items()
    ]
    checks = [above_threshold(model, later)]
    remaining = withdraw_grants(grants, later, seed)
    kept = GrantNumbers(remaining)
    if len(remaining) < len(grants) and any(kept.named_by(funded.grants) for funded in earlier):
        checks.append(above_threshold(train(remaining, earlier, seed=seed), later))
    return Evaluation(training=model.summary, figures=tuple(figures), above_threshold=tuple(checks))


def split(grants: Sequence[Grant], papers: Sequence[FundedPaper]) -> tuple[list[FundedPaper], list[LinkedPaper]]:
    """The earliest 70% of the papers with known grants, and the rest. Equal dates go by id."""
    if not grants:
        raise UserError(NO_GRANTS)
    labelled = label(papers, {}, GrantNumbers(grants))
    cut = int(_TRAINING_SHARE * len(labelled))
    if not all(any(known.grants for known in part) for part in (labelled[:cut], labelled[cut:])):
        raise UserError(
            "both the earliest 70% of the papers and the rest need one with an imported grant: add more papers"
        )
    # An orphan keeps a label that names no grant, since a paper without labels is not trained on.
    return [FundedPaper(known.paper, tuple(sorted(known.grants)) or ("",)) for known in labelled[:cut]], labelled[cut:]


def withdraw_grants(grants: Sequence[Grant], papers: Sequence[LinkedPaper], seed: int) -> list[Grant]:
    """The grants, less a random few that leave `ORPHAN_SHARE` of the papers without any."""
    used = sorted({grant for known in papers for grant in known.grants})
    order = {used[at]: place for place, at in enumerate(np.random.default_rng(seed).permutation(len(used)))}
    orphaned_at = sorted(max((order[grant] for grant in known.grants), default=-1) for known in papers)
    last = orphaned_at[int(np.ceil(ORPHAN_SHARE * len(papers))) - 1]
    return [grant for grant in grants if order.get(grant.id, len(used)) > last]


def above_threshold(model: GrantModel, papers: Sequence[LinkedPaper]) -> AboveThreshold:
    catalogue = model.catalogue
    truth = [[catalogue.rows[grant] for grant in known.grants if grant in catalogue.rows] for known in papers]
    grants, confidence = model.rank(catalogue.describe([known.paper for known in papers]))
    right = np.array([np.isin(ranked, true) for ranked, true in zip(grants, truth, strict=True)])
    made, true_links = right[confidence >= model.summary.threshold], sum(map(len, truth))
    gaps = np.bincount((confidence[:, 0] * 10).astype(int), confidence[:, 0] - right[:, 0])
    return AboveThreshold(
        orphan_share=sum(not true for true in truth) / len(papers),
        threshold=model.summary.threshold,
        links=len(made),
        precision=made.mean() if len(made) else None,
        recall=made.sum() / true_links if true_links else None,
        calibration_error=np.abs(gaps).sum() / len(papers),
    )


@dataclass(frozen=True)
class _Test:
    """The test papers. No method sees their `grants` or their funding text."""

    catalogue: Catalogue
    labelled: list[LinkedPaper]
    papers: Described

    def cosines(self, rows: Indices) -> Floats:
        cosines: Floats = (self.catalogue.text @ self.papers.text[rows].T).T.toarray()
        return cosines

    def held_by_authors(self, rows: Indices) -> Floats:
        held: Floats = (self.papers.authors[rows] @ self.catalogue.holders.T).toarray()
        for at, grant in np.argwhere(held):
            held[at, grant] = bool(self.catalogue.holders_among(self.papers.people[rows[at]], grant))
        return held

    def holders_first(self, rows: Indices) -> Floats:
        return self.cosines(rows) + self.held_by_authors(rows)

    def scorer(self, model: GrantModel) -> _Scorer:
        def confidences(rows: Indices) -> Floats:
            scores = np.zeros((len(rows), len(self.catalogue.grants)))
            np.put_along_axis(scores, *model.rank(self.papers.rows(rows)), axis=1)
            return scores

        return confidences

    def embedded(self, encoder: Transformer) -> _Scorer:
        papers, grants = encoder.embed([known.paper for known in self.labelled]), encoder.embed(self.catalogue.grants)
        return lambda rows: papers[rows] @ grants.T

    def outcomes(self, scorers: Mapping[str, _Scorer]) -> dict[str, list[_Outcome]]:
        outcomes = defaultdict(list)
        count = len(self.labelled)
        for rows in np.array_split(
            np.arange(count), min(count, 1 + count * len(self.catalogue.grants) // _SCORES_AT_ONCE)
        ):
            rivals = list(self._rivals(rows))
            for method, scorer in scorers.items():
                for scores, (right, nearest, held) in zip(scorer(rows), rivals, strict=True):
                    # A tie counts against the method.
                    rank = np.sum(np.delete(scores, right) >= scores[right].max())
                    outcomes[method].append(_Outcome(int(rank), scores[right], scores[nearest], scores[held]))
        return outcomes

    def _rivals(self, rows: Indices) -> Iterator[tuple[Indices, Indices, Indices]]:
        """For each paper: its grants, the nearest wrong ones, and its authors' other grants."""
        for row, cosines, held in zip(rows, self.cosines(rows), self.held_by_authors(rows), strict=True):
            right = np.array([self.catalogue.rows[grant] for grant in sorted(self.labelled[row].grants)])
            nearest = np.argsort(-cosines, kind="stable")[: _NEAREST + len(right)]
            yield right, nearest[~np.isin(nearest, right)][:_NEAREST], np.setdiff1d(np.flatnonzero(held), right)


def _figures(method: str, by: str, group: str, outcomes: list[_Outcome]) -> Figures:
    ranks = np.array([outcome.rank for outcome in outcomes])
    return Figures(
        method=method,
        by=by,
        group=group,
        papers=len(outcomes),
        matching_at_1=np.mean(ranks < 1),
        matching_at_3=np.mean(ranks < 3),
        matching_at_5=np.mean(ranks < 5),
        auc_nearest=_auc([(outcome.right, outcome.nearest) for outcome in outcomes]),
        auc_authors=_auc([(outcome.right, outcome.of_authors) for outcome in outcomes]),
    )


def _auc(contests: list[tuple[Floats, Floats]]) -> float | None:
    """The chance that a right grant outscores a wrong one, with a tie counting half."""
    if not (contested := [(right, wrong) for right, wrong in contests if len(wrong)]):
        return None
    right, wrong = map(np.concatenate, zip(*contested, strict=True))
    return float(mannwhitneyu(right, wrong, method="asymptotic").statistic / (len(right) * len(wrong)))
