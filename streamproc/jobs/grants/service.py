"""Grant links: importing grants, training, and what people say of the links."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.events.topics import Topic
from streamproc.jobs import service as jobs
from streamproc.jobs.feedback import Answers, answers_of, standing
from streamproc.jobs.grants.events import (
    GRANTS,
    KNOWN_GRANTS,
    LINK_DECISIONS,
    Grant,
    GrantLink,
    KnownGrants,
    LinkDecision,
)
from streamproc.jobs.grants.merging import merge_rows
from streamproc.runners.runner import Runner

if TYPE_CHECKING:  # the linker loads numba
    from streamproc.jobs.grants.labels import FundedPaper
    from streamproc.jobs.grants.model import GrantModel, TrainingSummary

_BEST = 5


class Checked(NamedTuple):
    link: GrantLink
    grant: Grant | None
    """None if it has since been dropped."""
    confirmed: bool | None
    """None until a person decides."""


def import_grants(runner: Runner, rows: Iterable[Grant], *, replace: bool) -> jobs.Changes:
    """The rows of one file. A grant replaces an earlier one with its id."""
    return jobs.keep(runner, GRANTS, (GRANTS.record(grant.id, grant) for grant in merge_rows(rows)), replace=replace)


def imported(runner: Runner) -> list[Grant]:
    """In order of id, so that the order of imports changes nothing that is learnt."""
    return sorted(jobs.records_of(runner).all(GRANTS), key=lambda grant: grant.id)


def training_papers(runner: Runner) -> list["FundedPaper"]:
    from streamproc.jobs.grants.labels import FundedPaper

    kept = jobs.records_of(runner).all(KNOWN_GRANTS)
    if not kept:
        raise UserError("No training papers are kept yet. Give a FILE of papers with a `grants` column.")
    return [FundedPaper(known.paper, known.grants) for known in kept]


def train(
    runner: Runner, papers: Sequence["FundedPaper"] | None = None, funders: Sequence[str] = ()
) -> "TrainingSummary":
    """`papers` replaces the kept ones, and `funders` the last that were named."""
    from streamproc.jobs.grants import training

    began, card = runner.clock(), jobs.card_of(runner, "grants")
    papers = training_papers(runner) if papers is None else papers
    jobs.complete_decisions(runner, LINK_DECISIONS)
    runner.observer.progressed("Training", 0, 1)
    model = training.train(imported(runner), papers, jobs.decisions(runner, LINK_DECISIONS))
    runner.observer.progressed("Training", 1, 1)
    # Only now, so that a file that cannot be trained on replaces nothing.
    known = (KnownGrants(paper=funded.paper, grants=funded.grants) for funded in papers)
    jobs.keep(runner, KNOWN_GRANTS, map(KNOWN_GRANTS.by_content, known), replace=True)
    jobs.publish_model(runner, "grants", model.to_bytes(), began, tuple(funders) or (card.funders if card else ()))
    return model.summary


def model_of(runner: Runner) -> "GrantModel":
    """It gives the confirmed links and withholds the rejected ones, even those decided since its training."""
    from streamproc.jobs.grants.model import GrantModel

    model = jobs.model_of(runner, "grants", GrantModel.from_bytes)
    return replace(model, answers=_answers(runner))


def _answers(runner: Runner) -> Answers:
    return answers_of(jobs.decisions(runner, LINK_DECISIONS))


def best_links(runner: Runner, paper_id: str) -> list[GrantLink]:
    """A streamed paper's best, whatever their confidence. Rejected ones stay, so that a person can undo that."""
    paper = jobs.streamed_papers(runner, {paper_id}).get(paper_id)
    if paper is None:
        raise UserError(f"The stream has no paper with the id {paper_id!r:.100}. `streamproc ingest FILE` adds papers.")
    return list(replace(model_of(runner), answers={}).link([paper], _BEST))


def streamed(runner: Runner) -> Iterator[GrantLink]:
    """The retained links that nobody has rejected, oldest first."""
    jobs.trained(runner, "grants")
    answers, links = _answers(runner), jobs.retained(runner, Topic.GRANT_LINKS, GrantLink)
    return (link for link in links if standing(answers, link.paper).get(link.grant_id, True))


def for_checking(runner: Runner, links: Iterable[GrantLink]) -> list[Checked]:
    answers, stored = _answers(runner), runner.store.jobs
    return [
        Checked(link, stored.get(GRANTS, link.grant_id), standing(answers, link.paper).get(link.grant_id))
        for link in links
    ]


def decide(runner: Runner, paper: Paper | str, grant_id: str, decision: str, reviewer: str) -> LinkDecision:
    if jobs.records_of(runner).get(GRANTS, grant_id) is None:
        raise UserError(f"There is no grant {grant_id!r}. Check its id, or add it with `streamproc grants import`.")
    fields = {"paper": paper, "grant_id": grant_id, "decision": decision, "reviewer": reviewer}
    return jobs.record_decision(runner, LINK_DECISIONS, fields)
