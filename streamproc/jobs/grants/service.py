"""Grant links: importing grants, training, and what people say of the links."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from streamproc.errors import UserError
from streamproc.events.paper import Paper, find_doi
from streamproc.events.topics import Topic
from streamproc.events.wire import digest
from streamproc.identity.spelling import words
from streamproc.jobs import models, records, stream
from streamproc.jobs.feedback import Answers, answers_of, in_order, paper_key, standing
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
from streamproc.stages.jobs import output_message

if TYPE_CHECKING:  # the linker loads numba
    from streamproc.jobs.grants.labels import FundedPaper
    from streamproc.jobs.grants.model import GrantModel, TrainingSummary

CONFIRMED_COLUMNS = ("paper_id", "grant_id", "doi", "pmid", "year", "reviewer", "time", "grant_title", "title")
MOST_FOUND = 50
_BEST = 5


class Checked(NamedTuple):
    link: GrantLink
    key: str
    """Its paper's."""
    grant: Grant | None
    """None if it has since been dropped."""
    confirmed: bool | None
    """None until a person decides."""


def import_grants(runner: Runner, rows: Iterable[Grant], *, replace: bool) -> records.Changes:
    """The rows of one file. A grant replaces an earlier one with its id."""
    return records.save(runner, GRANTS, (GRANTS.record(grant.id, grant) for grant in merge_rows(rows)), replace=replace)


def imported(runner: Runner) -> list[Grant]:
    """In order of id, so that the order of imports changes nothing that is learnt."""
    return sorted(records.records_of(runner).all(GRANTS), key=lambda grant: grant.id)


def funded_papers(runner: Runner) -> list[FundedPaper]:
    """Those that were last trained on."""
    from streamproc.jobs.grants.labels import FundedPaper

    saved = records.records_of(runner).all(KNOWN_GRANTS)
    if not saved:
        raise UserError("No training papers are saved yet. Give a FILE of papers with a `grants` column.")
    return [FundedPaper(known.paper, known.grants) for known in saved]


def training_papers(runner: Runner) -> Iterator[Paper]:
    yield from (known.paper for _, known in records.records_of(runner).items(KNOWN_GRANTS))


def train(runner: Runner, papers: Sequence[FundedPaper] | None = None, funders: Sequence[str] = ()) -> TrainingSummary:
    """`papers` replaces the saved ones, and `funders` the last that were named."""
    card = models.next_card(runner, "grants", LINK_DECISIONS)
    model = _fit(runner, funded_papers(runner) if papers is None else papers)
    # Only now, so that a file that cannot be trained on replaces nothing.
    if papers is not None:
        known = (KnownGrants(paper=funded.paper, grants=funded.grants) for funded in papers)
        records.save(runner, KNOWN_GRANTS, map(KNOWN_GRANTS.by_content, known), replace=True)
    models.publish_model(runner, card.model_copy(update={"funders": tuple(funders) or card.funders}), model.to_bytes())
    return model.summary


def refit(runner: Runner) -> bytes:
    return _fit(runner, funded_papers(runner)).to_bytes()


def _fit(runner: Runner, papers: Sequence[FundedPaper]) -> GrantModel:
    from streamproc.jobs.grants import training

    records.complete_feedback(runner, LINK_DECISIONS, chain(training_papers(runner), (one.paper for one in papers)))
    runner.observer.progressed("Training", 0, 1)
    model = training.train(imported(runner), papers, records.records_of(runner).all(LINK_DECISIONS))
    runner.observer.progressed("Training", 1, 1)
    return model


def look_back(runner: Runner) -> None:
    """Send the links that the current model makes for the streamed papers, unless they were sent before."""
    model, card = model_of(runner), models.card_of(runner, "grants")
    sent = {link.id for link in stream.all_outputs(runner, Topic.GRANT_LINKS, GrantLink)}
    for papers in stream.papers_to_look_back_on(runner):
        links = model.link_funded(papers, card.funders if card else ())
        runner.publish(output_message(Topic.GRANT_LINKS, link) for link in links if link.id not in sent)


def model_of(runner: Runner) -> GrantModel:
    """It gives the confirmed links and withholds the rejected ones, even those decided since its training."""
    from streamproc.jobs.grants.model import GrantModel

    model = models.model_of(runner, "grants", GrantModel.from_bytes)
    return replace(model, answers=_answers(runner))


def _answers(runner: Runner) -> Answers:
    return answers_of(records.records_of(runner).all(LINK_DECISIONS))


def find_papers(runner: Runner, query: str) -> list[Paper]:
    """The streamed or decided papers with this id, PubMed id or DOI, or else with these words in their titles."""
    doi, wanted = find_doi(query).rstrip("."), set(words(query))
    by_id: dict[str, Paper] = {}
    by_title: dict[str, Paper] = {}
    decided = (decision.paper for decision in records.records_of(runner).all(LINK_DECISIONS))
    for paper in chain(decided, stream.streamed_papers(runner)):
        key = paper_key(paper)
        if query in (paper.id, paper.pmid, key) or (doi and doi == paper.doi):
            by_id[key] = paper
        elif wanted and len(by_title) <= MOST_FOUND and wanted.issubset(words(paper.title)):
            by_title[key] = paper
    return list((by_id or by_title).values())


def best_links(runner: Runner, paper: Paper) -> list[GrantLink]:
    """Whatever their confidence. Links that a person decided on are always among them, so that it can be undone."""
    model = model_of(runner)
    best = list(replace(model, answers={}).link([paper], _BEST))
    decided = standing(model.answers, paper).keys() - {link.grant_id for link in best}
    return best + [_decided_link(paper, grant_id) for grant_id in sorted(decided)]


def confirmed(runner: Runner) -> list[LinkDecision]:
    """The decisions that confirm a link and still stand, oldest first. They outlast the stream's retention."""
    decisions = in_order(records.records_of(runner).all(LINK_DECISIONS))
    answers = answers_of(decisions)
    latest = {(paper_key(one.paper), one.grant_id): one for one in decisions if one.decision == "confirm"}
    return [one for one in latest.values() if standing(answers, one.paper).get(one.grant_id)]


def confirmed_rows(runner: Runner) -> Iterator[dict[str, object]]:
    """A row with `CONFIRMED_COLUMNS` for each confirmed link."""
    for decision in confirmed(runner):
        paper, grant = decision.paper, runner.store.jobs.get(GRANTS, decision.grant_id)
        time = decision.time.isoformat(timespec="seconds") if decision.time else ""
        cells = paper.id, decision.grant_id, paper.doi, paper.pmid, paper.year, decision.reviewer, time
        yield dict(zip(CONFIRMED_COLUMNS, (*cells, grant.title if grant else "", paper.title), strict=True))


def confirmed_links(runner: Runner) -> list[GrantLink]:
    return [_decided_link(decision.paper, decision.grant_id) for decision in confirmed(runner)]


def _decided_link(paper: Paper, grant_id: str) -> GrantLink:
    return GrantLink(id=digest(paper.id, grant_id), paper=paper, grant_id=grant_id, confidence=1, basis="confirmed")


def streamed(runner: Runner) -> Iterator[GrantLink]:
    """The links that were sent and that nobody has decided on, oldest first, and then all the confirmed ones."""
    models.ensure_trained(runner, "grants")
    answers, links = _answers(runner), stream.all_outputs(runner, Topic.GRANT_LINKS, GrantLink)
    # A link that was sent as confirmed, and is no longer, has had its confirmation undone.
    undecided = (one for one in links if one.basis != "confirmed" and one.grant_id not in standing(answers, one.paper))
    return chain(undecided, confirmed_links(runner))


def for_checking(runner: Runner, links: Iterable[GrantLink]) -> list[Checked]:
    answers, stored = _answers(runner), runner.store.jobs
    return [
        Checked(
            link,
            paper_key(link.paper),
            stored.get(GRANTS, link.grant_id),
            standing(answers, link.paper).get(link.grant_id),
        )
        for link in links
    ]


def decide(runner: Runner, paper: Paper | str, grant_id: str, decision: str, reviewer: str) -> LinkDecision:
    if records.records_of(runner).get(GRANTS, grant_id) is None:
        raise UserError(f"There is no grant {grant_id!r}. Check its id, or add it with `streamproc grants import`.")
    fields = {"paper": paper, "grant_id": grant_id, "decision": decision, "reviewer": reviewer}
    return records.save_feedback(runner, LINK_DECISIONS, fields, training_papers(runner))
