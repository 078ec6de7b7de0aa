"""Backtests the home's reviews, or labelled files. Nothing is stored."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from heapq import nsmallest
from itertools import product
from typing import NamedTuple

from streamproc.desk.notices import notices_on
from streamproc.errors import UserError
from streamproc.evaluation import rounds
from streamproc.evaluation.corpus import Corpus, Screened
from streamproc.evaluation.replay import STREAM_SAMPLE, Replay, Trial, replay, set_up
from streamproc.events.entries import ReviewState
from streamproc.events.model import ModelSettings
from streamproc.events.paper import Notice, Paper
from streamproc.events.wire import InvalidEventError, digest, validate
from streamproc.review.audit import was_sent_by_model
from streamproc.runners.runner import Observer, Runner
from streamproc.stages.background import SIZE
from streamproc.store.store import Store

FEWEST_INCLUDES = 10
"""A comparison takes the mean over reviews, in which a smaller one would be noise."""

Changes = Mapping[str, object]


class Comparison(NamedTuple):
    replays: dict[str, list[Replay]]
    """For each of the settings compared, by name."""
    trials: list[Trial]
    left_out: list[str]
    """Why each of the other reviews could not be backtested. Their papers are still in the stream."""


def variants(**choices: Sequence[object] | None) -> list[Changes]:
    """Every combination of the given model settings, checked."""
    given = {name: list(dict.fromkeys(values)) for name, values in choices.items() if values}
    combinations = (dict(zip(given, values, strict=True)) for values in product(*given.values()))
    try:
        return [validate(ModelSettings, changes).model_dump(exclude_unset=True) for changes in combinations]
    except InvalidEventError as error:
        raise UserError(f"Bad setting: {error}") from None


def screened(store: Store, review: ReviewState) -> Screened:
    includes, excludes = store.ledgers.papers(review.id, "included"), store.ledgers.papers(review.id, "excluded")
    sent = {listing.key for listing in store.ledgers.scored_and_decided(review.id) if was_sent_by_model(listing)}
    return Screened(review.id, includes, excludes, review.title, review.criteria, review.settings, sent)


def backtest(
    runner: Runner, review_id: str, before: date | None, changes: Changes, stream: Sequence[Paper] = ()
) -> rounds.Backtest:
    """Reading cost is measured on `stream`, or else on the sample of the home's shared stream."""
    store = runner.store
    review, sampled = screened(store, store.ledgers.review(review_id)), store.background.papers()
    if stream:
        corpus, name = Corpus([review], _sample(stream), sampled), "the files given"
    else:
        corpus, name = Corpus([review], sampled), "a sample of this home's stream"
    trial = set_up(corpus, review, before, SIZE)
    return rounds.backtest(corpus, trial, review.settings.model_copy(update=changes), name)


def notices_on_missed(store: Store, result: rounds.Backtest) -> dict[str, list[Notice]]:
    """By the id of each missed include that has any."""
    lived = result.chosen
    found = {miss.paper.id: notices_on(store.ledgers, lived.trial.review.id, miss.paper) for miss in lived.missed}
    return {paper_id: notices for paper_id, notices in found.items() if notices}


def compare(
    reviews: Sequence[Screened],
    before: date | None,
    compared: Sequence[Changes],
    stream: Sequence[Paper],
    observer: Observer,
) -> Comparison:
    """Without a `stream`, each review's is the papers of the others."""
    corpus = Corpus(sorted(reviews, key=lambda review: review.id), _sample(stream) if stream else None)
    trials, left_out = [], []
    for review in corpus.reviews:
        if len(corpus.labels[review.id].includes) < FEWEST_INCLUDES:
            left_out.append(f"Review {review.id!r} has fewer than {FEWEST_INCLUDES} includes.")
            continue
        try:
            trials.append(set_up(corpus, review, before, SIZE))
        except UserError as error:
            left_out.append(str(error))
    if not trials:
        cause = " ".join(left_out[:3]) or "Give labelled files, or import them with `streamproc review import`."
        raise UserError(f"There is no review to evaluate. {cause}")
    replays = {_name(changes): replay(corpus, trials, changes, observer.progressed) for changes in compared}
    return Comparison(replays, trials, left_out)


def _name(changes: Changes) -> str:
    return " ".join(str(value) if name == "model" else f"{name}={value}" for name, value in changes.items()) or "as set"


def _sample(papers: Iterable[Paper]) -> list[Paper]:
    return nsmallest(STREAM_SAMPLE, papers, key=lambda paper: digest(paper.id, paper.title))
