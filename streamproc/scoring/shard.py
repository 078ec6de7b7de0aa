"""The first stage of a few hundred reviews as one inverted index, and the second stage for the pairs that need it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import isnan
from typing import NamedTuple

import numpy as np

from streamproc.events.model import Neighbour, Reasons
from streamproc.scoring import audit, embeddings, fields
from streamproc.scoring.batch import PaperBatch
from streamproc.scoring.formula import Flags, Formula, Reals, to_chance, to_score, to_strength
from streamproc.scoring.kernels import Floats, Rows
from streamproc.scoring.model import Model
from streamproc.scoring.postings import Postings
from streamproc.scoring.stack import Stack

NEIGHBOURS_NAMED = 3
TERMS_NAMED = 5
_NO_WEIGHTS = Postings.of_weights(np.zeros(1, np.uint32), np.zeros(1))


class Match(NamedTuple):
    paper: int
    """The paper's row among those given."""
    review_id: str
    score: float
    reasons: Reasons | None
    chance: float | None
    """That the review would include the paper. A model stored in format 1 gives none."""
    drawn: bool
    """Whether it is below the threshold and was drawn for the audit sample."""


class Wanted(NamedTuple):
    """Which pairs to return, and with what. See `Index.match`."""

    min_score: float | None
    always: Sequence[tuple[int, str]]
    reasons: bool
    below: bool


class Shard:
    """Immutable. All its models read text in the same way. A pair is a row of the batch and a review's column."""

    def __init__(self, models: Mapping[str, Model]) -> None:
        self._review_ids, self._models = list(models), list(models.values())
        self._columns = {review_id: column for column, review_id in enumerate(models)}
        self._thresholds = np.array([model.threshold for model in self._models])
        self._constants = np.array([model.formula for model in self._models]).T
        self._neighbours = np.array([model.neighbours for model in self._models])
        self._chance_lines = np.array([model.chance_line or (np.nan, np.nan) for model in self._models]).T
        self._audit_rates = np.array([model.audit_rate for model in self._models])
        self._lots = audit.lots(models)
        includes = [pair for m in self._models for pair in zip(m.include_ids, m.include_titles, strict=True)]
        self._includes = np.array(includes, object).reshape(-1, 2)
        self._include_bounds = np.cumsum([0, *(len(model.include_ids) for model in self._models)])
        self._tables = Stack([model.table for model in self._models])
        weights = [model.weights for model in self._models]
        self._weights = Stack(weights)
        terms, values = np.concatenate([w.terms for w in weights]), np.concatenate([w.values for w in weights])
        columns = np.repeat(np.arange(len(weights)), [len(w.terms) for w in weights])
        self._first_stage = Stack([Postings.build(len(weights), terms, columns, values, fill=True)])
        self._eligibility = Stack([model.eligibility or _NO_WEIGHTS for model in self._models])
        self._apart = [c for c, m in enumerate(self._models) if m.settings.model in ("multi-feature", "embeddings")]

    def match(self, batch: PaperBatch, start: int, wanted: Wanted) -> Iterator[Match]:
        """The matches number the batch's papers from `start`."""
        products = self._first_stage.multiply(batch.vectors)
        if wanted.min_score is not None:
            least = np.full(len(self._models), wanted.min_score)
        else:
            least = self._part_of_thresholds(audit.NEAR) if wanted.below else self._thresholds
        hopeful, forced = self._may_reach(least, batch, products), np.zeros(products.shape, np.bool_)
        for row, review_id in wanted.always:
            if review_id in self._columns:
                forced[row, self._columns[review_id]] = True
        if wanted.below:
            hopeful |= self._may_be_drawn(batch, products)

        rows, columns = np.divmod(np.flatnonzero(hopeful | forced), len(self._models))
        by_review = np.argsort(columns, kind="stable")  # a table is then fetched into the cache once
        rows, columns = rows[by_review], columns[by_review]
        k = max(NEIGHBOURS_NAMED, self._neighbours.max())
        similarities, includes = self._tables.nearest(batch.vectors, rows, k, columns)
        strengths = self._second_stage(batch, rows, columns, products[rows, columns], similarities)
        scores, drawn = to_score(strengths), np.zeros(len(rows), np.bool_)
        if wanted.below:
            weights = audit.weights(strengths, to_strength(self._thresholds)[columns])
            drawn = self._draws(batch, rows, columns) < self._audit_rates[columns] * weights

        kept = np.flatnonzero((scores >= least[columns]) | forced[rows, columns] | drawn)
        rows, columns = rows[kept], columns[kept]
        why: Sequence[Reasons | None] = [None] * len(kept)
        if wanted.reasons:
            why = self._reasons(batch, rows, columns, similarities[kept], includes[kept])
        review_ids = map(self._review_ids.__getitem__, columns.tolist())
        chances = self._chances(columns, strengths[kept])
        papers = (start + rows).tolist()
        return map(Match, papers, review_ids, scores[kept].tolist(), why, chances, drawn[kept].tolist(), strict=True)

    def _part_of_thresholds(self, part: float) -> Reals:
        return to_score(part * to_strength(self._thresholds))

    def _may_reach(self, scores: Reals, batch: PaperBatch, products: Floats) -> Flags:
        formula = Formula(*self._constants)
        least = np.array([formula.least_product(scores, title_only) for title_only in (False, True)], np.float32)
        return products >= least[batch.title_only.astype(np.intp)]

    def _may_be_drawn(self, batch: PaperBatch, products: Floats) -> Flags:
        """The draw is cheaper than the second stage, and rules out nearly every pair."""
        possible = self._may_reach(self._part_of_thresholds(audit.LOWEST_DRAWN), batch, products)
        rows, columns = np.divmod(np.flatnonzero(possible), len(self._models))
        possible[rows, columns] = self._draws(batch, rows, columns) < self._audit_rates[columns]
        return possible

    def _draws(self, batch: PaperBatch, rows: Rows, columns: Rows) -> Reals:
        return audit.draws(self._lots[columns], batch.lots[rows])

    def _second_stage(
        self, batch: PaperBatch, rows: Rows, columns: Rows, products: Floats, similarities: Floats
    ) -> Reals:
        """The strength of each pair, given its product with the topic weights and its nearest includes."""
        k = self._neighbours[columns]
        nearest = similarities.cumsum(axis=1)[np.arange(len(k)), k - 1] / k
        formula, eligibility = Formula(*self._constants[:, columns]), np.zeros(len(rows))
        judged = np.flatnonzero(formula.ceiling_slope)
        eligibility[judged] = self._eligibility.dot(batch.vectors, rows[judged], columns[judged])
        for column in self._apart:
            model, part = self._models[column], slice(*columns.searchsorted([column, column + 1]))
            if model.settings.model == "embeddings":
                papers = [batch.papers[row] for row in rows[part].tolist()]
                closeness, more = embeddings.second_stage(model, papers, products[part])
                nearest[part] = np.where(nearest[part] > 0, closeness, 0)  # still 0 if no include shares a word
                eligibility[part] += more
            else:
                nearest[part] = fields.similarity(model.extras, batch, rows[part], model.neighbours)
        return formula.strength(formula.topic_level(products, nearest), eligibility, batch.title_only[rows])

    def _chances(self, columns: Rows, strengths: Reals) -> list[float | None]:
        intercepts, slopes = self._chance_lines[:, columns]
        chances = to_chance(intercepts + slopes * strengths)
        return [None if isnan(chance) else chance for chance in chances.tolist()]

    def _reasons(
        self, batch: PaperBatch, rows: Rows, columns: Rows, similarities: Floats, includes: Rows
    ) -> list[Reasons]:
        """Each kind of part is made for all pairs in one list, which is several times as quick as pair by pair."""
        entries = self._weights.heaviest(batch.vectors, rows, TERMS_NAMED, columns)
        terms = _by_row(batch.reading.words(entries[entries >= 0]), entries >= 0)

        includes, similarities = includes[:, :NEIGHBOURS_NAMED], similarities[:, :NEIGHBOURS_NAMED]
        places = self._include_bounds[columns, None] + includes
        named = (includes >= 0) & (places < self._include_bounds[columns + 1, None])
        ids, titles = self._includes[places[named]].T.tolist()
        closeness = np.minimum(similarities[named], 1, dtype=np.float64).round(3).tolist()
        neighbours: list[Neighbour] = [
            {"id": name, "title": title, "similarity": similarity}
            for name, title, similarity in zip(ids, titles, closeness, strict=True)
        ]
        return [
            {"nearest": nearest, "terms": words}
            for nearest, words in zip(_by_row(neighbours, named), terms, strict=True)
        ]


def _by_row[T](values: list[T], present: Flags) -> list[list[T]]:
    """`values` has one element for each True in `present`."""
    return [values[start:end] for start, end in pairwise([0, *present.sum(axis=1).cumsum().tolist()])]
