"""Papers as Tf-Idf vectors of words, pairs of words, runs of five letters and the journal.

Runs of letters let a rare word, such as "cholangiopathy", borrow what was learnt from its relatives.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Self
from zlib import crc32

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import vstack

from streamproc.events.paper import Paper
from streamproc.learning.sparse import Floats, Indices, Matrix, matrix
from streamproc.learning.tfidf import idf
from streamproc.text.characters import SILENT, SPACE, UNSPACED, code_points, normalise
from streamproc.text.stop_words import STOP_WORDS

BATCH = 1_000

_MOST_TERMS = 150_000
_BITS = 23
_READABLE = 0.7
_SHORT_WORD = 2
"""Words of so few letters are the same in many languages, so they do not show that a paper can be read."""
_RUN = 5
_TITLE_COUNT = 2
_IDF_POWER = 1.25
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class TriageTerms:
    """The hashed terms that two or more training papers have, commonest first."""

    def __init__(self, terms: NDArray[np.uint32], idf: NDArray[np.float16], usually_known: float) -> None:
        """`usually_known` is the share of its words that are among `terms`, for a new paper of the usual kind."""
        self.terms, self.idf, self.usually_known = terms, idf, usually_known

    @classmethod
    def learn(cls, papers: Sequence[Paper]) -> Self:
        counts = np.zeros(1 << _BITS, np.int32)
        for start in range(0, len(papers), BATCH):
            terms, _, _, bounds = _terms_of(papers[start : start + BATCH])
            _count_papers(terms, bounds, counts)
        repeated = np.flatnonzero(counts > 1)
        kept = repeated[np.argsort(-counts[repeated], kind="stable")[:_MOST_TERMS]]
        weights = (idf(counts[kept] - 1, len(papers), least=0) ** _IDF_POWER).astype(np.float16)
        # A training paper vouches for its own words, so it stands for a new one only by the terms of three or more.
        shared = cls(kept[counts[kept] > 2].astype(np.uint32), weights, 1)
        known = shared.read(papers[:: len(papers) // BATCH + 1])[1]
        return cls(kept.astype(np.uint32), weights, float(np.median(known)))

    def read(self, papers: Sequence[Paper]) -> tuple[Matrix, Floats]:
        """One row a paper, of unit length unless it has no known term; and the share of its words that are known."""
        rows, shares, term_weights = [], [], self.idf.astype(np.float32)
        for start in range(0, len(papers) or 1, BATCH):
            terms, is_word, abstract_starts, bounds = _terms_of(papers[start : start + BATCH])
            columns = self._columns[terms]
            weights, used, row_bounds = _weigh(columns, abstract_starts, bounds, term_weights)
            rows.append(matrix(weights, used, row_bounds, len(self.idf)))
            words = np.flatnonzero(is_word)
            known, in_all = (np.diff(some.searchsorted(bounds)) for some in (words[columns[words] >= 0], words))
            shares.append(known / np.maximum(in_all, 1))
        return vstack(rows), np.concatenate(shares)

    def is_readable(self, known: Floats) -> NDArray[np.bool_]:
        """A paper in another language shares names, numbers and runs of letters, but far fewer words than usual."""
        return known > _READABLE * self.usually_known

    @cached_property
    def _columns(self) -> NDArray[np.int32]:
        columns = np.full(1 << _BITS, -1, np.int32)
        columns[self.terms] = np.arange(len(self.terms))
        return columns


def _terms_of(papers: Sequence[Paper]) -> tuple[NDArray[np.uint32], NDArray[np.bool_], Indices, Indices]:
    """Every use of a term, which of them are words, and where each paper's abstract and each paper start."""
    texts = [f"{normalise(text)} " for paper in papers for text in (paper.title, paper.abstract)]
    journals = ["".join(filter(str.isalnum, paper.journal.casefold())) for paper in papers]
    terms, is_word, bounds = _hash_terms(
        *code_points(texts),
        np.cumsum([0, *map(len, texts)]),
        np.array([crc32(journal.encode()) for journal in journals], np.uint64),
        _stop_terms(),
    )
    return terms, is_word, bounds[1::2].copy(), bounds[::2].copy()


@cache
def _stop_terms() -> NDArray[np.bool_]:
    stop = np.zeros(1 << _BITS, np.bool_)
    for word in STOP_WORDS:
        stop[_word_term(np.array([SPACE, *map(ord, word), SPACE], np.uint32), len(word) + 2)] = True
    return stop


@njit(nogil=True, cache=True, inline="always")
def _hash(letters, start, end):  # type: ignore[no-untyped-def]
    state = np.uint64(0)
    for at in range(start, end):
        state = (state * np.uint64(1_000_003)) ^ np.uint64(letters[np.uint64(at)])
    return state


@njit(nogil=True, cache=True, inline="always")
def _term(state):  # type: ignore[no-untyped-def]
    return (state * _MIXER) >> np.uint64(64 - _BITS)


@njit(nogil=True, cache=True)
def _word_term(letters, length):  # type: ignore[no-untyped-def]
    return _term(~_hash(letters, 0, length))


@njit(nogil=True, cache=True)
def _hash_terms(points, folded, text_bounds, journals, stop):  # type: ignore[no-untyped-def]
    terms = np.empty(2 * len(points) + len(journals), np.uint32)
    is_word, bounds = np.zeros(len(terms), np.bool_), np.zeros(len(text_bounds), np.int64)
    letters = np.empty(len(points) + 2, np.uint32)
    letters[0], used = SPACE, 0
    for text in range(len(text_bounds) - 1):
        if text % 2 == 0 and journals[text // 2]:
            terms[used], used = _term(journals[text // 2]), used + 1
        length, highest, previous = 1, 0, np.uint64(0)
        for at in range(text_bounds[text], text_bounds[text + 1]):
            letter = folded[points[np.uint64(at)]]
            if letter > SILENT:
                letters[length], length, highest = letter, length + 1, max(highest, letter)
            # In a script without spaces, each character counts as a word.
            if length == 1 or (letter != SPACE and letter < UNSPACED):
                continue
            letters[length] = SPACE
            word = _word_term(letters, length + 1)
            if highest <= ord("9") or (length == 2 and highest < UNSPACED) or stop[word]:
                previous = np.uint64(0)
            else:
                is_word[used] = length > _SHORT_WORD + 1 or highest >= UNSPACED
                terms[used], used = word, used + 1
                if previous:
                    terms[used], used = _term(previous << np.uint64(_BITS) | word), used + 1
                for start in range(length + 2 - _RUN):
                    terms[used], used = _term(_hash(letters, start, start + _RUN)), used + 1
                previous = word
            length, highest = 1, 0
        bounds[text + 1] = used
    return terms[:used], is_word[:used], bounds


@njit(nogil=True, cache=True)
def _count_papers(terms, bounds, counts):  # type: ignore[no-untyped-def]
    seen = np.zeros(len(counts), np.bool_)
    for row in range(len(bounds) - 1):
        own = terms[bounds[row] : bounds[row + 1]]
        for term in own:
            counts[term] += not seen[term]
            seen[term] = True
        for term in own:
            seen[term] = False


@njit(nogil=True, cache=True)
def _weigh(found, abstract_starts, term_bounds, idf):  # type: ignore[no-untyped-def]
    weights, columns = np.empty(len(found), np.float32), np.empty(len(found), np.uint32)
    bounds, counts, used = np.zeros(len(term_bounds), np.int64), np.zeros(len(idf), np.float32), 0
    for row in range(len(abstract_starts)):
        for at in range(term_bounds[row], term_bounds[row + 1]):
            if found[at] >= 0:
                columns[used] = found[at]
                used += counts[found[at]] == 0
                counts[found[at]] += _TITLE_COUNT if at < abstract_starts[row] else 1
        squares = 0.0
        for at in range(bounds[row], used):
            count, counts[columns[at]] = counts[columns[at]], 0
            weights[at] = idf[columns[at]] * (1 + np.log(count) if count > 1 else 1)
            squares += weights[at] ** 2
        weights[bounds[row] : used] /= np.sqrt(squares) + 1e-9
        bounds[row + 1] = used
    return weights[:used], columns[:used], bounds
