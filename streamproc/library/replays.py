"""The backtest, the screening simulation and the stopping test, on papers in memory."""

from collections.abc import Iterable
from datetime import date
from typing import Any, Literal

from streamproc.errors import UserError
from streamproc.events.model import ModelSettings
from streamproc.events.wire import InvalidEventError, validate
from streamproc.formats.frames import Papers, papers_of
from streamproc.library.labels import label_of
from streamproc.stages.background import SIZE


def backtest(
    included: Papers,
    excluded: Papers = (),
    *,
    stream: Papers = (),
    before: date | str | int | None = None,
    title: str = "",
    criteria: str = "",
    **settings: Any,
) -> dict[str, Any]:
    """Replay a review's later papers in rounds, as `streamproc backtest` does, and give the same figures.

    `stream` are other papers, to learn what is ordinary and to measure the reading cost on.
    """
    from streamproc.evaluation import rounds
    from streamproc.evaluation.account import figures
    from streamproc.evaluation.corpus import Corpus, Screened
    from streamproc.evaluation.replay import set_up

    try:
        review = Screened(
            "review", papers_of(included), papers_of(excluded), title, criteria, validate(ModelSettings, settings)
        )
    except InvalidEventError as error:
        raise UserError(str(error)) from None
    corpus = Corpus([review], papers_of(stream))
    trial = set_up(corpus, review, first_day(before), SIZE)
    return figures(rounds.backtest(corpus, trial, review.settings, "the papers given"), {})


def first_day(given: date | str | int | None) -> date | None:
    from streamproc.evaluation.cuts import period

    try:
        return None if given is None else period(str(given)[:10])[0]
    except ValueError:
        raise UserError(f"{given!r} is no date. Write 2020, 2020-06 or 2020-06-30.") from None


def simulate(
    papers: Papers,
    labels: Iterable[object],
    *,
    batch: int = 10,
    seed: int = 0,
    ranker: Literal["default", "nice"] = "default",
) -> dict[str, Any]:
    """Replay screened papers through the ranker. It gives the positions in screening `order`, `loss` and `wss95`."""
    from streamproc.screening import simulation

    given, decided = papers_of(papers), _decided(labels)
    if len(given) != len(decided):
        raise UserError(f"There are {len(given):,} papers and {len(decided):,} labels. Give one for each.")
    if ranker not in ("default", "nice"):
        raise UserError(f"There is no ranker {ranker!r}. Choose default or nice.")
    result = simulation.simulate(given, decided, batch, seed, ranker)
    return {"order": list(result.order), "loss": result.loss, "wss95": result.wss95}


def stopping_test(
    labels: Iterable[object], pool: int, *, recall: float = 0.95, confidence: float = 0.95
) -> dict[str, Any]:
    """Whether screening may stop, given the decisions so far in their order, and the number of papers in all."""
    from streamproc.screening import stopping

    test = stopping.stopping_test(_decided(labels), pool, recall, confidence)
    names = ("may_stop", "p", "screened", "includes", "remaining", "excludes_needed", "advice", "methods")
    return {name: getattr(test, name) for name in names}


def _decided(labels: Iterable[object]) -> list[bool]:
    known = [label_of(label, position) for position, label in enumerate(labels)]
    if None in known:
        raise UserError(f"Paper {known.index(None)} is neither included nor excluded. Leave it out.")
    return list(map(bool, known))
