"""A paper's vector: 1 + log of each term's count, at unit length.

It holds no Idf, so one vector serves every model. A term is the 32-bit hash of a word, or of a few neighbouring
characters in a script without spaces.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from streamproc.extras import needs_extra
from streamproc.text.characters import code_points, normalise
from streamproc.text.stop_words import STOP_WORDS
from streamproc.text.tokeniser import STOP_SLOTS, count_terms

_CHUNK = 128  # texts at a time: the working arrays then stay in the processor's cache
_LETTERS = re.compile(r"[^\W\d_]+")


class TextOptions(NamedTuple):
    keep_stop_words: bool = False
    keep_numbers: bool = False
    word_forms: str = "stems"


class Vectors(NamedTuple):
    """Sparse rows. Row i is `bounds[i]:bounds[i + 1]` of the other arrays, its terms in order of first use."""

    bounds: NDArray[np.int64]
    terms: NDArray[np.uint32]
    weights: NDArray[np.float32]

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.bounds)

    @property
    def rows(self) -> NDArray[np.int64]:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.bounds) - 1), self.sizes)


class ReadTexts(NamedTuple):
    """Texts as vectors, with the way back from an entry to its word."""

    vectors: Vectors
    texts: list[str]
    spans: NDArray[np.uint32]

    def words(self, entries: NDArray[np.int64]) -> list[str]:
        """The word of each entry, as its text first spells it."""
        rows = self.vectors.bounds.searchsorted(entries, side="right") - 1
        texts, (starts, ends) = self.texts, self.spans[entries].T.tolist()
        return [texts[row][start:end].lower() for row, start, end in zip(rows.tolist(), starts, ends, strict=True)]


def read(documents: Sequence[tuple[str, str]], options: TextOptions) -> ReadTexts:
    """One row for each (title, abstract)."""
    prepare = _lemmatise if options.word_forms == "lemmas" else normalise
    titles = [prepare(title) for title, _ in documents]
    texts = [f"{title} {prepare(abstract)} " for title, (_, abstract) in zip(titles, documents, strict=True)]
    chunks = [_count(titles[i : i + _CHUNK], texts[i : i + _CHUNK], options) for i in range(0, len(texts) or 1, _CHUNK)]
    sizes, terms, weights, spans = map(np.concatenate, zip(*chunks, strict=True))
    return ReadTexts(Vectors(_bounds(sizes), terms, weights), texts, spans)


def vectorise(documents: Sequence[tuple[str, str]], options: TextOptions) -> Vectors:
    return read(documents, options).vectors


def vectorise_labels(label_sets: Iterable[Iterable[str]]) -> Vectors:
    """One row for each set of whole labels, such as authors or references. Case does not count."""
    rows = [
        sorted({crc32(label.strip().casefold().encode(errors="replace")) for label in labels if label.strip()})
        for labels in label_sets
    ]
    sizes = np.array([len(row) for row in rows], np.int64)
    terms = np.array([term for row in rows for term in row], np.uint32)
    return Vectors(_bounds(sizes), terms, (np.repeat(sizes, sizes) ** -0.5).astype(np.float32))


def _bounds(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.concatenate(([0], sizes.cumsum()))


def _count(
    titles: list[str], texts: list[str], options: TextOptions
) -> tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.float32], NDArray[np.uint32]]:
    points, folded = code_points(texts)
    lengths = np.array([len(text) for text in texts], np.uint64)
    longest = int(lengths.max(initial=0))
    sizes, terms = np.empty(len(texts), np.int64), np.empty(len(points), np.uint32)
    weights, spans = np.empty(len(points), np.float32), np.empty((len(points), 2), np.uint32)
    used = count_terms(
        (points, folded, lengths, np.array([len(title) for title in titles], np.uint64)),
        (_stop_table(options.keep_stop_words), options.keep_numbers, options.word_forms == "stems"),
        (np.zeros(2 << longest.bit_length(), np.uint32), np.empty(longest, np.uint32), np.empty(longest, np.uint64)),
        (sizes, terms, weights, spans),
    )
    return sizes, terms[:used].copy(), weights[:used].copy(), spans[:used].copy()


@cache
def _stop_table(keep_stop_words: bool) -> NDArray[np.uint32]:
    table = np.zeros(STOP_SLOTS, np.uint32)
    if not keep_stop_words:
        terms = vectorise([(" ".join(STOP_WORDS), "")], TextOptions(keep_stop_words=True, word_forms="words")).terms
        table[terms % STOP_SLOTS] = terms
    return table


def _lemmatise(text: str) -> str:
    with needs_extra("lemmas", "Reading words as lemmas"):
        from simplemma import lemmatize

    return _LETTERS.sub(lambda word: lemmatize(word[0].lower(), "en"), normalise(text))
