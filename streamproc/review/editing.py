"""Combines one person's changes to a review's method with those that others made while their form was open."""

from collections.abc import Sequence
from typing import Any

from streamproc.events.entries import Method
from streamproc.events.team import Team


def combined(shown: Method, entered: Method, now: Method) -> tuple[Method, dict[str, Any]]:
    """The method with both people's changes, and the other person's value for each field that both changed.

    In those fields the method has what this person entered. A list takes the additions and removals of both.
    """
    team, disputed_in_team = _combined(shown.team, entered.team, now.team, set(Team.model_fields))
    method, disputed = _combined(shown, entered, now, Method.model_fields.keys() - {"team"})
    return method.model_copy(update={"team": team}), disputed | disputed_in_team


def _combined[S: (Method, Team)](shown: S, entered: S, now: S, names: set[str]) -> tuple[S, dict[str, Any]]:
    fields, disputed = {}, {}
    for name in sorted(names):
        before, mine, theirs = (getattr(one, name) for one in (shown, entered, now))
        if mine in (before, theirs):
            continue
        fields[name] = mine
        if isinstance(mine, tuple):
            fields[name] = _combined_list(before, mine, theirs)
        elif theirs != before:
            disputed[name] = theirs
    return now.model_copy(update=fields), disputed


def _combined_list(before: Sequence[str], mine: Sequence[str], theirs: Sequence[str]) -> tuple[str, ...]:
    kept = [item for item in mine if item in theirs or item not in before]
    return tuple(dict.fromkeys([*kept, *(item for item in theirs if item not in before)]))
