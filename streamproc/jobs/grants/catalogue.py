"""The imported grants, indexed by topic and by holder, and papers described in the same terms."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import vstack

from streamproc.events.paper import Paper
from streamproc.identity.spelling import words
from streamproc.jobs.grants.events import Grant
from streamproc.jobs.grants.funding import GrantNumbers
from streamproc.jobs.grants.people import Person, person
from streamproc.learning.sparse import (
    Floats,
    Indices,
    Matrix,
    marks,
    matrix,
    scale_columns,
    scale_rows,
    strongest,
    unit_rows,
)
from streamproc.text.vectors import TextOptions, vectorise

GRANTS_A_TERM = 100
"""A term leads to the grants in which it weighs most, and no others. This and the next bound a paper's cost."""
GRANTS_A_NAME = 1_000
TERMS_A_GRANT = 200
_TEXTS_AT_ONCE = 2_000
_YEAR_AND_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?")


def in_years(date: str) -> float:
    """The middle of the month, or of the year if that is all that is known. NaN for no date."""
    if not (found := _YEAR_AND_MONTH.match(date)):
        return np.nan
    return int(found[1]) + ((int(found[2]) - 0.5) / 12 if found[2] else 0.5)


def published(paper: Paper) -> float:
    return in_years(paper.date if _YEAR_AND_MONTH.match(paper.date) else str(paper.year or ""))


class Described(NamedTuple):
    """Papers, one a row."""

    text: Matrix
    authors: Matrix
    last_author: Matrix
    times: Floats
    people: list[list[Person]]

    def rows(self, rows: Indices) -> "Described":
        people = [self.people[row] for row in rows]
        return Described(self.text[rows], self.authors[rows], self.last_author[rows], self.times[rows], people)


class Vocabulary(NamedTuple):
    """The hashed terms that training saw, ascending, and their Idf."""

    terms: NDArray[np.uint32]
    idf: Floats

    def weigh(self, counted: "_Counted") -> Matrix:
        """Unit Tf-Idf rows, without the terms that training did not see."""
        bounds, terms, weights = counted
        columns = np.minimum(np.searchsorted(self.terms, terms), len(self.terms) - 1)
        weights = weights * self.idf[columns] * (self.terms[columns] == terms)
        return unit_rows(matrix(weights, columns, bounds, len(self.terms)))


class Catalogue:
    """Grants in order of id. `names` lists every holder and every author that training saw."""

    def __init__(self, grants: Sequence[Grant], names: list[str], vocabulary: Vocabulary, text: Matrix) -> None:
        self.grants, self.vocabulary, self.text = grants, vocabulary, text
        self.rows = {grant.id: row for row, grant in enumerate(grants)}
        self.numbers = GrantNumbers(grants)
        self.starts = np.array([in_years(grant.start) for grant in grants])
        self.ends = np.array([in_years(grant.end) for grant in grants])
        self.by_term = strongest(text.T, GRANTS_A_TERM)

        self.names = {name: column for column, name in enumerate(names)}
        surnames = [name.split()[0] for name in names]
        namesakes = Counter(surnames)
        self.rarity = np.array([namesakes[surname] for surname in surnames], np.float32) ** -0.5
        self.people = [[person(name) for name in grant.holders] for grant in grants]
        self.holders = self._mark_names(self.people)
        self.holder_counts = np.diff(self.holders.indptr)
        self.grants_held = np.maximum(self.holders.sum(axis=0), 1)
        self.by_holder = strongest(scale_rows(self.holders.T, self.grants_held**-0.25), GRANTS_A_NAME)
        self.teams = _weigh_by_rarity(self.holders)
        self.institutions = _weigh_by_rarity(_mark_institutions(grants))

    @classmethod
    def build(cls, grants: Iterable[Grant], papers: Sequence[Paper]) -> Self:
        """Of grants with one id, the last stands. `papers` add their words and their authors."""
        ordered = sorted({grant.id: grant for grant in grants}.values(), key=lambda grant: grant.id)
        counted = _count_terms(ordered)
        # The zero keeps the vocabulary from being empty when nothing has text.
        seen = [np.zeros(1, np.uint32), *(terms for _, terms, _ in counted + _count_terms(papers))]
        terms, documents = np.unique(np.concatenate(seen), return_counts=True)
        idf = 1 + np.log((1 + len(ordered) + len(papers)) / (1 + documents))
        vocabulary = Vocabulary(terms, idf.astype(np.float32))
        text = vstack([strongest(vocabulary.weigh(part), TERMS_A_GRANT) for part in counted], format="csr")
        names = {name for grant in ordered for name in grant.holders} | {name for p in papers for name in p.authors}
        return cls(ordered, sorted({person(name).key for name in names} - {""}), vocabulary, text)

    def describe(self, papers: Sequence[Paper]) -> Described:
        people = [[person(name) for name in paper.authors] for paper in papers]
        return Described(
            vstack([self.vocabulary.weigh(part) for part in _count_terms(papers)], format="csr"),
            self._mark_names(people),
            self._mark_names(authors[-1:] for authors in people),
            np.array([published(paper) for paper in papers]),
            people,
        )

    def holders_among(self, authors: Sequence[Person], row: int) -> list[tuple[int, int]]:
        """The places, among the grant's holders and among the authors, of each person who may be both."""
        return [
            (rank, place)
            for rank, holder in enumerate(self.people[row])
            for place, author in enumerate(authors)
            if holder.key == author.key != "" and holder.may_be(author)
        ]

    def _mark_names(self, groups: Iterable[Sequence[Person]]) -> Matrix:
        names = self.names
        return marks(([names[one.key] for one in group if one.key in names] for group in groups), len(names))


_Counted = tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.float32]]


def _count_terms(records: Sequence[Grant] | Sequence[Paper]) -> list[_Counted]:
    parts = (records[start : start + _TEXTS_AT_ONCE] for start in range(0, len(records), _TEXTS_AT_ONCE))
    vectors = (vectorise([(record.title, record.abstract) for record in part], TextOptions()) for part in parts)
    return [(part.bounds, part.terms, part.weights) for part in vectors]


def _mark_institutions(grants: Sequence[Grant]) -> Matrix:
    columns: dict[str, int] = {}
    names = ([" ".join(words(name)) for name in re.split("[,;|]", grant.institution)] for grant in grants)
    rows = [[columns.setdefault(name, len(columns)) for name in row if name] for row in names]
    return marks(rows, len(columns))


def _weigh_by_rarity(rows: Matrix) -> Matrix:
    return unit_rows(scale_columns(rows, 1 + np.log((1 + rows.shape[0]) / (1 + rows.sum(axis=0)))))
