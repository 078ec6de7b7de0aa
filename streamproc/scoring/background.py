"""What papers in general look like: a sample of the stream, beside the stand-ins that ship with the product.

Stand-ins are made-up bags of words on many topics. They give sound Idf weights and negative examples while the
stream is empty, tiny, or all on one topic.
"""

import gzip
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.resources import files
from operator import attrgetter

import numpy as np
from scipy.sparse import csr_array

from streamproc.events.paper import Paper
from streamproc.scoring.batch import PaperBatch
from streamproc.scoring.kernels import Rows, Words
from streamproc.text.vectors import TextOptions, Vectors

STAND_INS = "stand_ins.tsv.gz"


@cache
def stand_ins() -> list[Paper]:
    lines = gzip.decompress(files(__package__).joinpath(STAND_INS).read_bytes()).decode().splitlines()
    return [Paper(id="stand-in", title=title, abstract=words) for title, words in (line.split("\t") for line in lines)]


class PoolTerms:
    """The terms of some vectors, numbered in order, and how many of the vectors use each."""

    def __init__(self, vectors: Vectors) -> None:
        self.terms, self.columns, self.uses = np.unique(vectors.terms, return_inverse=True, return_counts=True)

    def find(self, terms: Words) -> Rows:
        """Each term's number, or -1."""
        places = self.terms.searchsorted(terms)
        known = places < len(self.terms)
        known[known] = self.terms[places[known]] == terms[known]
        return np.where(known, places, -1)


class BackgroundPool:
    """The stream's sample and then the stand-ins, as read with one set of text options."""

    def __init__(self, sample: Sequence[Paper], options: TextOptions) -> None:
        self.batch = PaperBatch([*sample, *stand_ins()], options)
        self.sampled = len(sample)
        self._row_of = {paper.id: row for row, paper in enumerate(sample)}
        self.vocabulary = PoolTerms(self.batch.vectors)
        self._fields: dict[str, PoolTerms] = {}

    @cached_property
    def matrix(self) -> csr_array:
        bounds, _, weights = self.batch.vectors
        return csr_array((weights, self.vocabulary.columns.astype(np.int32), bounds.astype(np.int32)))

    def rows_of(self, papers: Sequence[Paper]) -> list[int]:
        """Where those of the papers are that the sample holds."""
        return [self._row_of[paper.id] for paper in papers if paper.id in self._row_of]

    def field_vocabulary(self, name: str) -> PoolTerms:
        if name not in self._fields:
            self._fields[name] = PoolTerms(self.batch.field(name))
        return self._fields[name]


class Background:
    """A sample of the stream, which may be empty. It is read once, when first needed, for all trainings."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        self.papers = papers
        self._pools: dict[TextOptions, BackgroundPool] = {}

    def pool(self, options: TextOptions) -> BackgroundPool:
        if options not in self._pools:
            sample = sorted((paper for paper in self.papers if paper.has_text), key=attrgetter("id"))
            self._pools[options] = BackgroundPool(sample, options)
        return self._pools[options]
