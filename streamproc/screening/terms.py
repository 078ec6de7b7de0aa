"""Papers as counts of terms: words, pairs of words, and the entries of their other fields."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from streamproc.events.paper import Paper
from streamproc.text.characters import SILENT, SPACE, UNSPACED, code_points, normalise

HASH_BITS = 28
"""A term is a number: its `Field`, then this many bits of a hash."""

_PAIR_STEM = 6
_NEARBY_YEARS = 6
_MIXER = 0x9E3779B1


class Field(IntEnum):
    WORDS = 0
    PAIRS = 1
    TITLE = 2
    SUBJECTS = 3
    REFERENCES = 4
    AUTHORS = 5
    JOURNAL = 6
    YEAR = 7


def count_terms(papers: Sequence[Paper]) -> tuple[sparse.csr_array, list[str]]:
    """A row of counts for each paper, with the term as the column; and the words that were met."""
    titles, abstracts = _words([paper.title for paper in papers]), _words([paper.abstract for paper in papers])
    texts = [2 * title + abstract for title, abstract in zip(titles, abstracts, strict=True)]
    rows, places, words = _flatten(texts)
    stems = hashes(word[:_PAIR_STEM] for word in words)[places]
    same_paper = rows[1:] == rows[:-1]
    pairs = ((stems[:-1] * _MIXER >> 16) ^ stems[1:]) % (1 << HASH_BITS)
    found = [(Field.WORDS, rows, hashes(words)[places]), (Field.PAIRS, rows[1:][same_paper], pairs[same_paper])]
    for field, entries in {Field.TITLE: titles, **_entries(papers)}.items():
        rows, places, names = _flatten(entries)
        found.append((field, rows, hashes(name.casefold() for name in names)[places]))
    rows = np.concatenate([rows for _, rows, _ in found])
    terms = np.concatenate([hashed + (field << HASH_BITS) for field, _, hashed in found], dtype=np.int32)
    counts = sparse.csr_array((np.ones(len(rows), np.int32), (rows, terms)), (len(papers), np.iinfo(np.int32).max))
    counts.data = np.minimum(counts.data, 255).astype(np.uint8)
    return counts, words


def hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    """Hashes below the highest value, so that the last field's terms fit a matrix with 32-bit columns."""
    return np.fromiter((crc32(text.encode(errors="replace")) for text in texts), np.int64) % ((1 << HASH_BITS) - 1)


def _entries(papers: Sequence[Paper]) -> dict[Field, Sequence[Sequence[str]]]:
    return {
        Field.SUBJECTS: [(*paper.keywords, *paper.topics, *paper.pico) for paper in papers],
        Field.REFERENCES: [paper.references for paper in papers],
        Field.AUTHORS: [paper.authors for paper in papers],
        Field.JOURNAL: [[paper.journal] if paper.journal else [] for paper in papers],
        # The closer two papers are in time, the more of these they share.
        Field.YEAR: [[str(paper.year + on) for on in range(_NEARBY_YEARS)] if paper.year else [] for paper in papers],
    }


def _words(texts: Sequence[str]) -> list[list[str]]:
    """Each text's words, folded, but for lone ASCII letters and digits. In unspaced scripts each character is one."""
    normal = [f"{normalise(text)} " for text in texts]
    points, folded = code_points(normal)
    points = folded[points]
    points[points == SPACE] = ord(" ")
    points[np.cumsum([len(text) for text in normal], dtype=np.intp) - 1] = ord("\n")
    points = points[points != SILENT]
    unspaced = np.flatnonzero(points >= UNSPACED)
    if len(unspaced):
        points = np.insert(points % UNSPACED, np.append(unspaced, unspaced + 1), ord(" "))
    is_gap = np.pad(points <= ord(" "), 1, constant_values=True)
    points[is_gap[:-2] & ~is_gap[1:-1] & is_gap[2:] & (points < 128)] = ord(" ")
    return [line.split() for line in points.tobytes().decode("utf-32-le").split("\n")[:-1]]


def _flatten(lists: Sequence[Sequence[str]]) -> tuple[NDArray[np.int32], NDArray[np.int32], list[str]]:
    """For each entry, the list that it came from and its place among the distinct entries; then those."""
    places = {entry: place for place, entry in enumerate(set(chain.from_iterable(lists)))}
    rows = np.repeat(np.arange(len(lists), dtype=np.int32), [len(entries) for entries in lists])
    return rows, np.fromiter(map(places.__getitem__, chain.from_iterable(lists)), np.int32), list(places)
