"""Collections, papers, readers and their interactions, cleaned and laid out as sparse matrices."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from streamproc.events.paper import Paper
from streamproc.jobs.collections.cleaning import CleaningCounts, clean, merge_rows
from streamproc.jobs.collections.events import Collection, CollectionSettings, Interaction, Reader, Target, Weights
from streamproc.learning.selection import strongest
from streamproc.learning.sparse import Indices, Matrix, marks, scale_columns, scale_rows, unit_rows
from streamproc.learning.terms import TermWeights, count_words

_NO_INTEREST = -1.0
_LEAST_IDF = 0.01  # a term that everything has, such as "Humans", says next to nothing
_TERMS_KEPT = 50
_COLLECTIONS_A_READER = 30
_WANTED_COLLECTIONS = 5
_LONGEST_DWELL_MINUTES = 5
_UNDATED = datetime.min.replace(tzinfo=UTC)


class Items(NamedTuple):
    """The items of one kind: papers, or collections."""

    ids: list[str]
    interest: Matrix
    """Readers by items, positive."""
    had: Matrix
    """Readers by items: what must not be recommended."""
    content: Matrix
    """Items by terms."""


@dataclass(frozen=True, eq=False)
class Library:
    counts: CleaningCounts
    users: list[str]
    removed: set[str]
    """Bots and idle readers. What they did teaches nothing, but they are still never offered it."""
    papers: list[str]
    collections: list[str]
    reading: Matrix
    """Readers by papers: the total weight, or a negative mark for one that was met without interest."""
    following: Matrix
    """The same by collections. To own one is to follow it."""
    holdings: Matrix
    """Collections by papers."""
    traits: Matrix
    """Readers by specialties, professions and institutions."""
    paper_terms: Matrix
    collection_terms: Matrix
    specialty_terms: Matrix

    @property
    def active_users(self) -> list[str]:
        return [user for user in self.users if user not in self.removed]

    def items(self, target: Target) -> Items:
        if target == "papers":
            return Items(self.papers, self.reading.maximum(0), self.reading != 0, self.paper_terms)
        met = (self.reading != 0).astype(np.float32) @ self.holdings.T
        mostly_read = scale_columns(met, 1 / np.maximum(self.holdings.sum(axis=1), 1)) >= 0.5
        through_papers = self._through_papers(_COLLECTIONS_A_READER)
        through_papers = through_papers - through_papers * (self.following < 0)
        interest = self.following.maximum(0) + through_papers
        return Items(self.collections, interest, mostly_read + (self.following != 0), self.collection_terms)

    def tastes(self, rows: Indices) -> Matrix:
        """These readers by terms, from what they liked and from their specialty."""
        liked = (
            self.reading[rows].maximum(0) @ self.paper_terms + self.following[rows].maximum(0) @ self.collection_terms
        )
        return strongest(unit_rows(liked) + self.specialty_terms[rows] / 2, _TERMS_KEPT)

    def hide(self, target: Target, share: float, seed: int) -> tuple[Self, Matrix]:
        """The library without a random share of what readers liked, and readers by the items that should be found.

        A reader with no hidden collection should get those in which their hidden papers weigh most.
        """
        random = np.random.default_rng(seed)
        papers, follows = self.reading.copy(), self.following.copy()
        for hidden in (papers, follows):
            hidden.data *= (random.random(hidden.nnz) < share) & (hidden.data > 0)
            hidden.eliminate_zeros()
        rest = replace(self, reading=self.reading - papers, following=self.following - follows)
        wanted = papers
        if target == "collections":
            derived = replace(self, reading=papers)._through_papers(_WANTED_COLLECTIONS)
            wanted = follows + scale_rows(derived, np.asarray(np.diff(follows.indptr) == 0, np.float32))
        return rest, (wanted > 0) > rest.items(target).had

    def _through_papers(self, most: int) -> Matrix:
        """The collections that hold most of each reader's papers, for their size."""
        sizes = np.maximum(self.holdings.sum(axis=1), 1)
        return strongest(scale_columns(self.reading.maximum(0) @ self.holdings.T, sizes**-0.5), most)


def build(
    collections: Iterable[Collection],
    readers: Iterable[Reader],
    interactions: Iterable[Interaction],
    now: datetime,
    settings: CollectionSettings | None = None,
    papers: Iterable[Paper] = (),
) -> Library:
    """`papers` adds new papers, or the text of known ones. Readers need not be listed to have interactions."""
    settings, given, actions = settings or CollectionSettings(), merge_rows(collections), list(interactions)
    profiles = {reader.id: reader for reader in readers}
    users = sorted({*profiles, *(one.user for one in actions), *(one.owner for one in given if one.owner)})
    everyone = [profiles.get(user) or Reader.model_construct(id=user) for user in users]
    removed, kept, counts = clean(given, everyone, actions, settings, now)

    held = [paper for one in given for paper in one.papers]
    named = {one.paper for one in actions if one.paper} | {paper.id for paper in held if paper.is_bare}
    records = {_id_in(named, paper): paper for paper in [*held, *papers] if any(_document(paper))}
    paper_ids = sorted({*named, *records, *(_id_in(named, paper) for paper in held)})
    rows, paper_columns, columns = _places(users), _places(paper_ids), _places([one.id for one in kept])
    owned = [Interaction(user=one.owner, collection=one.id) for one in kept if one.owner]
    follows = [one for one in actions + owned if not one.paper and one.collection in columns]
    holdings = marks(([paper_columns[_id_in(named, paper)] for paper in one.papers] for one in kept), len(paper_ids))
    traits = [
        [(name, text.casefold()) for name in ("specialty", "profession", "institution") if (text := getattr(one, name))]
        for one in everyone
    ]
    trait_columns = {trait: column for column, trait in enumerate(sorted({trait for own in traits for trait in own}))}
    paper_terms, collection_terms, specialty_terms = _content(
        [_document(records[paper]) if paper in records else ("", "") for paper in paper_ids],
        [(" ".join([one.title, *one.mesh]), " ".join(one.journals)) for one in kept],
        [(one.specialty, "") for one in everyone],
    )
    return Library(
        counts=counts,
        users=users,
        removed=removed,
        papers=paper_ids,
        collections=list(columns),
        reading=_totals([one for one in actions if one.paper], rows, paper_columns, settings.weights, removed),
        following=_totals(follows, rows, columns, settings.weights, removed),
        holdings=holdings,
        traits=marks(([trait_columns[trait] for trait in own] for own in traits), len(trait_columns)),
        # A paper is about what its collections are about, and the other way round.
        paper_terms=_summary(paper_terms + unit_rows(holdings.T.tocsr() @ _summary(collection_terms)) / 2),
        collection_terms=_summary(collection_terms + unit_rows(holdings @ _summary(paper_terms))),
        specialty_terms=specialty_terms,
    )


def _id_in(named: set[str], paper: Paper) -> str:
    """Tables often name a paper by its bare PubMed id or DOI, where its record has an id derived from that."""
    return next((id_ for id_ in (paper.id, paper.pmid, paper.doi) if id_ in named), paper.id)


def _places(ids: Sequence[str]) -> dict[str, int]:
    return {id_: place for place, id_ in enumerate(ids)}


def _totals(
    actions: list[Interaction], rows: dict[str, int], columns: dict[str, int], weights: Weights, removed: set[str]
) -> Matrix:
    pairs: dict[tuple[int, int], list[Interaction]] = defaultdict(list)
    for one in actions:
        pairs[rows[one.user], columns[one.paper or one.collection]].append(one)
    totals = [_NO_INTEREST if own[0].user in removed else _total(own, weights) for own in pairs.values()]
    places = np.array(list(pairs), np.int32).reshape(-1, 2).T
    return csr_array((np.array(totals, np.float32), tuple(places)), shape=(len(rows), len(columns)))


def _total(actions: list[Interaction], weights: Weights) -> float:
    """Each kind counts once, and of the thumbs only the latest."""
    kinds = {one.kind for one in actions}
    if kinds >= {"thumbs_up", "thumbs_down"}:
        thumbs = sorted((one for one in actions if one.kind.startswith("thumbs")), key=lambda one: one.time or _UNDATED)
        kinds = kinds - {"thumbs_up", "thumbs_down"} | {thumbs[-1].kind}
    minutes = min(max(one.dwell for one in actions) / 60, _LONGEST_DWELL_MINUTES)
    total: float = sum(getattr(weights, kind) for kind in sorted(kinds)) + minutes * weights.dwell_minute
    return total if total > 1e-6 else _NO_INTEREST


def _document(paper: Paper) -> tuple[str, str]:
    return " ".join([paper.title, *paper.topics, *paper.keywords]).strip(), f"{paper.abstract} {paper.journal}".strip()


def _content(*kinds: list[tuple[str, str]]) -> list[Matrix]:
    """Tf-Idf vectors in one space for each list of documents."""
    counted = [count_words(own) for own in kinds]
    weights = TermWeights.learn([batch for batches in counted for batch in batches], least=_LEAST_IDF)
    return [weights.rows(batches) for batches in counted]


def _summary(terms: Matrix) -> Matrix:
    return unit_rows(strongest(terms, _TERMS_KEPT))
