"""One paper in one review: finding it, deciding on it, and saying why it was or was not sent."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from streamproc.desk.notices import notices_on
from streamproc.desk.reasons import ShownReasons
from streamproc.errors import UserError
from streamproc.events.decision import Decision
from streamproc.events.entries import Stage
from streamproc.events.inbox import Merge, Score, Unmerge
from streamproc.events.outputs import DeadLetter
from streamproc.events.paper import Notice, Paper, find_doi, letters_of
from streamproc.events.topics import Topic
from streamproc.events.wire import Event, InvalidEventError, validate
from streamproc.identity.fingerprint import Fingerprint
from streamproc.review.arrivals import cast_vote
from streamproc.review.stages import staged
from streamproc.review.team import check_vote
from streamproc.runners.runner import Runner
from streamproc.stages.records import papers_in
from streamproc.stages.release import names_of
from streamproc.store.ledgers import Ledgers, Listed
from streamproc.wording import warnings_in


class Explanation(Event):
    review_id: str
    answered_by: Literal["ledger", "retained papers"]
    outcome: Literal[
        "recommended",
        "own_search",
        "screened",
        "below_threshold",
        "would_pass",
        "unscored",
        "removed",
        "not_followed",
        "unreadable",
        "never_arrived",
    ]
    summary: str
    paper: Paper | None = None
    stage: Stage | None = None
    score: Score | None = None
    notices: tuple[Notice, ...] = ()
    """Retractions and the like that stand against the paper."""


class Link(NamedTuple):
    paper_id: str
    link: str
    other: str
    title: str
    warnings: str


def look_up(runner: Runner, review_id: str, name: str) -> Listed | None:
    """The review's listing of the paper that has this id, DOI or PubMed id."""
    runner.store.ledgers.review(review_id)
    return next(filter(None, (runner.store.ledgers.find(review_id, paper) for paper in _meanings(name))), None)


def listed(runner: Runner, review_id: str, name: str) -> Listed:
    found = look_up(runner, review_id, name)
    if found is None:
        raise UserError(f"Review {review_id!r} lists no paper {name!r}. `streamproc recommendations` shows the ids.")
    return found


def decide(runner: Runner, review_id: str, name: str, **vote: Any) -> Listed | None:
    """Record a vote. Return the listing at its new stage, or None if the review knew no such paper."""
    needs_listing = vote.get("decision") == "undo" or vote.get("phase") == "full-text"
    found = (listed if needs_listing else look_up)(runner, review_id, name)
    pmid = name if re.fullmatch(r"[1-9][0-9]{6,7}", name) else ""  # a shorter number is more likely a row's
    paper = Paper(id=found.listing.key) if found else Paper(id=name, pmid=pmid)
    try:
        decision = validate(Decision, {"review_id": review_id, "paper": paper, "time": runner.clock(), **vote})
    except InvalidEventError as error:
        raise UserError(str(error)) from None
    if found is None:
        runner.publish([decision])
        return None
    review, listing = runner.store.ledgers.review(review_id), found.listing
    cast = cast_vote(review, listing.key, decision)
    check_vote(review, listing, cast)
    runner.publish([decision])
    return found._replace(listing=staged(listing.model_copy(update={"votes": (*listing.votes, cast)}), review))


def links(runner: Runner, review_id: str) -> Iterator[Link]:
    ledgers = runner.store.ledgers
    for listing, paper in ledgers.listed(ledgers.review(review_id).id):
        if not (len(listing.texts) > 1 or listing.related or listing.doubtful):
            continue
        warnings = warnings_in(ledgers.notices_on(listing))
        if len(listing.texts) > 1:
            for number, copy in enumerate(map(ledgers.paper, listing.texts), 1):
                yield Link(listing.key, f"copy {number}", copy.id, copy.title, warnings)
        for link, keys in (("related", listing.related), ("doubtful", listing.doubtful)):
            yield from (
                Link(listing.key, link, key, paper.title, warnings) for key in keys if ledgers.listing(review_id, key)
            )


def merge(runner: Runner, review_id: str, name: str, duplicate: str) -> None:
    key, other = (listed(runner, review_id, each).listing.key for each in (name, duplicate))
    if key == other:
        raise UserError(f"{name!r} and {duplicate!r} are already one paper.")
    runner.publish([Merge(review_id=review_id, key=key, duplicate=other)])


def unmerge(runner: Runner, review_id: str, name: str, copy: int) -> None:
    """Make a paper of its own of one copy, counted from 1."""
    listing = listed(runner, review_id, name).listing
    if len(listing.texts) == 1 or not 1 <= copy <= len(listing.texts):
        raise UserError(f"{name!r} has {len(listing.texts)} copies, so copy {copy} cannot be parted from it.")
    runner.publish([Unmerge(review_id=review_id, key=listing.key, text=listing.texts[copy - 1])])


def explain(runner: Runner, review_id: str, name: str) -> Explanation:
    """`name` may also be the paper's title."""
    why, ledgers = _explain(runner, review_id, name), runner.store.ledgers
    notices = tuple(notices_on(ledgers, review_id, why.paper)) if why.paper else ()
    return why.model_copy(update={"score": ShownReasons(ledgers).in_score(review_id, why.score), "notices": notices})


def _explain(runner: Runner, review_id: str, name: str) -> Explanation:
    if found := look_up(runner, review_id, name) or _with_title(runner.store.ledgers, review_id, name):
        return explain_listed(found)
    paper = _retained(runner, review_id, name)
    if paper and (found := runner.store.ledgers.find(review_id, paper)):
        return explain_listed(found)
    if kept := _near_miss(runner, review_id, name, paper):
        return kept
    score = _rescore(runner, review_id, paper) if paper else None
    if paper is None and (letter := _letter_naming(runner, review_id, name)):
        outcome, summary = "unreadable", f"A record that names it could not be read: {letter.origin}: {letter.cause}."
    elif paper is None:
        days = runner.settings.retention_days
        outcome, summary = "never_arrived", f"No such paper arrived in the last {days:g} days, and the review has none."
    elif paper.search_of:
        outcome, summary = "removed", "One of the review's own sources brought it, and has since been removed."
    elif not runner.store.ledgers.review(review_id).follow:
        outcome, summary = "not_followed", "It came on the shared stream, which this review does not follow."
    elif score is None:
        lacking = "the review has no model yet" if paper.has_text else "it has no title or abstract"
        outcome, summary = "unscored", f"It arrived, but cannot be scored: {lacking}."
    elif score.value < score.threshold:
        outcome, summary = (
            "below_threshold",
            f"It arrived and was not sent. Its score of that day was not kept: today it scores {_against(score)}.",
        )
    else:
        remedy = "a look-back will send it"
        outcome, summary = "would_pass", f"It has not been sent, but now scores {_against(score)}: {remedy}."
    fields = {"outcome": outcome, "summary": summary, "paper": paper, "score": score}
    return Explanation.model_validate(fields | {"review_id": review_id, "answered_by": "retained papers"})


def _meanings(name: str) -> Iterator[Paper]:
    if not 0 < len(name.strip()) <= 500:
        raise UserError("Name the paper by its id, DOI or PubMed id.")
    yield Paper(id=name)
    if find_doi(name):
        yield Paper(doi=name)
    if name.isdigit():
        yield Paper(pmid=name)


def explain_listed(found: Listed) -> Explanation:
    listing = found.listing
    scored = f": it scored {_against(listing.score)}" if listing.score else ""
    day = f"{listing.added:%Y-%m-%d}"
    outcome, summary = {
        "stream": ("recommended", f"It was recommended on {day}{scored}."),
        "search": (
            "own_search",
            f"The review's own search found it on {day}, so it was sent whatever its score{scored}.",
        ),
        "history": ("screened", f"It was not sent, because the review had screened it by {day}."),
    }[listing.route]
    if listing.below:
        how = "was drawn for the audit sample" if listing.below == "audit" else "was picked from the near misses"
        summary = f"It {how} on {day}{scored}."
    if listing.stage == "filtered":
        outcome, summary = "below_threshold", f"It arrived on {day} and was not sent{scored}."
    fields = {
        "outcome": outcome,
        "summary": summary,
        "paper": found.paper,
        "stage": listing.stage,
        "score": listing.score,
    }
    return Explanation.model_validate(fields | {"review_id": listing.review_id, "answered_by": "ledger"})


def _near_miss(runner: Runner, review_id: str, name: str, retained: Paper | None) -> Explanation | None:
    names, title = {paper.id for paper in _meanings(name)}, letters_of(name)
    for kept in runner.store.ledgers.near_misses(review_id):
        paper = kept.paper
        if paper == retained or not names.isdisjoint(names_of(paper)) or (title and letters_of(paper.title) == title):
            summary = f"It arrived on {kept.time:%Y-%m-%d} and was not sent: it scored {_against(kept.score)}."
            if (now := _rescore(runner, review_id, paper)) and now.passes:
                summary += f" Today it scores {_against(now)}: a look-back will send it."
            outcome = "would_pass" if now and now.passes else "below_threshold"
            fields = {"outcome": outcome, "summary": summary, "paper": paper, "score": kept.score}
            return Explanation.model_validate(fields | {"review_id": review_id, "answered_by": "ledger"})
    return None


def _retained(runner: Runner, review_id: str, name: str) -> Paper | None:
    """The fullest retained copy. Another review's own search is none of this one's business."""
    names, title = {paper.id for paper in _meanings(name)}, letters_of(name)
    copies = (
        paper
        for records in runner.replay(Topic.PAPERS, "Searching the retained papers")
        for paper in papers_in(records)
        if paper.search_of in (None, review_id)
        if not names.isdisjoint(names_of(paper)) or (title and letters_of(paper.title) == title)
    )
    return max(copies, key=lambda paper: len(paper.title) + len(paper.abstract), default=None)


def _with_title(ledgers: Ledgers, review_id: str, title: str) -> Listed | None:
    alike = ledgers.holding([review_id], Fingerprint(Paper(id=title, title=title)).handles)
    found = (Listed(listing, ledgers.paper(listing.text)) for listing in alike)
    return next((one for one in found if letters_of(one.paper.title) == letters_of(title) != ""), None)


def _letter_naming(runner: Runner, review_id: str, name: str) -> DeadLetter | None:
    """Not one that another review's file held."""
    whole_name = re.compile(rf"(?<!\w){re.escape(name.strip())}(?!\w)", re.I)
    for letter in runner.store.dead_letters():
        if whole_name.search(letter.value) and letter.review_id in (None, review_id):
            return letter
    return None


def _rescore(runner: Runner, review_id: str, paper: Paper) -> Score | None:
    from streamproc.stages.score import Scorer  # loads numba

    release = runner.store.models.release(review_id)
    return Scorer([release] if release else []).scores_for(review_id, [paper])[0]


def _against(score: Score) -> str:
    chance = "" if score.chance is None else f", which gave it a {score.chance:.1%} chance of inclusion"
    return f"{score.value:.3f} against the threshold {score.threshold:.3f} of model {score.model_version}{chance}"
