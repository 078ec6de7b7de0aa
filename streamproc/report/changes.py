"""The dated changes of a review's method, in words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from streamproc.events.entries import DatedMethod
from streamproc.events.source import Source
from streamproc.events.team import Team
from streamproc.review.living import trigger_in_words
from streamproc.review.searches import is_search, search_name, searched_on
from streamproc.wording import counted, percent


class MethodChange(NamedTuple):
    time: datetime
    aspect: str
    before: str
    after: str
    by: str


def _screening(team: Team) -> str:
    if team.screening == "double":
        return "double"
    is_checked = len(team.reviewers) > 1 and team.check_share
    return f"single, with a blind check of {percent(team.check_share)}" if is_checked else "single"


def _model(method: DatedMethod) -> str:
    settings = method.settings
    text = f"{settings.word_forms}, {settings.stop_words} stop words, {settings.numbers} numbers"
    return f"{model_name(settings.model)} ({settings.encoder if settings.model == 'embeddings' else text})"


_ASPECTS: dict[str, Callable[[DatedMethod], str]] = {
    "Question": lambda it: it.title,
    "Eligibility criteria": lambda it: it.criteria,
    "Reviewers": lambda it: ", ".join(sorted(it.team.reviewers)),
    "Screening": lambda it: _screening(it.team),
    "Full-text assessment": lambda it: "yes" if it.full_text else "no",
    "Reasons for exclusion": lambda it: "; ".join(sorted(it.team.reasons)),
    "Screening order": lambda it: f"{it.team.order}, by the {it.team.ranker} ranker",
    "Stopping rule": lambda it: f"{percent(it.team.stop_recall)} recall, {percent(it.team.stop_confidence)} confidence",
    "Shared stream": lambda it: "followed" if it.follow else "not followed",
    "Filtering model": _model,
    "Recall target": lambda it: percent(it.settings.recall_target),
    "Audit sample": lambda it: f"up to {percent(it.settings.audit_share)} of the reading",
    "Search schedule": lambda it: f"every {counted(it.plan.search_months, 'month')}" if it.plan.search_months else "",
    "New version due": lambda it: trigger_in_words(it.plan),
    "Plan for retirement": lambda it: it.plan.retirement,
    "Living mode": lambda it: "archived" if it.archived else "active",
}


def model_name(kind: str) -> str:
    return "standard" if kind == "blend" else kind


def method_changes(methods: Sequence[DatedMethod], sources: Sequence[Source], since: datetime) -> list[MethodChange]:
    """Those after `since`, oldest first."""
    changes = [*_of_settings(methods), *_of_searches(sources), *_of_removals(sources, since)]
    return sorted((change for change in changes if change.time > since), key=lambda change: change.time)


def _of_settings(methods: Sequence[DatedMethod]) -> Iterator[MethodChange]:
    for before, after in pairwise(methods):
        names = tuple(after.renamed.get(name, name) for name in before.team.reviewers)  # a new spelling is no change
        before = before.model_copy(update={"team": before.team.model_copy(update={"reviewers": names})})
        for aspect, words in _ASPECTS.items():
            if words(before) != words(after):
                yield MethodChange(after.time, aspect, words(before) or "none", words(after) or "none", after.by)


def _of_searches(sources: Iterable[Source]) -> Iterator[MethodChange]:
    """A database that is searched for the first time, or with another strategy than the last time."""
    latest: dict[tuple[str, str], Source] = {}
    for source in filter(lambda source: is_search(source) and source.search.database, sources):
        name, place = search_name(source), (source.search.database.casefold(), source.kind)
        last, latest[place] = latest.get(place), source
        if last is None:
            how = "searched by a feed" if source.kind == "feed" else "searched"
            yield MethodChange(source.added, f"Source: {name}", f"not {how}", how, source.added_by)
        elif last.search.strategy and source.search.strategy.split() not in ([], last.search.strategy.split()):
            before, after = (f"the strategy of {searched_on(one)}" for one in (last, source))
            yield MethodChange(source.added, f"Strategy: {name}", before, after, source.added_by)


def _of_removals(sources: Iterable[Source], since: datetime) -> Iterator[MethodChange]:
    """A file that was added by mistake and taken back within the period changed nothing."""
    for source in sources:
        if source.removed and source.added <= since:
            fate = "replaced by a corrected file" if source.replaced_by else "removed, with its records"
            yield MethodChange(source.removed, f"Source: {search_name(source)}", "counted", fate, source.removed_by)
