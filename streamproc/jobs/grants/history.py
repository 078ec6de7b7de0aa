"""What papers with known grants add to a grant's own record: who writes under it, and on what."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from streamproc.jobs.grants.catalogue import GRANTS_A_NAME, GRANTS_A_TERM, Catalogue, Described
from streamproc.learning.selection import strongest
from streamproc.learning.sparse import Floats, Matrix, scale_columns, unit_rows

_TERMS_A_CENTROID = 500


@dataclass(frozen=True, eq=False)
class GrantHistory:
    """One row for each grant."""

    text: Matrix
    """The centroid of its papers."""
    authors: Matrix
    """The share of each author's papers that it funded, less for a common surname."""
    counts: Floats
    latest: Floats
    """When its last paper came out; NaN if unknown."""
    overlap: Floats
    """The cosine between its own text and its papers'."""
    breadth: Floats
    """Ten times its mean cosine with all papers: a broadly worded grant is near to any."""

    @classmethod
    def build(cls, catalogue: Catalogue, papers: Described, links: Matrix) -> Self:
        """`links` marks each paper's grants."""
        funded = links.T.tocsr()
        text = strongest(unit_rows(funded @ papers.text), _TERMS_A_CENTROID)
        authors = scale_columns(funded @ papers.authors, catalogue.rarity / (1 + papers.authors.sum(axis=0)))
        latest = np.full(len(catalogue.grants), np.nan)
        np.fmax.at(latest, links.indices, np.repeat(papers.times, np.diff(links.indptr)))
        counts, overlap = funded.sum(axis=1), np.zeros(len(latest), np.float32)
        known = np.flatnonzero(counts)
        overlap[known] = (text[known] * catalogue.text[known]).sum(axis=1)
        breadth = 10 * (catalogue.text @ papers.text.sum(axis=0)) / max(len(papers.times), 1)
        return cls(text, authors, counts, latest, overlap, breadth)

    @cached_property
    def end(self) -> float:
        """When the last paper of all came out; NaN if unknown."""
        return float(np.fmax.reduce(self.latest))

    @cached_property
    def by_term(self) -> Matrix:
        return strongest(self.text.T, GRANTS_A_TERM)

    @cached_property
    def by_author(self) -> Matrix:
        return strongest(self.authors.T, GRANTS_A_NAME)
