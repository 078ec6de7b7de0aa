"""Fills in a review's papers from OpenAlex and PubMed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import reduce

from streamproc.events.inbox import Enriched, Merge, Score
from streamproc.events.paper import Paper
from streamproc.feeds import lookup
from streamproc.feeds.client import Client, ServiceError
from streamproc.identity.matching import fuller
from streamproc.runners.runner import Runner
from streamproc.stages.score import Scorer
from streamproc.store.ledgers import Listed

GAINS = ("abstract", "topics", "references", "cited_by")


@dataclass
class Enrichment:
    papers: int = 0
    found: int = 0
    gains: Counter[str] = field(default_factory=Counter)
    """For each of `GAINS`, how many papers got more of it."""
    merged: int = 0
    """Listings that their new ids showed to be another listing's paper."""
    errors: dict[str, str] = field(default_factory=dict)
    """By service. One that fails is not asked again; what it gave before that is kept."""


def enrich(runner: Runner, review_id: str) -> Enrichment:
    """Return once the fuller copies are durable. A review's papers only ever gain by it."""
    runner.catch_up()
    runner.store.ledgers.review(review_id)
    # Searches by title cost the most, so they come last, and includes come first, in case a budget runs out.
    papers = sorted(
        runner.store.ledgers.listed(review_id),
        key=lambda it: (not lookup.has_id(it.paper), it.listing.label != "included"),
    )
    with closing(Client(runner.settings)) as client:
        enricher = _Enricher(runner, client, review_id)
        for start in range(0, len(papers), lookup.LOT):
            enricher.take(papers[start : start + lookup.LOT])
            runner.observer.progressed("Enriching", enricher.result.papers, len(papers))
    return enricher.result


class _Enricher:
    def __init__(self, runner: Runner, client: Client, review_id: str) -> None:
        self.result = Enrichment()
        self._runner, self._client, self._review_id = runner, client, review_id
        self._scorer = Scorer(filter(None, [runner.store.models.release(review_id)]))
        self._holders: dict[str, tuple[Listed, Paper]] = {}

    def take(self, lot: Sequence[Listed]) -> None:
        before = {it.listing.key: it for it in lot}
        copies = self._copies(before)
        after = {key: fuller(before[key].paper, copy) for key, copy in copies.items()}
        scores = self._scores(after)
        events = [
            Enriched(review_id=self._review_id, key=key, paper=copy, score=scores.get(key))
            for key, copy in copies.items()
        ]
        merges = [merge for key, copy in copies.items() if (merge := self._merge(before[key], after[key], copy))]
        # Other reviews may have included a paper that turns out to be retracted.
        notices = [notice for copy in copies.values() for notice in copy.named_notices()]
        self._runner.publish([*events, *merges, *notices])

        self.result.papers += len(lot)
        self.result.found += len(copies)
        self.result.merged += len(merges)
        for key, paper in after.items():
            self.result.gains.update(name for name in GAINS if getattr(paper, name) != getattr(before[key].paper, name))

    def _copies(self, listed: Mapping[str, Listed]) -> dict[str, Paper]:
        papers = {key: it.paper for key, it in listed.items()}
        works: dict[str, Paper] = {}
        records: dict[str, Paper] = {}
        if "OpenAlex" not in self.result.errors:
            with self._asking("OpenAlex"):
                works = lookup.in_openalex(self._client, papers)
                for key, it in listed.items():
                    if work := self._completed(it, works.get(key)):
                        works[key] = work
        if "PubMed" not in self.result.errors:
            with self._asking("PubMed"):
                papers |= {key: fuller(papers[key], work) for key, work in works.items()}  # which may give a PMID
                records = lookup.in_pubmed(self._client, papers)
        found = {key: [given[key] for given in (records, works) if key in given] for key in listed}
        return {key: reduce(fuller, copies) for key, copies in found.items() if copies}

    def _completed(self, listed: Listed, work: Paper | None) -> Paper | None:
        """These take a request a paper, so they are kept for the papers that gain most."""
        included = listed.listing.label == "included"
        if work is None and (included or not listed.paper.abstract):
            work = lookup.by_title(self._client, listed.paper)
        return work.model_copy(update={"cited_by": lookup.citing(self._client, work)}) if work and included else work

    @contextmanager
    def _asking(self, service: str) -> Iterator[None]:
        try:
            yield
        except ServiceError as error:
            self.result.errors[service] = str(error)

    def _scores(self, papers: Mapping[str, Paper]) -> dict[str, Score | None]:
        return dict(zip(papers, self._scorer.scores_for(self._review_id, list(papers.values())), strict=True))

    def _merge(self, listed: Listed, after: Paper, copy: Paper) -> Merge | None:
        """Two listings that led to one work, if the duplicate rules now agree that they are one paper."""
        name = lookup.openalex_id(copy) or copy.id
        other, other_after = self._holders.setdefault(name, (listed, after))
        kept, duplicate = (listed, other) if listed.listing.votes else (other, listed)
        # Listings that matched before were parted by a person; and only a person can weigh two sets of votes.
        if other is listed or lookup.is_same(listed.paper, other.paper) or duplicate.listing.votes:
            return None
        if not lookup.is_same(after, other_after):
            return None
        self._holders[name] = (kept, fuller(other_after, after))
        return Merge(review_id=self._review_id, key=kept.listing.key, duplicate=duplicate.listing.key)
