"""A pool of papers as Tf-Idf vectors, and the features that the ranker learns from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from streamproc.learning.tfidf import find, idf
from streamproc.screening.terms import HASH_BITS, Field, hashes

SHARES = {
    Field.WORDS: 0.42,
    Field.PAIRS: 0.5,
    Field.TITLE: 0.04,
    Field.SUBJECTS: 0.045,
    Field.REFERENCES: 1.2,
    Field.AUTHORS: 0.05,
    Field.JOURNAL: 0.025,
    Field.YEAR: 0.04,
}
"""What a perfect match in each field adds to the similarity of two papers."""

_GRAM = 4
_LONGEST_WORD = 30
_USUAL_WORDS = 130


class Vocabulary:
    """A pool's terms, as columns in the order of their numbers, which no order of papers can change."""

    def __init__(self, counts: Sequence[sparse.csr_array]) -> None:
        terms, uses = np.unique(np.concatenate([part.indices for part in counts]), return_counts=True)
        kept = (uses > 1) | (terms >> HASH_BITS != Field.PAIRS)  # most pairs occur once, and link nothing
        self.terms, self.uses = terms[kept], uses[kept]
        self.fields = self.terms >> HASH_BITS
        self.word_count = int(np.count_nonzero(self.fields == Field.WORDS))
        self.papers = sum(part.shape[0] for part in counts)
        self.idf = idf(self.uses, self.papers)

    def vectors(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Tf-Idf of the known terms, at unit length in each field; then a column a field, 1 if the paper has it."""
        papers = counts.shape[0]
        columns, known = find(self.terms, counts.indices)
        rows = np.repeat(np.arange(papers, dtype=np.int32), np.diff(counts.indptr))[known]
        weights = (1 + np.log(counts.data[known], dtype=np.float32)) * self.idf[columns]
        parts = rows * len(Field) + self.fields[columns]
        lengths = np.sqrt(np.bincount(parts, weights**2, papers * len(Field))).astype(np.float32)
        bounds = np.searchsorted(rows, np.arange(papers + 1, dtype=np.int32)).astype(np.int32)
        terms = sparse.csr_array((weights / lengths[parts], columns, bounds), (papers, len(self.terms)))
        has_field = sparse.csr_array(lengths.reshape(papers, len(Field)) > 0, dtype=np.float32)
        return sparse.hstack([terms, has_field], "csr")


@dataclass(frozen=True)
class Pool:
    """Papers whose features are `heft[:, None] * vectors @ feature_map`, a product too large to be worth forming."""

    vocabulary: Vocabulary
    vectors: sparse.csr_array
    heft: NDArray[np.float32]
    """About 1 for a paper with an abstract. A title alone says less, so it moves less far from the average."""
    feature_map: sparse.csr_array

    @classmethod
    def of(cls, counts: Sequence[sparse.csr_array], words: Iterable[str]) -> Self:
        vocabulary = Vocabulary(counts)
        vectors = [vocabulary.vectors(part) for part in counts]
        heft = np.concatenate([heft_of(part) for part in counts])
        feature_map = _feature_map(vocabulary, vectors, words)
        return cls(vocabulary, sparse.vstack(vectors, "csr"), heft, feature_map)

    def __len__(self) -> int:
        return len(self.heft)

    def extended(self, counts: sparse.csr_array) -> Self:
        """The pool with more papers, weighed by the vocabulary that it already has."""
        vectors = sparse.vstack([self.vectors, self.vocabulary.vectors(counts)], "csr")
        return replace(self, vectors=vectors, heft=np.append(self.heft, heft_of(counts)))


def heft_of(counts: sparse.csr_array) -> NDArray[np.float32]:
    words = 5 + np.diff(np.flatnonzero(counts.indices >> HASH_BITS == Field.WORDS).searchsorted(counts.indptr))
    return np.asarray(np.sqrt(2 * words / (words + _USUAL_WORDS)), np.float32)


def _feature_map(vocabulary: Vocabulary, vectors: Sequence[sparse.csr_array], words: Iterable[str]) -> sparse.csr_array:
    """The matrix that turns vectors into features.

    Words become their runs of four characters, which link "sumatriptan" with "rizatriptan". Each field is scaled to
    its share, and measured from its mean over the papers that have it: so to have a field is no evidence.
    """
    columns, word_count, fields = len(vocabulary.terms), vocabulary.word_count, vocabulary.fields
    sums, squares = np.zeros((2, columns + len(Field)))
    for part in vectors:
        weights = part.data.astype(np.float64)
        np.add.at(sums, part.indices, weights)
        np.add.at(squares, part.indices, weights**2)
    having = np.maximum(sums[columns:], 1)
    spellings = _spellings(vocabulary, words)
    scale = np.sqrt([SHARES[field] for field in Field])
    scale[Field.WORDS] /= np.sqrt((squares[:word_count] @ spellings.power(2)).sum() / having[Field.WORDS]) or 1
    # Any other term of one paper alone links it to nothing, and needs no feature.
    shared = word_count + np.flatnonzero(vocabulary.uses[word_count:] > 1)
    others = sparse.eye_array(columns, format="csc")[:, shared][word_count:]
    features = sparse.diags_array(scale[fields]) @ sparse.block_diag([spellings, others], "csr")
    means = sparse.csr_array((sums[:columns] / having[fields], (fields, np.arange(columns))), (len(Field), columns))
    features = sparse.vstack([features, -means @ features], "csr", np.float32)
    features.indices, features.indptr = features.indices.astype(np.int32), features.indptr.astype(np.int32)  # faster
    return features


def _spellings(vocabulary: Vocabulary, words: Iterable[str]) -> sparse.csr_array:
    """A row for each word of the vocabulary, which trades its Idf for that of its runs of characters."""
    words = sorted(words)
    _, firsts = np.unique(hashes(words), return_index=True)
    padded = [f" {words[first][:_LONGEST_WORD]} " for first in firsts.tolist()]
    lengths = [max(1, len(word) - _GRAM + 1) for word in padded]
    places: dict[str, int] = {}
    grams = np.array(
        [
            places.setdefault(word[at : at + _GRAM], len(places))
            for word, length in zip(padded, lengths, strict=True)
            for at in range(length)
        ],
        np.int32,
    )
    rows = np.repeat(np.arange(len(padded), dtype=np.int32), lengths)
    uses = np.minimum(np.bincount(grams, vocabulary.uses[rows]), vocabulary.papers)
    weights = idf(uses, vocabulary.papers)[grams] / vocabulary.idf[rows]
    return sparse.csr_array((weights, (rows, grams)), (len(padded), len(places)))
