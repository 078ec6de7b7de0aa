"""A trained linker, and its stored form."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, Self

import numpy as np

from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.events.wire import Event, digest
from streamproc.jobs.feedback import Answers, standing
from streamproc.jobs.grants.catalogue import Catalogue, Described
from streamproc.jobs.grants.confidence import confidences
from streamproc.jobs.grants.events import Grant, GrantLink
from streamproc.jobs.grants.evidence import SHORTLIST, evidence, in_context, may_have_moved, shortlist
from streamproc.jobs.grants.funding import acknowledges
from streamproc.jobs.grants.history import GrantHistory
from streamproc.jobs.grants.people import person
from streamproc.jobs.grants.ranker import LinkRanker
from streamproc.learning.sparse import Floats, Indices, Matrix, matrix
from streamproc.learning.stored import pack, unpack
from streamproc.learning.terms import TermWeights

_FORMAT = 2
_STAYS_WITH_OLD_GRANT = 0.45
"""How often a team's earlier grant is still the right one, when it has a later one of which nothing is known yet.

Training cannot measure this, since it has no papers from after such a move. It is below every threshold.
"""
_PAIRS_AT_ONCE = 500 * SHORTLIST

Basis = Literal["number", "confirmed", "model"]


class TrainingSummary(Event):
    """What training saw and chose."""

    grants: int
    papers: int
    papers_without_imported_grant: int
    hidden_units: int
    penalty: float
    threshold: float
    precision: float | None
    """Of held-out links above the threshold. Null when there was too little to tell."""
    recall: float | None
    """The share of held-out true links on the shortlists that are above the threshold."""
    caveat: str


@dataclass(frozen=True, eq=False)
class GrantModel:
    catalogue: Catalogue
    history: GrantHistory
    ranker: LinkRanker
    calibration: Floats
    answers: Answers
    summary: TrainingSummary

    def link(self, papers: Iterable[Paper], top: int | None = None) -> Iterator[GrantLink]:
        """Each paper's links, best first: its `top` best, or else those that reach the threshold."""
        if top is not None and top < 1:
            raise UserError(f"--top {top} asks for no links: give 1 or more")
        size, remaining = max(SHORTLIST, top or 0), iter(papers)
        while batch := list(islice(remaining, max(1, _PAIRS_AT_ONCE // size))):
            grants, confidence = self.rank(self.catalogue.describe(batch), size)
            for paper, rows, of_rows in zip(batch, grants.tolist(), confidence.tolist(), strict=True):
                yield from islice(self._links(paper, zip(rows, of_rows, strict=True), top is not None), top)

    def link_funded(self, papers: Iterable[Paper], funders: Sequence[str]) -> Iterator[GrantLink]:
        """The links of those papers that `is_funded_by` accepts."""
        return self.link(paper for paper in papers if self.is_funded_by(paper, funders))

    def is_funded_by(self, paper: Paper, funders: Iterable[str]) -> bool:
        """Whether the paper acknowledges the funder under one of these names, or cites an imported grant."""
        return acknowledges(paper, funders) or bool(self.catalogue.numbers.cited_in(paper.funding))

    def rank(self, papers: Described, size: int = SHORTLIST) -> tuple[Indices, Floats]:
        """The shortlisted grants' rows and confidences, best first, from text, authors and dates alone."""
        grants = shortlist(self.catalogue, self.history, papers, size)
        found = evidence(self.catalogue, self.history, papers, grants)
        confidence = confidences(self.ranker.scores(in_context(self.catalogue, grants, found)), self.calibration)
        moved = may_have_moved(self.catalogue, self.history, papers, grants, found)
        confidence[moved] = np.minimum(confidence[moved], _STAYS_WITH_OLD_GRANT)
        order = np.argsort(-confidence, axis=1, kind="stable")
        return np.take_along_axis(grants, order, 1), np.take_along_axis(confidence, order, 1)

    def _links(self, paper: Paper, ranked: Iterable[tuple[int, float]], with_unsure: bool) -> Iterator[GrantLink]:
        said, rows = standing(self.answers, paper), self.catalogue.rows
        given: dict[str, Basis] = dict.fromkeys(self.catalogue.numbers.cited_in(paper.funding), "number")
        given |= {grant: "confirmed" for grant in said if grant in rows}
        given = {grant: basis for grant, basis in given.items() if said.get(grant, True)}
        for grant, basis in given.items():
            yield self._link(paper, rows[grant], 1.0, basis)
        # The threshold holds for papers whose grant is unknown. With one known, a likely guess is mostly a sibling.
        may_guess = not given and (paper.has_text or bool(paper.authors))
        for row, confidence in ranked:
            if not (with_unsure or (may_guess and confidence >= self.summary.threshold)):
                return
            if (grant := self.catalogue.grants[row].id) not in given and grant not in said:
                yield self._link(paper, row, confidence, "model")

    def _link(self, paper: Paper, row: int, confidence: float, basis: Basis) -> GrantLink:
        grant = self.catalogue.grants[row]
        matches = self.catalogue.holders_among([person(name) for name in paper.authors], row)
        return GrantLink(
            id=digest(paper.id, grant.id),
            paper=paper,
            grant_id=grant.id,
            confidence=confidence,
            basis=basis,
            holders=tuple(dict.fromkeys(grant.holders[rank] for rank, _ in matches)),
        )

    def to_bytes(self) -> bytes:
        catalogue, history = self.catalogue, self.history
        head = {
            "summary": self.summary.model_dump(),
            "answers": self.answers,
            "names": list(catalogue.names),
            "grants": [[g.id, g.numbers, g.holders, g.institution, g.start, g.end] for g in catalogue.grants],
        }
        arrays: dict[str, Any] = {
            "calibration": self.calibration,
            **catalogue.vocabulary._asdict(),
            **self.ranker._asdict(),
            **{name: getattr(history, name) for name in _HISTORY_ARRAYS},
            **_parts("text", catalogue.text),
            **_parts("past_text", history.text),
            **_parts("past_authors", history.authors),
        }
        return pack(_FORMAT, head, arrays)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        head, arrays = unpack(stored, _FORMAT, "grants")
        vocabulary = TermWeights(arrays["terms"], arrays["idf"])
        terms, names = len(vocabulary.terms), len(head["names"])
        grants = [
            Grant.model_construct(id=id_, numbers=numbers, holders=holders, institution=at, start=start, end=end)
            for id_, numbers, holders, at, start, end in head["grants"]
        ]
        return cls(
            Catalogue(grants, head["names"], vocabulary, _whole("text", arrays, terms)),
            GrantHistory(
                _whole("past_text", arrays, terms),
                _whole("past_authors", arrays, names),
                *(arrays[name] for name in _HISTORY_ARRAYS),
            ),
            LinkRanker._make(arrays[name] for name in LinkRanker._fields),
            arrays["calibration"],
            head["answers"],
            TrainingSummary(**head["summary"]),
        )


_HISTORY_ARRAYS = ("counts", "latest", "overlap", "breadth")


def _parts(name: str, rows: Matrix) -> dict[str, Any]:
    columns = rows.indices.astype(np.min_scalar_type(rows.shape[1]))
    return {f"{name}_weights": rows.data.astype(np.float16), f"{name}_columns": columns, f"{name}_bounds": rows.indptr}


def _whole(name: str, arrays: dict[str, Any], width: int) -> Matrix:
    return matrix(arrays[f"{name}_weights"], arrays[f"{name}_columns"], arrays[f"{name}_bounds"], width)
