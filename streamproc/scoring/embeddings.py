"""What the `embeddings` model makes of a paper's vector from an encoder."""

from collections.abc import Sequence

import numpy as np

from streamproc.events.paper import Paper
from streamproc.learning.encoders import Encoder, load_encoder
from streamproc.scoring.formula import UNBOUNDED, Reals
from streamproc.scoring.kernels import Floats, Rows
from streamproc.scoring.model import Model

INCLUDES, ELIGIBILITY = "embeddings", "embedding_weights"
"""The names of the model's arrays."""
LOWEST_LEVEL = 0.15
"""A paper whose first level is below this is not worth encoding, and is scored by that level alone."""


def embed(encoder: Encoder, papers: Sequence[Paper], *, abstracts: bool = True) -> Floats:
    return encoder.embed([f"{paper.title}. {paper.abstract if abstracts else ''}" for paper in papers])


def similarity(includes: Reals, papers: Floats, k: int, own: Rows | None = None) -> Reals:
    """Each paper's mean cosine to its k nearest includes, leaving out include `own[i]` for paper i."""
    cosines = papers @ includes.astype(np.float32).T
    if own is not None:
        cosines[np.arange(len(own)), own] = -1
    mean: Reals = np.sort(cosines, axis=1)[:, -k:].mean(axis=1)
    return mean


def second_stage(model: Model, papers: Sequence[Paper], products: Reals) -> tuple[Reals, Reals]:
    """Each paper's similarity to the nearest includes, and what its embedding adds to its eligibility product."""
    level = model.formula.first_level(products)
    nearest = model.formula.nearest_centre + model.formula.nearest_unit * level
    eligibility = np.full(len(papers), UNBOUNDED)
    if len(worthy := np.flatnonzero(level >= LOWEST_LEVEL)):
        embedded = embed(load_encoder(model.settings.encoder), [papers[row] for row in worthy.tolist()])
        nearest[worthy] = similarity(model.extras[INCLUDES], embedded, model.neighbours)
        if ELIGIBILITY in model.extras:
            eligibility[worthy] = embedded @ model.extras[ELIGIBILITY]
    return nearest, eligibility
