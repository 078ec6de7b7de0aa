"""The imported grants, indexed by topic and by holder, and papers described in the same terms."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import vstack

from streamproc.events.paper import Paper
from streamproc.identity.spelling import words
from streamproc.jobs.grants.events import Grant
from streamproc.jobs.grants.funding import GrantNumbers
from streamproc.jobs.grants.people import Person, person
from streamproc.learning.selection import strongest
from streamproc.learning.sparse import Floats, Indices, Matrix, marks, scale_columns, scale_rows, unit_rows
from streamproc.learning.terms import TermWeights, count_words
from streamproc.learning.tfidf import idf
from streamproc.text.vectors import Vectors

GRANTS_A_TERM = 100
"""A term leads to the grants in which it weighs most, and no others. This and the next bound a paper's cost."""
GRANTS_A_NAME = 1_000
TERMS_A_GRANT = 200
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

    def rows(self, rows: Indices) -> Described:
        people = [self.people[row] for row in rows]
        return Described(self.text[rows], self.authors[rows], self.last_author[rows], self.times[rows], people)


class Catalogue:
    """Grants in order of id. `names` lists every holder and every author that training saw."""

    def __init__(self, grants: Sequence[Grant], names: list[str], vocabulary: TermWeights, text: Matrix) -> None:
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
        counted = _count_words(ordered)
        vocabulary = TermWeights.learn(counted + _count_words(papers))
        text = vstack([strongest(vocabulary.rows([batch]), TERMS_A_GRANT) for batch in counted], format="csr")
        names = {name for grant in ordered for name in grant.holders} | {name for p in papers for name in p.authors}
        return cls(ordered, sorted({person(name).key for name in names} - {""}), vocabulary, text)

    def describe(self, papers: Sequence[Paper]) -> Described:
        people = [[person(name) for name in paper.authors] for paper in papers]
        return Described(
            self.vocabulary.rows(_count_words(papers)),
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


def _count_words(records: Sequence[Grant] | Sequence[Paper]) -> list[Vectors]:
    return count_words([(record.title, record.abstract) for record in records])


def _mark_institutions(grants: Sequence[Grant]) -> Matrix:
    columns: dict[str, int] = {}
    names = ([" ".join(words(name)) for name in re.split("[,;|]", grant.institution)] for grant in grants)
    rows = [[columns.setdefault(name, len(columns)) for name in row if name] for row in names]
    return marks(rows, len(columns))


def _weigh_by_rarity(rows: Matrix) -> Matrix:
    return unit_rows(scale_columns(rows, idf(rows.sum(axis=0), rows.shape[0])))
