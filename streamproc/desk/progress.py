"""How a review's screening is going: what is left, who owes votes, how well they agree, and whether they may stop."""

from collections import Counter
from typing import NamedTuple

from streamproc.desk.standing import Duty, Standing
from streamproc.events.decision import Phase
from streamproc.events.entries import Stage
from streamproc.events.team import Team
from streamproc.review.agreement import Agreement
from streamproc.review.batches import Batch, batches
from streamproc.review.summary import agreement_of
from streamproc.review.team import may_settle
from streamproc.review.voting import agreement_on
from streamproc.store.ledgers import Ledgers


class Owed(NamedTuple):
    """Work that any one of these reviewers may do. Each paper is counted in only one of these."""

    phase: Phase
    reviewers: tuple[str, ...]
    """Empty if the team has nobody who may."""
    second_votes: int
    conflicts: int


class FullTextProgress(NamedTuple):
    counts: dict[Stage, int]
    agreement: Agreement


class Progress(NamedTuple):
    team: Team
    counts: dict[str, int]
    duties: list[Duty]
    """What each reviewer could do. Several may be able to do the same."""
    owed: list[Owed]
    agreement: Agreement
    batches: list[Batch]
    """Oldest first."""
    full_text: FullTextProgress | None


def progress(ledgers: Ledgers, standing: Standing) -> Progress:
    pooled, review = standing.pooled_summaries(), standing.review
    papers, sizes = [paper for paper, _ in pooled], {paper.key: size for paper, size in pooled}
    full_text = None
    if review.full_text:
        voted_on = standing.listings(
            one.key for one in papers if one.phase == "full-text" and one.stage != "unscreened"
        )
        full_text = FullTextProgress(standing.counts.in_phase("full-text"), agreement_on(voted_on, "full-text"))
    return Progress(
        review.team,
        standing.counts.overall(),
        standing.duties(),
        [*_owed(standing, "abstract"), *_owed(standing, "full-text")],
        agreement_of(papers),
        batches(papers, review.team, ledgers.stops(review.id), sizes),
        full_text,
    )


def _owed(standing: Standing, phase: Phase) -> list[Owed]:
    team, second_votes = standing.team, Counter[tuple[str, ...]]()
    for voter, papers in standing.first_voters(phase).items():
        second_votes[tuple(name for name in team.reviewers if name != voter)] += papers
    conflicts = Counter(
        tuple(name for name in team.reviewers if may_settle(team, listing, name))
        for listing in standing.at(phase, "conflict")
    )
    return [Owed(phase, names, second_votes[names], conflicts[names]) for names in sorted(second_votes + conflicts)]
