"""Each kind of model, from examples to a draft: all of a model that needs no calibration."""

from dataclasses import dataclass, field, replace

import numpy as np

from streamproc.events.model import ModelSettings
from streamproc.learning.encoders import Encoder, load_encoder
from streamproc.scoring import embeddings, fields
from streamproc.scoring.eligibility import Eligibility, learn_eligibility
from streamproc.scoring.examples import Examples, spread_out
from streamproc.scoring.formula import UNBOUNDED, Formula, Reals
from streamproc.scoring.postings import Arrays
from streamproc.scoring.scale import Scale, Signal
from streamproc.scoring.stack import Stack
from streamproc.scoring.svm import learn_weights

PUBLISHED_NEIGHBOURS, BLEND_NEIGHBOURS = 5, 2
BLEND_SHARE, EMBEDDINGS_SHARE, SLACK = 0.2, 0.3, 0.4


@dataclass(frozen=True)
class Draft:
    weights: Reals
    """For each of the examples' terms."""
    formula: Formula
    neighbours: int
    separation: float
    include_levels: Reals
    """For the held-out includes."""
    pool_levels: Reals
    extras: Arrays = field(default_factory=dict)
    eligibility: Eligibility | None = None


def draft(examples: Examples, settings: ModelSettings) -> Draft:
    match settings.model:
        case "blend":
            return _blend(examples, Stack([examples.table]))
        case "neighbours":
            return _neighbours(examples, Stack([examples.table]))
        case "centroid":
            return _alone(examples, *examples.centroid(), k=1, slack=0)
        case "multi-feature":
            return _multi_feature(examples)
        case "embeddings":
            return _embeddings(examples, load_encoder(settings.encoder))


def _blend(examples: Examples, table: Stack) -> Draft:
    k, held_out = _at_most(BLEND_NEIGHBOURS, examples), examples.held_out
    own = table.nearest_mean(examples.rows.vectors, held_out, k, held_out)
    broad = np.flatnonzero(examples.ordinary)
    stream = table.nearest_mean(examples.pool.batch.vectors, broad[spread_out(len(broad), 200)], k)
    return _after_svm(examples, Signal(own, stream, 1), k, BLEND_SHARE)


def _embeddings(examples: Examples, encoder: Encoder) -> Draft:
    k, held_out = _at_most(PUBLISHED_NEIGHBOURS, examples), examples.held_out
    includes = embeddings.embed(encoder, [examples.rows.papers[row] for row in (held_out if len(held_out) else [0])])
    own = embeddings.similarity(includes, includes, k, np.arange(len(includes)))[: len(held_out)]
    # The first rows are the stream's own papers, if it has any, and mostly the same for every review.
    ordinary = [examples.pool.batch.papers[row] for row in np.flatnonzero(examples.ordinary)[:64]]
    stream = embeddings.similarity(includes, embeddings.embed(encoder, ordinary), k)
    draft = _after_svm(examples, Signal(own, stream, 1), k, EMBEDDINGS_SHARE, encoder)
    extras: Arrays = {embeddings.INCLUDES: includes.astype(np.float16)}
    if draft.eligibility and draft.eligibility.embedding_weights is not None:
        extras[embeddings.ELIGIBILITY] = draft.eligibility.embedding_weights
    return replace(draft, extras=extras)


def _neighbours(examples: Examples, table: Stack) -> Draft:
    k, held_out = _at_most(PUBLISHED_NEIGHBOURS, examples), examples.held_out
    own = table.nearest_mean(examples.rows.vectors, held_out, k, held_out)
    pool = table.nearest_mean(examples.pool.batch.vectors, np.arange(len(examples.counts)), k)
    # No k includes can give a term more than its k largest values: so this first stage is never below the second.
    order = np.lexsort((-examples.values, examples.matrix.indices))
    columns, values = examples.matrix.indices[order], examples.values[order]
    among_largest = np.arange(len(columns)) - columns.searchsorted(columns) < k
    bound = np.bincount(columns, values * among_largest, len(examples.terms)) / k
    return _alone(examples, bound, Signal(own, pool, 1 / k), k, slack=0)


def _multi_feature(examples: Examples) -> Draft:
    k, held_out = _at_most(PUBLISHED_NEIGHBOURS, examples), examples.held_out
    arrays = fields.learn(examples, k)
    own = fields.similarity(arrays, examples.rows, held_out, k, held_out)
    pool = fields.similarity(arrays, examples.pool.batch, np.arange(len(examples.counts)), k)
    # Shared authors or references count even without a shared word, so the first stage only supplies reasons.
    return _alone(examples, examples.centroid()[0], Signal(own, pool, 1), k, UNBOUNDED, arrays)


def _alone(
    examples: Examples, weights: Reals, signal: Signal, k: int, slack: float, extras: Arrays | None = None
) -> Draft:
    """A model whose topic level is that of `signal`. Its `weights` only rule out pairs and supply reasons."""
    scale = examples.scale(signal)
    formula = _formula(scale, scale, 1, slack)
    levels = scale.level(signal.includes), scale.level(signal.pool)
    return Draft(weights, formula, k, scale.separation, *levels, extras or {})


def _after_svm(examples: Examples, nearest: Signal, k: int, share: float, encoder: Encoder | None = None) -> Draft:
    """`nearest` needs only a sample of the stream, since the first level stands for the topic level on the pool."""
    weights, first = learn_weights(examples)
    scale = examples.scale(first)
    formula = _formula(scale, Scale.fit(*nearest), share, SLACK)
    levels = formula.topic_level(first.includes, nearest.includes), scale.level(first.pool)
    eligibility = learn_eligibility(examples, weights, levels[1], encoder)
    return Draft(weights, formula, k, scale.separation, *levels, {}, eligibility)


def _formula(first: Scale, nearest: Scale, share: float, slack: float) -> Formula:
    return Formula(first.centre, first.unit, nearest.centre, nearest.unit, share, slack)


def _at_most(neighbours: int, examples: Examples) -> int:
    """A held-out include has only the other includes to be near to, so a small review averages fewer."""
    return max(1, min(neighbours, examples.width - 1))
